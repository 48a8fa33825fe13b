package openapi

import (
	"regexp"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Module returns the schema of a module's kind. The version's tree holds its exposed variables.
func Module(v Version, outputs *fieldtree.Type) *crd.Schema {
	return fit(v, func(r renderer) *crd.Schema {
		status := defaulted(moduleStatus(outputs), `{"observedGeneration":0}`)
		return rootSchema(v.Description, r.moduleSpec(v.Tree), status, "spec")
	})
}

func (r renderer) moduleSpec(variables *fieldtree.Type) *crd.Schema {
	spec := r.spec(variables, tfschema.Managed)
	fields := spec.Properties
	delete(fields, "providerConfigRef")
	fields["forProvider"].Description = "The module's variables. One that is left out has the module's default."
	fields["initProvider"].Description = "Variables that keep the value of the first create. Those in forProvider win."
	fields["writeConnectionSecretToRef"].Description = "The Secret to write sensitive outputs to."
	fields["providerConfigRefs"] = providerConfigRefs()
	fields["nullVariables"] = described(array(text("")), "Variables that are to be null, in place of their defaults.")
	fields["replacementPolicy"] = choice("What to do when a change would replace or drop a resource. "+
		"The default, Never, holds the change back.", "Never", string(managed.ReplaceAllowed))
	for i, rule := range spec.Validations {
		if rule.Rule != connectionSecretRule.Rule {
			spec.Validations[i] = exceptWhereBroken(rule, " || has(self.nullVariables)")
		}
	}
	return spec
}

// exceptWhereBroken adds an alternative to a rule, and lets an object pass that has broken it before. A revision can
// require a new variable. The API server would excuse an unchanged spec, but cannot compare values of type any.
func exceptWhereBroken(rule crd.Rule, alternative string) crd.Rule {
	rule.Rule += alternative
	before := selfRoot.ReplaceAllString(rule.Rule, "${1}oldSelf.value().")
	rule.Rule, rule.OptionalOldSelf = rule.Rule+" || oldSelf.hasValue() && !("+before+")", new(true)
	return rule
}

var selfRoot = regexp.MustCompile(`([( ])self\.`)

func providerConfigRefs() *crd.Schema {
	return &crd.Schema{
		Type:        "object",
		Description: "The configuration to use, by provider. The default is each provider's ClusterProviderConfig default.",
		AdditionalProperties: object("", properties{
			"kind": text("Its kind: ClusterProviderConfig or ProviderConfig."),
			"name": text("Its name."),
		}, "kind", "name"),
	}
}

func moduleStatus(outputs *fieldtree.Type) *crd.Schema {
	// Outputs have no types of their own, so there is one level to spell out.
	status := renderer{depth: 1}.status(outputs)
	status.Properties["atProvider"].Description = "The module's outputs, without the sensitive ones."
	status.Properties["revision"] = text("The revision of the module that the object is reconciled under.")
	status.Properties["resources"] = described(array(object("", properties{
		"address":      text("The instance's address in the module."),
		"ready":        boolean("Whether its resource exists."),
		"reason":       text("Why it is not as the spec says, in one word."),
		"message":      text("What happened, and what to do about it."),
		"externalName": text("The resource's name or ID."),
		"pending":      text("The action that is held back or has yet to come."),
	}, "address")), "The module's resource instances.")
	status.Properties["answer"] = defaulted(object("An approver's answer to a stop, from `graft resolve`.", properties{
		"resolution":   choice("The answer.", string(managed.Adopt), string(managed.Accept), string(managed.Create)),
		"address":      text("The instance that it is for."),
		"externalName": text("The ID of the resource to adopt."),
		"generation":   {Type: "integer", Format: "int64", Description: "The generation that it holds for."},
	}), "{}")
	return status
}
