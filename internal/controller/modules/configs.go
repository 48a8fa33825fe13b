package modules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

const configRefsPath = "spec.providerConfigRefs"

// ConfigRef returns the configuration that an object gives a provider under the module's name for it.
func ConfigRef(provider *inputs.Resolver, obj *managed.Object, name string) (record.Ref, error) {
	naming := &managed.Object{}
	if naming.Namespace = obj.Namespace; provider != BuiltInResolver() {
		naming.Spec.ProviderConfigRef = obj.Spec.ProviderConfigRefs[name]
	}
	ref, err := provider.ConfigOf(&kind.Kind{Namespaced: true}, naming)
	if err != nil {
		err = diag.Diagnostic{
			Path: configRefsPath + "." + name + ".kind", Message: "it must be ClusterProviderConfig or ProviderConfig",
		}
	}
	return ref, err
}

// CheckConfigScopes refuses a tenant's configuration beside the platform's. The module could otherwise be made to carry
// what the one reads to a service of the tenant's, or the other way round. The providers are by their sources.
func CheckConfigScopes(tree *module.Tree, obj *managed.Object, providers map[string]*inputs.Resolver) error {
	namespaced := map[bool]string{}
	for _, p := range tree.Providers {
		provider := providers[p.Source]
		if provider == nil || len(p.Types) == 0 {
			continue // its functions need no configuration
		}
		ref, err := ConfigRef(provider, obj, p.String())
		if err != nil {
			return err
		}
		if block := provider.Pool.Schema().Config().Block; len(block.Attributes)+len(block.Blocks) > 0 {
			namespaced[ref.Namespace != ""] = p.String()
		}
	}
	if len(namespaced) > 1 {
		return diag.Diagnostic{Path: configRefsPath, Message: fmt.Sprintf("%s has a ProviderConfig and %s a "+
			"ClusterProviderConfig, but those of one object must all be of one kind", namespaced[true], namespaced[false])}
	}
	return nil
}

// CheckConfigNames refuses a misspelt provider, whose resources would go into the default's account.
func CheckConfigNames(tree *module.Tree, obj *managed.Object) error {
	var names []string
	for _, p := range tree.Providers {
		names = append(names, p.String())
	}
	for _, name := range slices.Sorted(maps.Keys(obj.Spec.ProviderConfigRefs)) {
		if !slices.Contains(names, name) {
			return diag.Diagnostic{
				Path: configRefsPath + "." + name, Message: "the module uses no such provider", Suggestion: diag.DidYouMean(name, names),
			}
		}
	}
	return nil
}
