package openapi

import (
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/crd"
)

// valuesFrom fills fields of a section. Each rule has an alternative that all objects from before
// expressions meet, so that crddiff classes it as safe.
func valuesFrom(section, namespace string) *crd.Schema {
	source := object("", properties{
		"field":         text("The path to fill, under " + section + ", such as rule[0].name."),
		"expression":    text("An expression in Terraform's language, such as upper(random_pet.main.id)."),
		"terraformName": text("In place of an expression, the Terraform type of an object; data.<type> for a data source."),
		"name":          text("That object's name."),
		"namespace":     text(namespace),
		"attribute":     text("The path of the value in that object. The default is id."),
		"optional":      boolean("Go on without the value if the object does not exist."),
	}, "field")
	source.Properties["expression"].MinLength = new(int64(1))
	source.Validations = []crd.Rule{
		{Rule: "has(self.expression) || has(self.terraformName)", Message: "expression or terraformName is required"},
		{Rule: "has(self.expression) || has(self.name)", Message: "expression or name is required"},
		{
			Rule:    "!has(self.expression) || !(has(self.terraformName) || has(self.name) || has(self.attribute) || has(self.optional))",
			Message: "expression excludes terraformName, name, attribute and optional",
		},
	}
	return described(array(source), "Fields of "+section+" that take their value from other objects.")
}

func managedValuesFrom(namespaced bool) *crd.Schema {
	if namespaced {
		return valuesFrom("forProvider", otherNamespace)
	}
	return valuesFrom("forProvider", "The namespace of the Secrets and ConfigMaps that the expression reads.")
}

func configValuesFrom(namespaced bool) *crd.Schema {
	if namespaced {
		return valuesFrom("config", "The namespace to read, which can only be this configuration's own.")
	}
	return valuesFrom("config", "The namespace to read, and so to trust. Without it, names are those of cluster-scoped objects.")
}

// dependsOn has no pattern, whose refusal would only quote it. graft checks each name, as it does an expression.
func dependsOn() *crd.Schema {
	return described(array(text("")), "Objects, each as TYPE.NAME, whose resources must exist before this one's and outlast it.")
}

func connectionSecret() *crd.Schema {
	texts := func(description string) *crd.Schema {
		return &crd.Schema{Type: "object", Description: description, AdditionalProperties: text("")}
	}
	var refused []string
	for _, t := range managed.RefusedSecretTypes {
		refused = append(refused, "'"+string(t)+"'")
	}
	secretType := text("The Secret's type, such as kubernetes.io/tls.")
	secretType.Validations = []crd.Rule{{
		Rule:    "!(self in [" + strings.Join(refused, ", ") + "])",
		Message: managed.RefusedSecretType,
	}}
	return object("The shape of the Secret that writeConnectionSecretToRef names.", properties{
		"type":        secretType,
		"labels":      texts("The Secret's labels."),
		"annotations": texts("The Secret's annotations."),
		"data":        texts("Each key of the Secret, with an expression in which self is this object's resource."),
	})
}

var connectionSecretRule = crd.Rule{
	Rule:    "!has(self.connectionSecret) || has(self.writeConnectionSecretToRef)",
	Message: "connectionSecret needs writeConnectionSecretToRef, which names the Secret",
}
