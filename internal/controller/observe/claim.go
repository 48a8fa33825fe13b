package observe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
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
	id := cmp.Or(dialect.ID(s.Value), string(s.Identity), o.Kind.ExternalName(s.Value))
	if !dialect.Identifies(id) {
		id = requiredValues(o, s.Value)
	}
	return keyOfID(o, id, s.Value)
}

// requiredValues stands in for the ID of a resource that has none. Whatever leads a read to it is among them.
func requiredValues(o *Observation, v cty.Value) string {
	values := []string{"no ID"}
	for _, a := range o.Kind.Schema.Block.Attributes {
		if a.Required && !o.Screen.Covers(cty.GetAttrPath(a.Name)) {
			values = append(values, ctypath.StringAt(v, a.Name))
		}
	}
	return strings.Join(values, "\x00")
}

func keyOfID(o *Observation, id string, v cty.Value) resourceKey {
	if !dialect.Identifies(id) || o.StateOnly || dialect.ManagesPart(v) {
		return resourceKey{}
	}
	parts := []string{id}
	for _, name := range dialect.ScopeAttributes {
		parts = append(parts, ctypath.StringAt(v, name))
	}
	return resourceKey{o.Kind.TerraformName, strings.Join(parts, "\x00")}
}

// plannedKeys returns those that a resource may have once it is created.
func plannedKeys(o *Observation, planned cty.Value) []resourceKey {
	keys := []resourceKey{keyOfID(o, o.Resource.NameOf(planned).Text, planned)}
	for _, name := range dialect.NamingAttributes {
		keys = append(keys, keyOfID(o, ctypath.StringAt(planned, name), planned))
	}
	if !dialect.HasID(o.Kind.Schema.Block) {
		keys = append(keys, keyOfID(o, requiredValues(o, planned), planned))
	}
	return slices.Compact(slices.DeleteFunc(keys, func(s resourceKey) bool { return s == resourceKey{} }))
}
