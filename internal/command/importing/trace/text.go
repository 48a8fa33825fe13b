package trace

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// Hide may return an expression to stand for a constant, which then stays out of the text. The constant has its marks.
type Hide func(constant cty.Value) (expression string, ok bool)

// maxLine is the width beyond which each item of a structure gets a line.
const maxLine = 80

// Text returns the term as an expression. Call Check first.
func (t *Term) Text(hide Hide) string { return (&printer{hide: hide}).term(t) }

// Check returns an error unless the term is an expression that a manifest can hold, and gives the term's value.
func (t *Term) Check() error {
	p := &printer{hide: func(cty.Value) (string, bool) { return "", false }}
	text := p.term(t)
	if p.unknown {
		return errors.New("a part of it is known only after an apply")
	}
	e, err := expression.Parse(text)
	if p.size > expression.MaxLength || err != nil {
		return errors.New("it is too long, or has a function that an expression cannot have")
	}
	scope := &expression.Scope{Values: map[expression.Name]cty.Value{}}
	for _, r := range t.Referents() {
		scope.Values[r.Name] = plain(r.Value)
	}
	if v, err := e.Evaluate(scope); err != nil || !Equivalent(plain(v), plain(t.Value)) {
		return errors.New("it would give another value outside its module")
	}
	return nil
}

type printer struct {
	hide Hide
	// size counts what has been written, as terms that share their parts can have a very long text.
	size    int
	unknown bool
}

func (p *printer) term(t *Term) string {
	switch {
	case p.size > expression.MaxLength:
		return ""
	case t.template:
		return p.template(t)
	case t.IsFormula():
		var b strings.Builder
		for _, piece := range t.pieces {
			if p.size += len(piece.text); piece.term != nil {
				piece.text = p.term(piece.term)
			}
			b.WriteString(piece.text)
		}
		return b.String()
	case t.IsConstant():
		if text, ok := p.scalar(t.Value); ok {
			return text
		}
	}
	items, fields := t.parts()
	var parts []string
	for _, item := range items {
		parts = append(parts, p.term(item))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		parts = append(parts, transfer.ObjectKey(cty.StringVal(key))+" = "+p.term(fields[key]))
	}
	switch p.size += len(parts) + 1; {
	case t.Value.Type().IsSetType():
		return "toset(" + enclose("[", parts, "]") + ")"
	case ctypath.IsSequenceType(t.Value.Type()):
		return enclose("[", parts, "]")
	}
	return enclose("{", parts, "}")
}

// parts takes a structure apart, or a constant that is a collection.
func (t *Term) parts() (items []*Term, fields map[string]*Term) {
	if !t.IsConstant() {
		return t.items, t.fields
	}
	whole, marks := t.Value.Unmark()
	fields = map[string]*Term{}
	for key, v := range whole.Elements() {
		if part := Constant(v.WithMarks(marks)); ctypath.IsSequenceType(whole.Type()) {
			items = append(items, part)
		} else {
			fields[key.AsString()] = part
		}
	}
	return items, fields
}

// scalar spells a constant, unless that is to be taken apart.
func (p *printer) scalar(marked cty.Value) (string, bool) {
	v, _ := marked.Unmark()
	switch {
	case !v.IsKnown():
		p.unknown = true
		return "null", true
	case v.IsNull():
		return "null", true
	}
	if text, ok := p.hide(marked); ok || v.CanIterateElements() {
		return text, ok
	}
	text := transfer.Literal(v)
	p.size += len(text)
	return text, true
}

func enclose(open string, parts []string, end string) string {
	line := strings.Join(parts, ", ")
	if len(line) <= maxLine && !strings.Contains(line, "\n") {
		return open + line + end
	}
	return open + "\n  " + strings.ReplaceAll(strings.Join(parts, ",\n"), "\n", "\n  ") + "\n" + end
}

func (p *printer) template(t *Term) string {
	var b strings.Builder
	for _, piece := range t.pieces {
		text := p.term(piece.term)
		// A last $ or % would make a sequence with what follows it.
		inner, quoted := strings.CutPrefix(text, `"`)
		if inner = strings.TrimSuffix(inner, `"`); quoted && piece.term.IsConstant() &&
			!strings.HasSuffix(inner, "$") && !strings.HasSuffix(inner, "%") {
			b.WriteString(inner)
		} else {
			b.WriteString("${" + text + "}")
		}
	}
	if len(t.pieces) == 1 {
		// A lone interpolation would not be converted.
		return "tostring(" + `"` + b.String() + `")`
	}
	return `"` + b.String() + `"`
}
