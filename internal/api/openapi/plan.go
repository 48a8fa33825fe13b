package openapi

import "github.com/graft-k8s/graft/internal/crd"

func approvalPolicy() *crd.Schema {
	return choice("Manual holds each change to the resource back until `graft approve` approves it. "+
		"The default is Automatic, unless the operator has set Manual for the kind.", "Automatic", "Manual")
}

func changes(description string) *crd.Schema {
	return described(array(object("", properties{
		"field":             text("The field that differs."),
		"from":              text("Its value now."),
		"to":                text("The value that the spec asks for."),
		"forcesReplacement": boolean("Whether the change needs the resource replaced."),
	})), description)
}

func plan() *crd.Schema {
	return object("The change that waits for approval.", properties{
		"digest":      text("Names this plan. Another plan gets another digest."),
		"action":      text("What graft would do, such as Create, Update, DestroyThenCreate or Destroy."),
		"changes":     changes("The fields that would change."),
		"newResource": changes("The fields of the resource that a replacement would create."),
		"truncated":   boolean("Whether the changes were too large to show whole."),
		"approved":    defaulted(text("The digest that a person has approved."), `""`),
	})
}

func dependencies() *crd.Schema {
	return described(array(dependency()), "The objects that this one takes values from or waits for.")
}

func dependency() *crd.Schema {
	return object("", properties{
		"group":     text("The object's API group."),
		"kind":      text("Its kind."),
		"namespace": text("Its namespace."),
		"name":      text("Its name."),
	})
}

func affected() *crd.Schema {
	count := func(description string) *crd.Schema { return &crd.Schema{Type: "integer", Description: description} }
	item := dependency()
	item.Properties["action"] = text("What graft would do to its resource.")
	item.Properties["mayGo"] = boolean("Whether its resource may go along with one that is destroyed.")
	item.Properties["reason"] = text("Why it cannot follow.")
	item.Properties["digest"] = text("Names what it asks a person to agree to.")
	return object("What a replacement that is held back would do to other objects.", properties{
		"objects":           described(array(item), "Those of this namespace."),
		"more":              count("How many of those are not listed."),
		"inOtherNamespaces": count("How many there are in other namespaces."),
	})
}
