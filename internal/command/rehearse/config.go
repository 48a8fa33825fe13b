package rehearse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/kind"
)

// renamed has the settings that Upjet's providers call otherwise than Terraform's do, by their folded names.
var renamed = map[string]string{"assumerolechain": "assume_role", "projectid": "project"}

// identitySources are those of Upjet's sources of credentials that use the pod's identity as it is.
var identitySources = []string{"InjectedIdentity", "IRSA", "PodIdentity"}

// converter puts one of Upjet's provider configurations into graft's form. A setting that it cannot place is a fault,
// and is never dropped: without a role to assume, the same keys lead to another account.
type converter struct{ faults []string }

func (c *converter) fault(path, format string, args ...any) {
	c.faults = append(c.faults, path+": "+fmt.Sprintf(format, args...))
}

func convertConfig(k *kind.ConfigKind, old *unstructured.Unstructured) (*unstructured.Unstructured, []string) {
	spec, _ := old.DeepCopy().Object["spec"].(map[string]any)
	converted := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	converted.SetGroupVersionKind(old.GroupVersionKind())
	converted.SetNamespace(old.GetNamespace())
	converted.SetName(old.GetName())
	converted.SetLabels(old.GetLabels())
	if spec["config"] != nil {
		// It is graft's already.
		return converted, nil
	}
	var c converter
	made := map[string]any{}
	if credentials, ok := spec["credentials"].(map[string]any); ok {
		made["credentials"] = c.credentials(k, credentials)
	}
	delete(spec, "credentials")
	if endpoint, ok := spec["endpoint"].(map[string]any); ok && k.Tree().Field("endpoints") != nil {
		spec["endpoints"] = c.endpoints(endpoint)
		delete(spec, "endpoint")
	}
	if made["config"] = c.object("spec", k.Tree(), spec); k.Shared() {
		made["namespaces"] = []any{"*"}
	}
	converted.Object["spec"] = made
	return converted, c.faults
}

func (c *converter) credentials(k *kind.ConfigKind, old map[string]any) map[string]any {
	switch source := text(old, "source"); {
	case source == "Secret":
		ref, _ := old["secretRef"].(map[string]any)
		if k.Namespaced {
			delete(ref, "namespace")
		}
		return map[string]any{"source": source, "secretRef": ref}
	case slices.Contains(identitySources, source) && !k.Namespaced:
		return map[string]any{"source": "InjectedIdentity"}
	case source != "None":
		c.fault("spec.credentials.source", "graft has nothing like %q here; give the provider's own settings in spec.config",
			source)
	}
	return map[string]any{"source": "None"}
}

// endpoints is for AWS, where Upjet has one address and a list of the services that use it.
func (c *converter) endpoints(old map[string]any) map[string]any {
	services, _ := old["services"].([]any)
	address, endpoints := text(old, "url", "static"), map[string]any{}
	if address == "" || len(services) == 0 {
		c.fault("spec.endpoint", "only a static URL with a list of services can be converted")
	}
	for _, service := range services {
		endpoints[fmt.Sprint(service)] = address
	}
	return endpoints
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func (c *converter) object(path string, t *fieldtree.Type, old map[string]any) map[string]any {
	made := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		name, isSecret := strings.CutSuffix(fold(key), "secretref")
		i := slices.IndexFunc(t.Fields, func(f *fieldtree.Field) bool {
			return fold(f.TerraformName) == name || f.TerraformName == renamed[name]
		})
		switch {
		case i < 0:
			c.fault(path+"."+key, "the Terraform provider has no such setting")
		case isSecret:
			made[t.Fields[i].SecretField] = old[key]
		case !t.Fields[i].Literal:
			c.fault(path+"."+key, "put the value in a Secret, and name that in %s", t.Fields[i].SecretField)
		default:
			made[t.Fields[i].Name] = c.value(path+"."+key, t.Fields[i].Type, old[key])
		}
	}
	return made
}

func (c *converter) value(path string, t *fieldtree.Type, old any) any {
	items, isList := old.([]any)
	object, isObject := old.(map[string]any)
	switch {
	case t.Singleton && isList && len(items) == 1:
		return c.value(path+"[0]", t.Elem, items[0])
	case t.Singleton && isList:
		c.fault(path, "the Terraform provider takes one, and not %d", len(items))
	case t.Singleton:
		return c.value(path, t.Elem, old)
	case t.Base.IsSequence() && isObject:
		return []any{c.value(path, t.Elem, old)}
	case t.Base.IsSequence() && isList:
		for i, item := range items {
			items[i] = c.value(fmt.Sprintf("%s[%d]", path, i), t.Elem, item)
		}
	case t.Base == fieldtree.Object && isObject:
		return c.object(path, t, object)
	case t.Base == fieldtree.Map && isList:
		// Upjet has AWS's session tags as pairs.
		pairs := map[string]any{}
		for _, pair := range objects(map[string]any{"": old}, "") {
			pairs[text(pair, "key")] = pair["value"]
		}
		return pairs
	case t.Base == fieldtree.String && !isList && !isObject:
		return fmt.Sprint(old)
	}
	return old
}
