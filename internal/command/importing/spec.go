package importing

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// specWriter takes from the codec the values that a manifest does not hold: it finds references for those
// of dependencies, and Secrets for sensitive ones.
type specWriter struct {
	*item
	secrets *inputSecrets

	valuesFrom []managed.ValueFrom
	referents  []transfer.Output
}

func (w *specWriter) source(path cty.Path, v cty.Value) (transfer.Output, bool) {
	if w.term != nil || v.Type() != cty.String || v.IsNull() || !v.IsKnown() {
		return transfer.Output{}, false
	}
	return transfer.Choose(w.Kind, path, w.dependencies.outputsWith(v.AsString()))
}

// Refer implements codec.Outputs.
func (w *specWriter) Refer(p codec.Entry) (names []string) {
	values := []cty.Value{p.Value}
	if p.Value.IsKnown() && p.Value.CanIterateElements() {
		values = p.Value.AsValueSlice()
	}
	var referents []transfer.Output
	for _, v := range values {
		if v.Type() != cty.String || v.IsNull() || !v.IsKnown() {
			return nil
		}
		outputs := w.dependencies.outputsWith(v.AsString())
		i := slices.IndexFunc(outputs, func(o transfer.Output) bool {
			return o.Kind.TerraformName == p.Of.Reference.TerraformName && o.Attribute == p.Of.Reference.Attribute
		})
		if i < 0 {
			return nil
		}
		names, referents = append(names, outputs[i].Name), append(referents, outputs[i])
	}
	w.referents = append(w.referents, referents...)
	return names
}

// Divert implements codec.Outputs.
func (w *specWriter) Divert(p codec.Entry) bool {
	if o, ok := w.source(p.Path, p.Value); ok {
		from := managed.ValueFrom{Field: p.Field, TerraformName: o.Kind.TerraformName, Name: o.Name}
		if o.Attribute != "id" {
			from.Attribute = o.Kind.Reconcile.Tree().Field(o.Attribute).Name
		}
		w.valuesFrom, w.referents = append(w.valuesFrom, from), append(w.referents, o)
		return true
	}
	hasSecretRef := p.Of != nil && p.Of.Sensitive
	if hasSecretRef && p.Exact || p.Divisible && !w.sensitivePaths.cover(p.Path) {
		return false
	}
	text, ok := w.expressionFor(p)
	if ok {
		w.valuesFrom = append(w.valuesFrom, managed.ValueFrom{Field: p.Field, Expression: text})
	}
	return ok
}

// expressionFor spells a value whose parts come from elsewhere, or that a spec has no form for.
func (w *specWriter) expressionFor(p codec.Entry) (text string, needed bool) {
	var referents []transfer.Output
	holdsSecret := false
	speller := transfer.HCLWriter{Substitute: func(path cty.Path, v cty.Value) (string, bool) {
		if o, ok := w.source(path, v); ok {
			referents = append(referents, o)
			return transfer.Traversal(o.Kind.TerraformName, o.Name, o.Attribute), true
		}
		if !w.isSecret(path, v) {
			return "", false
		}
		holdsSecret = true
		return w.secrets.expression(p.Field, v), true
	}}
	text = speller.Expression(p.Type, p.Path, p.Value)
	switch plain := p.Exact && !holdsSecret; {
	case plain && (len(referents) == 0 || len(text) > expression.MaxLength):
		return "", false
	case len(text) > expression.MaxLength:
		return w.secrets.expression(p.Field, p.Value), true
	}
	w.referents = append(w.referents, referents...)
	return text, true
}

func (w *specWriter) isSecret(path cty.Path, v cty.Value) bool {
	if !v.IsKnown() || w.sensitivePaths.cover(path) || w.isSensitive(path) {
		return true
	}
	return v.Type() == cty.String && w.Screen.Secrets.Reveals(v.AsString())
}

// Secret implements codec.Outputs.
func (w *specWriter) Secret(field string, content cty.Value) codec.SecretRef {
	if content.Type().IsMapType() {
		return w.secrets.addWhole(field, content)
	}
	return w.secrets.addKey(field, content)
}
