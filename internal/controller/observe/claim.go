package observe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

var (
	// scopeAttributes say where, within one provider configuration, an ID is unique.
	scopeAttributes = []string{"region", "namespace", "project", "location", "zone", "database", "realm_id", "org_id"}
	// namingAttributes are those that providers commonly use as the ID.
	namingAttributes = []string{"name", "path"}
	// wholeAttributes, where false, make a resource one of many that each manage a share of what the ID names.
	wholeAttributes = []string{"exclusive", "exhaustive"}
)

// resourceKey is a resource's type, ID and scope. The zero resourceKey is that of one for which no other object can stand.
type resourceKey struct{ terraformName, scopedID string }

// claim returns the key under which all objects of a configuration that may stand for the resource meet, or "".
// An equal claim is only a reason to ask the provider.
func (s resourceKey) claim(config record.Ref) string {
	if s == (resourceKey{}) {
		return ""
	}
	return record.Hash(s.terraformName, config.Group, config.Kind, config.Namespace, config.Name, s.scopedID)
}

func keyOf(o *Observation, s lifecycle.State) resourceKey {
	id := cmp.Or(stringAttribute(s.Value, "id"), stringAttribute(s.Value, "arn"),
		string(s.Identity), o.Kind.ExternalName(s.Value))
	if !identifies(id) {
		id = requiredValues(o, s.Value)
	}
	return keyOfID(o, id, s.Value)
}

// requiredValues stands in for the ID of a resource that has none. Whatever leads a read to it is among them.
func requiredValues(o *Observation, v cty.Value) string {
	values := []string{"no ID"}
	for _, a := range o.Kind.Schema.Block.Attributes {
		if a.Required && !o.Screen.Covers(cty.GetAttrPath(a.Name)) {
			values = append(values, stringAttribute(v, a.Name))
		}
	}
	return strings.Join(values, "\x00")
}

func keyOfID(o *Observation, id string, v cty.Value) resourceKey {
	isFalse := func(name string) bool { return v.Type().HasAttribute(name) && v.GetAttr(name).RawEquals(cty.False) }
	if !identifies(id) || o.StateOnly || slices.ContainsFunc(wholeAttributes, isFalse) {
		return resourceKey{}
	}
	parts := []string{id}
	for _, name := range scopeAttributes {
		parts = append(parts, stringAttribute(v, name))
	}
	return resourceKey{o.Kind.TerraformName, strings.Join(parts, "\x00")}
}

// plannedKeys returns those that a resource may have once it is created.
func plannedKeys(o *Observation, planned cty.Value) []resourceKey {
	keys := []resourceKey{keyOfID(o, o.Resource.OverwrittenID(planned), planned)}
	for _, name := range namingAttributes {
		keys = append(keys, keyOfID(o, stringAttribute(planned, name), planned))
	}
	if block := o.Kind.Schema.Block; block.Attribute("id") == nil && block.Attribute("arn") == nil {
		keys = append(keys, keyOfID(o, requiredValues(o, planned), planned))
	}
	return slices.Compact(slices.DeleteFunc(keys, func(s resourceKey) bool { return s == resourceKey{} }))
}

// identifies is false of the placeholders that resources without an ID have.
func identifies(id string) bool { return id != "" && id != "none" && id != "-" && id != "static" }
