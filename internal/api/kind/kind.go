package kind

import (
	"errors"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Kind is one of a provider's types in one scope. It is safe for concurrent use.
type Kind struct {
	// TerraformName is the name in graft.yaml and in references: that of the type after its mode's prefix.
	TerraformName string
	Mode          tfschema.Mode

	Group, Kind, Plural, Singular string
	Namespaced                    bool

	Schema *tfschema.Schema
	// Settings has its versions filled in.
	Settings config.Resource
	// Upjet is set for a kind that stands in for an Upjet provider's.
	Upjet bool

	Versions           []*Version
	Storage, Reconcile *Version

	// Module is nil for a provider's type.
	Module *Module

	providerName   string
	groupSetting   string
	tree, specTree func() *fieldtree.Type
	sensitive      func() ctypath.Pattern
	importID       idTemplate
	connectionKeys map[string]cty.Path
}

// TypeName returns the type's name in calls to the provider, which has no prefix.
func (k *Kind) TypeName() string { return strings.TrimPrefix(k.TerraformName, k.Mode.Prefix()) }

// Tree returns the fields that the provider's schema and the settings give. It is built on first use.
func (k *Kind) Tree() *fieldtree.Type { return k.tree() }

// GroupLabel returns the first label of the kind's group.
func (k *Kind) GroupLabel() string {
	label, _, _ := strings.Cut(k.Group, ".")
	return label
}

type kindBuilder struct {
	config       *config.Config
	provider     *tfschema.Provider
	providerName string
	released     map[string]*history.Release
	module       *Module
}

// rootGroup is the group of the provider's configurations, and the end of all other groups.
func (b kindBuilder) rootGroup(namespaced bool) string {
	label := b.providerName
	if b.module != nil {
		label = modulesLabel
	}
	if namespaced {
		return label + ".m." + b.config.APIDomain()
	}
	return label + "." + b.config.APIDomain()
}

// build returns the kind of a type in each scope that is served.
func (b kindBuilder) build(terraformName string, names naming.Names) ([]*Kind, error) {
	schema, err := b.provider.Type(terraformName)
	if err != nil {
		return nil, err
	}
	shared := &Kind{
		TerraformName: terraformName, Mode: tfschema.ModeOf(terraformName),
		groupSetting: names.Group, Kind: names.Kind, Plural: names.Plural, Singular: names.Singular,
		Schema: schema, Settings: b.config.Resource(terraformName), providerName: b.providerName, Upjet: b.config.Upjet,
	}
	faults := &settingFaults{config: b.config, terraformName: terraformName}
	shared.tree = sync.OnceValue(func() *fieldtree.Type {
		return fieldtree.Build(schema.Block, shared.Settings, shared.Mode != tfschema.Managed, faults.add)
	})
	shared.specTree, shared.Module = shared.tree, b.module
	if b.module != nil {
		shared.tree = sync.OnceValue(func() *fieldtree.Type { return fieldtree.FromBlock(schema.Block) })
		shared.specTree = sync.OnceValue(func() *fieldtree.Type {
			return fieldtree.Build(b.module.exposed, shared.Settings, false, faults.add)
		})
	}
	shared.sensitive = sync.OnceValue(func() ctypath.Pattern { return shared.Tree().SensitivePattern() })
	b.checkSettings(shared, faults)
	if faults.list.Err() != nil {
		return nil, faults.list
	}
	var kinds []*Kind
	for _, namespaced := range []bool{true, false} {
		if namespaced && b.config.Scope.HasNamespaced() || !namespaced && b.config.Scope.HasCluster() {
			k := *shared
			k.Namespaced = namespaced
			k.Group = strings.TrimLeft(names.Group+"."+b.rootGroup(namespaced), config.RootGroup)
			if !namespaced {
				k.Settings = b.config.ClusterResource(terraformName)
			}
			released := b.released[k.releaseName()]
			namesErr := released.CheckNames(b.config, terraformName, k.names())
			if err := errors.Join(namesErr, k.buildVersions(b.config, released)); err != nil {
				return nil, err
			}
			kinds = append(kinds, &k)
		}
	}
	return kinds, nil
}

// checkSettings compiles the settings that name fields. Only a kind that has some builds its tree now.
func (b kindBuilder) checkSettings(k *Kind, faults *settingFaults) {
	s := k.Settings
	if s.ExternalName == nil && len(s.Fields)+len(s.References)+len(s.ConnectionKeys) == 0 {
		return
	}
	tree := k.Tree()
	k.specTree()
	var err error
	switch {
	case s.ExternalName != nil && k.Mode != tfschema.Managed:
		faults.add(errors.New("a data source or an ephemeral resource has no external name"), "externalName")
	case s.ExternalName != nil:
		k.importID, err = b.parseIDTemplate(s.ExternalName.Template, tree)
		faults.add(err, "externalName", "template")
	}
	k.connectionKeys = map[string]cty.Path{}
	for key, path := range s.ConnectionKeys {
		k.connectionKeys[key], err = tree.ParsePath(path)
		faults.add(err, "connectionKeys", key)
	}
	for path, ref := range s.References {
		faults.add(b.checkTarget(ref), "references", path, "attribute")
	}
}

func (b kindBuilder) checkTarget(ref config.Reference) error {
	if b.provider.IsForeign(ref.TerraformName) {
		return nil
	}
	target, err := b.provider.Type(ref.TerraformName)
	if err != nil || target.Block.Attribute(ref.Target()) != nil {
		return err
	}
	if _, err := fieldtree.FromBlock(target.Block).ParsePath(ref.Target()); err != nil {
		return errors.New("in " + ref.TerraformName + ", " + err.Error())
	}
	return nil
}

// settingFaults gathers what is wrong with one type's settings in graft.yaml.
type settingFaults struct {
	config        *config.Config
	terraformName string
	list          diag.List
}

// add notes err, if there is one, at the setting that keys lead to.
func (s *settingFaults) add(err error, keys ...string) {
	if err != nil {
		s.list.Add(diag.Setting(s.config, append([]string{"resources", s.terraformName}, keys...), "%v", err))
	}
}
