package kind

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Origin is the namespace and name that a module's object had at its first create.
// Expressions in graft.yaml know it as object.
type Origin struct{ Namespace, Name string }

// objectRoot is the name under which expressions find an Origin.
const objectRoot = "object"

// values has a hash of ten hex digits. Released resources have it in their names, so it must never change.
func (o Origin) values() map[expression.Name]cty.Value {
	hash := fmt.Sprintf("%.5x", sha256.Sum256([]byte(o.Namespace+"/"+o.Name)))
	return map[expression.Name]cty.Value{
		{Type: objectRoot, Name: "namespace"}: cty.StringVal(o.Namespace),
		{Type: objectRoot, Name: "name"}:      cty.StringVal(o.Name),
		{Type: objectRoot, Name: "hash"}:      cty.StringVal(hash),
	}
}

// givenVariable has a value or an expression from graft.yaml.
type givenVariable struct {
	value      cty.Value
	expression string
	sensitive  bool
}

// Variables returns the values of an object's variables: those of its decoded spec, and those that graft.yaml gives.
// A variable that is to have its default is left out, and a sensitive one is marked.
func (k *Kind) Variables(spec cty.Value, nullVariables []string, origin Origin) (map[string]cty.Value, error) {
	values := spec.AsValueMap()
	maps.DeleteFunc(values, func(_ string, v cty.Value) bool { return v.IsNull() })
	if values == nil {
		values = map[string]cty.Value{}
	}
	faults := k.setNulls(values, nullVariables)
	for _, f := range k.Reconcile.Tree().Fields {
		if v, set := values[f.TerraformName]; set && (f.Sensitive || f.Type.HoldsSensitive) {
			values[f.TerraformName] = v.Mark(expression.Sensitive)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(k.Module.given)) {
		given := k.Module.given[name]
		value, err := given.evaluate(origin.values())
		if err != nil {
			faults.Add(diag.Diagnostic{Message: fmt.Sprintf("the operator's expression for the variable %s: %v", name, err)})
		} else if given.sensitive {
			value = value.Mark(expression.Sensitive)
		}
		values[name] = value
	}
	return values, faults.Err()
}

func (k *Kind) setNulls(values map[string]cty.Value, names []string) (faults diag.List) {
	tree := k.Reconcile.Tree()
	for i, name := range names {
		d := diag.Diagnostic{Path: fmt.Sprintf("spec.nullVariables[%d]", i)}
		switch f := tree.FieldByAnyName(name); {
		case f == nil:
			d.Message = fmt.Sprintf("spec.forProvider has no field %q", name)
			d.Suggestion = diag.DidYouMean(name, tree.APINames())
		case !values[f.TerraformName].IsNull():
			d.Message = "the spec also gives " + f.Name + " a value"
		default:
			values[f.TerraformName] = cty.NullVal(cty.DynamicPseudoType)
			continue
		}
		faults.Add(d)
	}
	return faults
}

func (g givenVariable) evaluate(object map[expression.Name]cty.Value) (cty.Value, error) {
	if g.expression == "" {
		return g.value, nil
	}
	e, err := expression.Parse(g.expression)
	if err != nil {
		return cty.NilVal, err
	}
	if len(e.Calls) > 0 {
		return cty.NilVal, e.Calls[0].Pos.Errorf("a provider's function cannot be called here")
	}
	for _, ref := range e.References {
		if _, known := (Origin{}).values()[ref.Name]; !known {
			return cty.NilVal, ref.Pos.Errorf("there is no %s; use object.namespace, object.name or object.hash", ref.Name)
		}
	}
	return e.Evaluate(&expression.Scope{Values: object})
}

// give checks a variable's value or expression as far as that can be done for no object.
func (m *moduleBuilder) give(v *tfschema.Attribute, settings config.Variable) givenVariable {
	given, key := givenVariable{expression: settings.Expression, sensitive: v.Sensitive}, "expression"
	var err error
	if settings.Expression == "" {
		key = "value"
		given.value, err = yamlValue(&settings.Value, v.Type)
	}
	value := given.value
	if err == nil {
		value, err = given.evaluate(nil)
	}
	if err == nil {
		if _, err = convert.Convert(value, v.Type); err != nil {
			err = fmt.Errorf("it does not fit the variable's type: %w", err)
		}
	}
	if err != nil {
		m.faults.Add(diag.Setting(m.config, []string{"variables", v.Name, key}, "%v", err))
	}
	return given
}

// yamlValue reads a value that is meant for the type ct. Where that is a string, it takes the text as it is written,
// as YAML would make 5.1 of the version 5.10, and drop the first digit of an account such as 012345678901.
func yamlValue(n *yaml.Node, ct cty.Type) (cty.Value, error) {
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.AliasNode:
		return yamlValue(n.Alias, ct)
	case n.Kind == yaml.SequenceNode:
		return yamlSequence(n, ct)
	case n.Kind == yaml.MappingNode:
		return yamlMapping(n, ct)
	case tag == "!!null":
		return cty.NullVal(cty.DynamicPseudoType), nil
	case ct == cty.String:
	case tag == "!!bool":
		var b bool
		err := n.Decode(&b)
		return cty.BoolVal(b), err
	case tag == "!!int" || tag == "!!float":
		number, err := cty.ParseNumberVal(n.Value)
		if err != nil || len(n.Value) > 1 && n.Value[0] == '0' && n.Value[1] != '.' {
			return cty.NilVal, fmt.Errorf("line %d: write a number in plain decimal digits, and text in quotes", n.Line)
		}
		return number, nil
	}
	return cty.StringVal(n.Value), nil
}

func yamlSequence(n *yaml.Node, ct cty.Type) (cty.Value, error) {
	items, errs := make([]cty.Value, len(n.Content)), make([]error, len(n.Content))
	for i, item := range n.Content {
		inner := elementType(ct)
		if ct.IsTupleType() && i < ct.Length() {
			inner = ct.TupleElementType(i)
		}
		items[i], errs[i] = yamlValue(item, inner)
	}
	if err := errors.Join(errs...); err != nil {
		return cty.NilVal, err
	}
	return cty.TupleVal(items), nil
}

func yamlMapping(n *yaml.Node, ct cty.Type) (cty.Value, error) {
	var nodes map[string]yaml.Node
	if err := n.Decode(&nodes); err != nil {
		return cty.NilVal, err
	}
	values := map[string]cty.Value{}
	if ct.IsObjectType() {
		for name, inner := range ct.AttributeTypes() {
			values[name] = cty.NullVal(inner)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(nodes)) {
		inner, err := elementType(ct), error(nil)
		switch {
		case ct.IsObjectType() && ct.HasAttribute(key):
			inner = ct.AttributeType(key)
		case ct.IsObjectType():
			// Terraform would drop it in silence.
			return cty.NilVal, diag.Diagnostic{
				Message:    fmt.Sprintf("the variable's type has no attribute %q", key),
				Suggestion: diag.DidYouMean(key, slices.Sorted(maps.Keys(ct.AttributeTypes()))),
			}
		}
		if values[key], err = yamlValue(new(nodes[key]), inner); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(values), nil
}

func elementType(ct cty.Type) cty.Type {
	if ct.IsCollectionType() {
		return ct.ElementType()
	}
	return cty.DynamicPseudoType
}
