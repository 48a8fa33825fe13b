package openapi

import (
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/crd"
)

// ProviderConfig returns the schema of a provider configuration.
// A shared one serves the objects of other namespaces, which it lists.
func ProviderConfig(v Version, shared bool) *crd.Schema {
	return fit(v, func(r renderer) *crd.Schema {
		spec := object("The desired state.", properties{
			"config":      described(r.object(v.Tree, fieldtree.InSpec, 0), "The provider's own block. Every string can come from a Secret."),
			"credentials": credentials(v.Namespaced),
			"valuesFrom":  configValuesFrom(v.Namespaced),
		})
		status := object("The observed state.", properties{
			"conditions": conditions(),
			"users":      {Type: "integer", Format: "int64", Description: "How many objects have a resource under it."},
		})
		if shared {
			spec.Properties["namespaces"] = namespaces()
			spec.Properties["modules"] = modules()
			status.Properties["inheritedNamespaces"] = described(array(text("")),
				"The namespaces that used it before graft had spec.namespaces. It serves them until that is set.")
		}
		return rootSchema(v.Description, spec, status)
	})
}

func namespaces() *crd.Schema {
	pattern := text("")
	pattern.Pattern, pattern.MaxLength = `^[a-z0-9*?-]+$`, new(int64(63))
	s := described(array(pattern), "The namespaces whose objects may use it, by name or with * and ?. "+
		"Each gets all the power of its credentials. The default is none.")
	s.MaxItems = new(int64(10_000))
	return s
}

func modules() *crd.Schema {
	return &crd.Schema{
		Type: "object", AdditionalProperties: described(namespaces(), ""),
		Description: "By a module's kind in lower case, further namespaces that may use it for that kind alone.",
	}
}

func credentials(namespaced bool) *crd.Schema {
	source := choice("Secret lays JSON from a Secret over config.", "None", "Secret")
	if !namespaced {
		source = choice(source.Description+" InjectedIdentity passes on the pod's cloud credentials.", "None", "Secret", "InjectedIdentity")
	}
	secretRef := withNamespace(namespaced, secretKeySelector(namespaced))
	s := object("Where the credentials come from.", properties{
		"source":    source,
		"secretRef": described(secretRef, "The key of a Secret that holds a JSON object with fields of config, in either spelling."),
	}, "source")
	s.Validations = []crd.Rule{{Rule: "self.source != 'Secret' || has(self.secretRef)", Message: "secretRef is required when source is Secret"}}
	return s
}
