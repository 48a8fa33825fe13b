package inputs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// values resolves spec.valuesFrom, for the fields of a tree.
func (r *evaluator) values(tree *fieldtree.Type, items []managed.ValueFrom) []codec.Value {
	values := make([]codec.Value, len(items))
	for i, from := range items {
		values[i] = codec.Value{Field: from.Field, Value: cty.DynamicVal}
		field, err := tree.ParsePath(from.Field)
		if err != nil {
			continue // the codec reports it
		}
		fields := tree.FieldsOn(field)
		at := location{path: fmt.Sprintf("spec.valuesFrom[%d]", i), namespace: from.Namespace}
		at.takesEphemeral = r.unstored || slices.ContainsFunc(fields, func(f *fieldtree.Field) bool { return f.WriteOnly })
		uses, referents := r.ephemerals.uses, len(r.dependsOn)
		if from.Expression == "" {
			values[i].Value = r.referenced(at, from)
		} else {
			at.path += ".expression"
			value := r.evaluate(at, from.Expression)
			if value.IsMarked() && !slices.ContainsFunc(fields, func(f *fieldtree.Field) bool { return f.Sensitive }) {
				r.secretFields = append(r.secretFields, field)
			}
			values[i].Value = r.unmark(value, from.Expression)
		}
		r.noteField(field, referents)
		if r.forConfig && r.ephemerals.uses > uses && r.ephemerals.opened == nil {
			// A configuration gets the value only as a process starts, and counts by the item that gives it.
			values[i].Value = cty.NullVal(cty.DynamicPseudoType)
			r.ephemerals.note(from)
		}
	}
	return values
}

// referenced resolves an item that names an object and an attribute.
func (r *evaluator) referenced(at location, from managed.ValueFrom) cty.Value {
	if tfschema.ModeOf(from.TerraformName) == tfschema.Ephemeral && !at.takesEphemeral {
		return r.fault(at.path, errors.New(ephemeralRule))
	}
	if r.static {
		return cty.DynamicVal
	}
	return r.attribute(reference{
		path: at.path, terraformName: from.TerraformName, namespace: from.Namespace, name: from.Name, optional: from.Optional,
	}, from.Attribute)
}

// await notes each object of spec.dependsOn that has no resource yet.
func (r *evaluator) await(dependsOn []string) {
	for i, text := range dependsOn {
		path := fmt.Sprintf("spec.dependsOn[%d]", i)
		switch name, err := expression.ParseObject(text); {
		case err != nil:
			r.fault(path, err)
		case r.static:
			r.unknownOfType(location{path: path}, name, expression.Pos{})
		default:
			r.resolve(reference{path: path, terraformName: name.Type, name: name.Name})
		}
	}
}
