package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/api/openapi"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/parallel"
)

// TerraformResourceAnnotation holds, on a CRD, the TerraformName of its kind.
const TerraformResourceAnnotation = "graft.dev/terraform-resource"

// maxVersions is how many versions fit a CRD when all their fields are collapsed.
const maxVersions = 100

var managedColumns = []crd.Column{
	{Name: "SYNCED", Type: "string", JSONPath: ".status.conditions[?(@.type=='Synced')].status"},
	{Name: "READY", Type: "string", JSONPath: ".status.conditions[?(@.type=='Ready')].status"},
	{Name: "EXTERNAL-NAME", Type: "string", JSONPath: `.metadata.annotations.crossplane\.io/external-name`},
	{Name: "PENDING", Type: "string", JSONPath: ".status.pending"},
	{Name: "REASON", Type: "string", JSONPath: ".status.conditions[?(@.type=='Synced')].reason"},
	ageColumn,
}

// CRD builds the kind's definition anew. Parts of its schemas are shared: copy before changing them.
func (k *Kind) CRD() (*crd.CRD, error) {
	if len(k.Versions) > maxVersions {
		return nil, fmt.Errorf("%s has %d versions, and a CRD holds at most %d",
			k.TerraformName, len(k.Versions), maxVersions)
	}
	c := &crd.CRD{
		Annotations: map[string]string{TerraformResourceAnnotation: k.TerraformName},
		Group:       k.Group,
		Scope:       scopeName(k.Namespaced),
		Names: crd.Names{
			Kind: k.Kind, ListKind: k.Kind + "List", Plural: k.Plural, Singular: k.Singular,
			ShortNames: k.Settings.ShortNames, Categories: k.categories(),
		},
		Conversion: defaultConversion(k.providerName, k.Versions),
	}
	for _, v := range k.Versions {
		version := v.definition(v.schema())
		version.Storage, version.Columns = v == k.Storage, k.columns()
		c.Versions = append(c.Versions, version)
	}
	return c, nil
}

func (k *Kind) columns() []crd.Column {
	if k.Module == nil {
		return managedColumns
	}
	columns := slices.Clone(managedColumns)
	columns[2] = crd.Column{Name: "REVISION", Type: "string", JSONPath: ".status.revision"}
	return columns
}

func (k *Kind) categories() []string {
	if k.Module != nil {
		return categories("managed", modulesLabel)
	}
	return categories("managed", k.providerName)
}

func (v *Version) definition(schema *crd.Schema) crd.Version {
	version := crd.Version{
		Name: v.Name, Served: v.Served, Deprecated: v.Deprecated, Subresources: &crd.Subresources{Status: true},
		Schema: schema,
	}
	if v.DeprecationWarning != "" {
		version.DeprecationWarning = new(v.DeprecationWarning)
	}
	return version
}

// categories leaves out a provider's name that is not valid as one.
func categories(role, providerName string) []string {
	if providerName[0] <= '9' {
		return []string{"crossplane", role}
	}
	return []string{"crossplane", role, providerName}
}

func (v *Version) schema() *crd.Schema {
	k := v.kind
	if k.Module != nil {
		return openapi.Module(openapi.Version{
			Description: k.Kind + " is " + modulePhrase + k.Module.Name() + ".", Tree: v.Tree(), Embedded: v.Embedded,
			Namespaced: true, Count: len(k.Versions),
		}, k.Tree())
	}
	description := strings.TrimSpace(k.Kind + " is " + modePhrases[k.Mode] + k.TypeName() + ".\n" +
		strings.TrimSpace(k.Schema.Block.Description))
	return openapi.Managed(openapi.Version{
		Description: description, Tree: v.Tree(), Embedded: v.Embedded,
		Namespaced: k.Namespaced, Count: len(k.Versions),
	}, k.Mode)
}

func scopeName(namespaced bool) string {
	if namespaced {
		return crd.Namespaced
	}
	return crd.Cluster
}

var ageColumn = crd.Column{Name: "AGE", Type: "date", JSONPath: ".metadata.creationTimestamp"}

// CRDs returns the CRDs of the provider's configurations, then those of the given kinds in their order.
func (a *API) CRDs(ctx context.Context, kinds []*Kind) ([]*crd.CRD, error) {
	crds := make([]*crd.CRD, len(a.Configs)+len(kinds))
	return crds, a.EachCRD(ctx, kinds, func(i int, c *crd.CRD) error {
		crds[i] = c
		return nil
	})
}

// EachCRD builds what CRDs returns, in parallel, and hands each to use with its index instead of keeping it.
func (a *API) EachCRD(ctx context.Context, kinds []*Kind, use func(int, *crd.CRD) error) error {
	var builders []func() (*crd.CRD, error)
	for _, c := range a.Configs {
		builders = append(builders, c.CRD)
	}
	for _, k := range kinds {
		builders = append(builders, k.CRD)
	}
	return parallel.For(ctx, len(builders), func(i int) error {
		c, err := builders[i]()
		if err != nil {
			return err
		}
		return use(i, c)
	}, parallel.Progress("building CRDs"))
}
