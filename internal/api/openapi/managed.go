package openapi

import (
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Version is what the schema of one version of a CRD depends on.
type Version struct {
	Description string
	Tree        *fieldtree.Type
	// Embedded is set if singleton lists are written as objects.
	Embedded   bool
	Namespaced bool
	// Count is how many versions the CRD has. They share its room.
	Count int
}

// Managed returns the schema of one of a provider's types.
func Managed(v Version, mode tfschema.Mode) *crd.Schema {
	return fit(v, func(r renderer) *crd.Schema {
		// kstatus, and so Flux, would take an object with no status for done.
		status := defaulted(r.status(v.Tree), `{"observedGeneration":0}`)
		return rootSchema(v.Description, r.spec(v.Tree, mode), status, "spec")
	})
}

func (r renderer) spec(tree *fieldtree.Type, mode tfschema.Mode) *crd.Schema {
	forProvider := r.object(tree, fieldtree.InSpec, 0)
	spec := object("The desired state.", properties{
		"forProvider":                described(forProvider, "The arguments for the provider."),
		"managementPolicies":         managementPolicies(),
		"providerConfigRef":          providerConfigRef(r.namespaced),
		"valuesFrom":                 managedValuesFrom(r.namespaced),
		"dependsOn":                  dependsOn(),
		"connectionSecret":           connectionSecret(),
		"writeConnectionSecretToRef": described(secretReference(r.namespaced), "The Secret to write sensitive attributes to."),
	}, "forProvider")
	if !r.collapses(tree, 0) {
		spec.Validations = requiredRules(tree, mode != tfschema.Managed)
	}
	if mode == tfschema.Ephemeral {
		delete(spec.Properties, "writeConnectionSecretToRef")
		delete(spec.Properties, "connectionSecret")
		return spec
	}
	spec.Validations = append(spec.Validations, connectionSecretRule)
	if mode == tfschema.Data {
		return spec
	}
	initProvider := *forProvider
	spec.Properties["initProvider"] = described(&initProvider, "Arguments that count only when the resource is created. Those in forProvider win.")
	spec.Properties["ignoreChanges"] = described(array(text("")),
		"Paths under forProvider, such as tags.owner, that count only when the resource is created. * stands for all.")
	spec.Properties["movedFrom"] = text("The object's former name. It takes that object's resource over.")
	spec.Properties["approvalPolicy"] = approvalPolicy()
	spec.Properties["replacementPolicy"] = choice("What to do when a change needs the resource replaced. The default, Never, holds the change back.", "Never", "DestroyFirst", "CreateFirst")
	if !r.namespaced {
		spec.Properties["deletionPolicy"] = defaulted(choice("What happens to the resource when the object is deleted.", "Orphan", "Delete"), `"Delete"`)
	}
	return spec
}

func (r renderer) status(tree *fieldtree.Type) *crd.Schema {
	return object("The observed state.", properties{
		"atProvider":             described(r.object(tree, fieldtree.InStatus, 0), "What the provider last reported, without sensitive values."),
		"conditions":             conditions(),
		"observedGeneration":     generation("The generation of the object that was last reconciled."),
		"lastHandledReconcileAt": text("The last request to reconcile now that was handled."),
		"pendingChanges":         changes("Changes that a policy holds back."),
		"pending":                text("What is held back, in a few words."),
		"plan":                   plan(),
		"affected":               affected(),
		"dependsOn":              dependencies(),
	})
}

func managementPolicies() *crd.Schema {
	s := array(choice("", "Observe", "Create", "Update", "Delete", "LateInitialize", "*"))
	// With no bound, the API server's cost estimate allows only about 30 required-field rules.
	s.MaxItems = new(int64(16))
	return described(defaulted(s, `["*"]`), "The actions that graft may take on the resource. An empty list pauses the object.")
}

func providerConfigRef(namespaced bool) *crd.Schema {
	s := object("The provider configuration to use.", properties{"name": text("Its name.")}, "name")
	if !namespaced {
		s.Properties["policy"] = referencePolicy()
		return defaulted(s, `{"name":"default"}`)
	}
	s.Properties["kind"] = text("Its kind: ClusterProviderConfig or ProviderConfig.")
	s.Required = []string{"kind", "name"}
	return defaulted(s, `{"kind":"ClusterProviderConfig","name":"default"}`)
}
