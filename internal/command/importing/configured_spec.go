package importing

import (
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/importing/trace"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// tracedWriter is the specWriter of an item whose configuration says where each value comes from.
type tracedWriter struct {
	*specWriter
	im *importer
	// frozen says why fields that read a referent have their present values.
	frozen []string
}

// Refer implements codec.Outputs.
func (w *tracedWriter) Refer(p codec.Entry) (names []string) {
	terms := []*trace.Term{w.term.At(p.Path)}
	if p.Value.IsKnown() && p.Value.CanIterateElements() {
		terms = nil
		for key := range p.Value.Elements() {
			terms = append(terms, w.term.At(p.Path.Index(key)))
		}
	}
	for _, t := range terms {
		r, attribute := t.Attribute()
		if r == nil || r.Name.Type != p.Of.Reference.TerraformName || attribute != p.Of.Reference.Attribute {
			return nil
		}
		names = append(names, r.Name.Name)
	}
	for _, t := range terms {
		w.refer(t)
	}
	return names
}

func (w *tracedWriter) refer(t *trace.Term) {
	for _, r := range t.Referents() {
		w.referents = append(w.referents, w.im.named[r.Name].output())
	}
}

func (it *item) output() transfer.Output { return transfer.Output{Kind: it.Kind, Name: it.name} }

// Divert implements codec.Outputs.
func (w *tracedWriter) Divert(p codec.Entry) bool {
	t := w.term.At(p.Path)
	switch {
	case t.IsConstant():
		return w.specWriter.Divert(p)
	case p.Divisible && !t.IsFormula():
		return false
	}
	from, direct := w.reference(p, t)
	if !direct {
		if err := t.Check(); err != nil {
			w.frozen = append(w.frozen, "the manifest has the present value of "+p.Field+", as "+err.Error())
			return w.specWriter.Divert(p)
		}
		from.Expression = t.Text(w.hide(p))
	}
	w.refer(t)
	w.valuesFrom = append(w.valuesFrom, from)
	return true
}

// reference is the short form for an attribute of a resource that is taken as it is.
func (w *tracedWriter) reference(p codec.Entry, t *trace.Term) (from managed.ValueFrom, ok bool) {
	from.Field = p.Field
	r, attribute := t.Attribute()
	if r == nil || p.Value.Type() != cty.String {
		return from, false
	}
	referent := w.im.named[r.Name]
	f := referent.Kind.Reconcile.Tree().Field(attribute)
	if referent.call != nil || f == nil || r.Value.Type().AttributeType(attribute) != cty.String {
		return from, false
	}
	if from.TerraformName, from.Name = r.Name.Type, r.Name.Name; attribute != "id" {
		from.Attribute = f.Name
	}
	return from, true
}

// hide puts the secrets among an expression's constants in the object's Secret. In a sensitive field,
// any word may be one.
func (w *tracedWriter) hide(p codec.Entry) trace.Hide {
	sensitive := p.Type.HoldsSensitive || w.isSensitive(p.Path)
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return func(marked cty.Value) (string, bool) {
		v, _ := marked.UnmarkDeep()
		text, scalar := redact.Leaf(v)
		word := scalar && v.Type() != cty.Bool && strings.ContainsFunc(text, isWord)
		if !marked.IsMarked() && (!word || !sensitive && !w.Screen.Secrets.Reveals(text)) {
			return "", false
		}
		return w.secrets.expression(p.Field, v), true
	}
}
