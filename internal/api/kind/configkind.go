package kind

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/openapi"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// The kinds of provider configuration.
const (
	ClusterProviderConfig = "ClusterProviderConfig"
	ProviderConfig        = "ProviderConfig"
)

// ConfigKind is a kind of provider configuration. Namespaced kinds use a ClusterProviderConfig or a
// namespaced ProviderConfig; cluster-scoped kinds use a cluster-scoped ProviderConfig in their own group.
type ConfigKind struct {
	Group, Version, Kind, Plural string
	Namespaced                   bool
	Schema                       *tfschema.Schema
	// Versions ends with Version, which is stored and read.
	Versions []*Version
	// Upjet is set for a kind that stands in for an Upjet provider's.
	Upjet bool

	providerName string
	tree         func() *fieldtree.Type
}

func (b kindBuilder) providerTree() *fieldtree.Type {
	return fieldtree.ForProviderConfig(b.provider.Config().Block)
}

func (b kindBuilder) configKinds() ([]*ConfigKind, error) {
	tree := sync.OnceValue(func() *fieldtree.Type {
		return history.KeepLiterals(b.providerTree(), b.released[history.ConfigRelease])
	})
	versions, err := b.configVersions(tree)
	if err != nil {
		return nil, err
	}
	configKind := func(group, kind string, namespaced bool) *ConfigKind {
		return &ConfigKind{
			Group: group, Version: versions[len(versions)-1].Name, Kind: kind, Plural: strings.ToLower(kind) + "s", Namespaced: namespaced,
			Schema: b.provider.Config(), Versions: versions, providerName: b.providerName, tree: tree,
			Upjet: b.config.Upjet,
		}
	}
	var kinds []*ConfigKind
	if b.config.Scope.HasNamespaced() {
		kinds = append(kinds, configKind(b.rootGroup(true), ClusterProviderConfig, false), configKind(b.rootGroup(true), ProviderConfig, true))
	}
	if b.config.Scope.HasCluster() {
		kinds = append(kinds, configKind(b.rootGroup(false), ProviderConfig, false))
	}
	return kinds, nil
}

// Shared says whether the kind serves objects in namespaces other than its own, and so has spec.namespaces.
func (c *ConfigKind) Shared() bool { return c.Kind == ClusterProviderConfig }

// CRD builds the kind's definition anew.
func (c *ConfigKind) CRD() (*crd.CRD, error) {
	definition := &crd.CRD{
		Group: c.Group,
		Scope: scopeName(c.Namespaced),
		Names: crd.Names{
			Kind: c.Kind, ListKind: c.Kind + "List", Plural: c.Plural, Singular: strings.ToLower(c.Kind),
			Categories: categories("provider", c.providerName),
		},
		Conversion: defaultConversion(c.providerName, c.Versions),
	}
	if definition.Conversion != nil {
		definition.Annotations = map[string]string{ProviderAnnotation: c.providerName}
	}
	for _, v := range c.Versions {
		version := v.definition(openapi.ProviderConfig(openapi.Version{
			Description: c.Kind + " configures the " + c.providerName + " provider.",
			Tree:        v.Tree(), Embedded: v.Embedded, Namespaced: c.Namespaced, Count: len(c.Versions),
		}, c.Shared()))
		version.Storage = v.Name == c.Version
		version.Columns = []crd.Column{
			{Name: "READY", Type: "string", JSONPath: ".status.conditions[?(@.type=='Ready')].status"},
			{Name: "USERS", Type: "integer", JSONPath: ".status.users"},
			ageColumn,
			{Name: "SECRET-NAME", Type: "string", JSONPath: ".spec.credentials.secretRef.name", Priority: 1},
		}
		definition.Versions = append(definition.Versions, version)
	}
	return definition, nil
}

// Tree returns the fields of spec.config.
func (c *ConfigKind) Tree() *fieldtree.Type { return c.tree() }

// FieldPath spells a path into the provider's configuration as it is under spec.config.
func (c *ConfigKind) FieldPath(p cty.Path) string { return c.tree().FieldPath(true, p) }

// Decode returns the provider's configuration: spec.config with the credentials laid over it, and the values over both.
func (c *ConfigKind) Decode(config, credentialsJSON json.RawMessage, in codec.Inputs, values ...codec.Value) (cty.Value, error) {
	return codec.DecodeProviderConfig(c.tree(), config, credentialsJSON, in, values...)
}
