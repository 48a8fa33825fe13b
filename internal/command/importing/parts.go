package importing

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// part is a resource that points at another, and so may manage a part of it, as a rule does of its security group.
type part struct {
	of            *item
	terraformName string
	value         cty.Value
}

// partIndex holds the parts by the ID or ARN that they point at.
type partIndex map[string][]part

func indexParts(items []*item) partIndex {
	index := partIndex{}
	for _, it := range items {
		p := part{it, it.terraformName(), it.value()}
		if p.value.IsNull() || !p.value.Type().IsObjectType() {
			continue
		}
		for name := range p.value.Type().AttributeTypes() {
			if text := ctypath.StringAt(p.value, name); dialect.Identifies(text) && name != "id" && name != "name" {
				index[text] = append(index[text], p)
			}
		}
	}
	return index
}

func (it *item) terraformName() string {
	if it.instance != nil {
		return it.instance.Address.Type
	}
	if it.Kind != nil {
		return it.Kind.TerraformName
	}
	return ""
}

// value returns the resource as it was read, or else as the state file has it, or else a null.
func (it *item) value() cty.Value {
	if it.state.Exists() || it.instance == nil {
		return it.state.Value
	}
	current, _ := objects(it.instance)
	var stored ctyjson.SimpleJSONValue
	if json.Unmarshal(current.Attributes, &stored) != nil {
		return cty.NilVal
	}
	return stored.Value
}

// fills says whether other resources manage what a field of the item holds. A manifest that held it too would undo
// their changes.
func (x partIndex) fills(it *item, field string, v cty.Value) bool {
	given := map[string]bool{}
	for _, id := range dialect.IDAttributes {
		for _, p := range x[ctypath.StringAt(it.state.Value, id)] {
			if p.terraformName == it.terraformName() {
				continue
			}
			if p.namedFor(it, field, v) {
				return true
			}
			for _, text := range texts(p.value) {
				given[text] = true
			}
		}
	}
	if !v.CanIterateElements() {
		return given[v.AsString()]
	}
	return given[field] || slices.ContainsFunc(v.AsValueSlice(), func(element cty.Value) bool {
		own := texts(element)
		return len(own) > 0 && !slices.ContainsFunc(own, func(text string) bool { return !given[text] })
	})
}

// namedFor is true of an aws_route for a table's route, and of an aws_sqs_queue_policy for a queue's policy.
func (p part) namedFor(whole *item, field string, v cty.Value) bool {
	rest := strings.TrimPrefix(p.terraformName, whole.terraformName())
	if !v.CanIterateElements() {
		return rest == "_"+field
	}
	return strings.Contains(rest+"_", "_"+flect.Singularize(field)+"_")
}

// texts returns the strings and numbers in a value, but for those that are empty or zero.
func texts(v cty.Value) (found []string) {
	for _, leaf := range cty.DeepValues(v) {
		if text, ok := redact.Leaf(leaf); ok && leaf.Type() != cty.Bool && text != "" && text != "0" {
			found = append(found, text)
		}
	}
	return found
}
