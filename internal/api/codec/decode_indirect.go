package codec

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/textfile"
)

// indirect returns a field's value if it comes from a Secret or another object.
func (d *decoder) indirect(f *fieldtree.Field, ct cty.Type, g given) (v cty.Value, ok bool) {
	switch {
	case g.secret != nil:
		mark := d.enterKey(f.SecretField)
		defer d.leave(mark)
		if g.present() {
			return d.fail(g.source, ct, "set this or "+f.Name+", not both", ""), true
		}
		var generate bool
		if g.generate.Decode(&generate) != nil {
			return d.fail(g.source, ct, f.GenerateField+" is not true or false", ""), true
		}
		return d.secret(f.Type, ct, g.with(g.secret), generate), true
	case g.reference != nil || g.selector != nil:
		return d.reference(f, ct, g)
	}
	return cty.NilVal, false
}

// secret follows the Secret references in s.
func (d *decoder) secret(t *fieldtree.Type, ct cty.Type, s source, generate bool) cty.Value {
	form := t.SecretForm()
	if form == fieldtree.SecretKeys {
		d.expect(s, conversion.List)
		var values []cty.Value
		for i, item := range s.json.Items() {
			mark := d.enterIndex(i)
			values = append(values, d.secret(t.Elem, ct.ElementType(), s.with(item), false))
			d.leave(mark)
		}
		return d.collect(s, ct, values)
	}
	ref := SecretRef{Generate: generate}
	switch err := s.json.Decode(&ref); {
	case form == fieldtree.WholeSecret && (err != nil || ref.Name == "" || ref.Key != ""):
		return d.fail(s, ct, "expected the name of a Secret, and no key", "")
	case form != fieldtree.WholeSecret && (err != nil || ref.Name == "" || ref.Key == ""):
		return d.fail(s, ct, "expected the name of a Secret and a key", "")
	}
	content, err := d.inputs.Secret(d.here(s), ref)
	switch {
	case err != nil:
		d.faults = append(d.faults, err)
		return cty.NullVal(ct)
	case !content.IsKnown():
		return cty.UnknownVal(ct)
	case content.IsNull():
		return cty.NullVal(ct)
	case form == fieldtree.SecretJSON:
		return d.secretJSON(t, ct, s, content.AsString())
	}
	return d.parsed(s, content, ct)
}

func (d *decoder) secretJSON(t *fieldtree.Type, ct cty.Type, s source, content string) cty.Value {
	inside, err := parseSource(textfile.Decode([]byte(content)), s.root, fromSecret)
	if err != nil {
		return d.fail(s, ct, "the key does not hold JSON", "")
	}
	return d.value(t, ct, layers{top: inside})
}

// parsed converts text that a person stored. A number or a boolean may end in a newline; a string is kept as it is.
func (d *decoder) parsed(s source, v cty.Value, ct cty.Type) cty.Value {
	if v.Type() == cty.String && ct != cty.String {
		v = cty.StringVal(strings.TrimSpace(v.AsString()))
	}
	return d.convert(s, v, ct)
}

// reference resolves a field's references or its selector. Upjet leaves the literal value, the
// references and the selector side by side: each wins over the next, unless that one resolves Always.
func (d *decoder) reference(f *fieldtree.Field, ct cty.Type, g given) (v cty.Value, ok bool) {
	ref, key, ok := d.readReference(f, g)
	always := ref.Selector != nil && ref.Selector.Policy.Always() ||
		slices.ContainsFunc(ref.Names, func(n Name) bool { return n.Policy.Always() })
	if !ok || !always && isFilled(g.json) && !d.follows(f, ct, g, ref) {
		return cty.NilVal, false
	}
	mark := d.enterKey(key)
	defer d.leave(mark)
	v, err := d.inputs.Reference(d.here(g.source), ref)
	switch {
	case err != nil:
		d.faults = append(d.faults, err)
		return cty.NullVal(ct), true
	case v.IsNull():
		return cty.NilVal, false
	case ref.Many:
		v = flatten(v)
	}
	return d.convert(g.source, reprefix(v, f.Reference), ct), true
}

// Follower is what Inputs can also be, so that a reference may win over the literal value beside it.
type Follower interface {
	// Follows says whether it does. literal is the value as JSON, and equal says whether the reference's is the same.
	Follows(ref Reference, literal string, equal func(cty.Value) bool) bool
}

func (d *decoder) follows(f *fieldtree.Field, ct cty.Type, g given, ref Reference) bool {
	follower, ok := d.inputs.(Follower)
	if !ok {
		return false
	}
	text := g.json.AppendJSON(nil)
	return follower.Follows(ref, string(text), func(v cty.Value) bool {
		if ref.Many {
			v = flatten(v)
		}
		literal, literalErr := ctyjson.Unmarshal(text, ct)
		v, err := convert.Convert(reprefix(v, f.Reference), ct)
		return err == nil && literalErr == nil && v.RawEquals(literal)
	})
}

// reprefix changes the start of each string that a reference gives, as its settings say.
func reprefix(v cty.Value, r *config.Reference) cty.Value {
	if r.Prefix == "" && r.TrimPrefix == "" {
		return v
	}
	changed, _ := cty.Transform(v, func(_ cty.Path, v cty.Value) (cty.Value, error) { // the callback never fails
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() {
			v = cty.StringVal(r.Prefix + strings.TrimPrefix(v.AsString(), r.TrimPrefix))
		}
		return v, nil
	})
	return changed
}

// readReference returns what to resolve and the key that says so.
func (d *decoder) readReference(f *fieldtree.Field, g given) (ref Reference, key string, ok bool) {
	r := f.Reference
	ref = Reference{TerraformName: r.TerraformName, Attribute: r.Attribute, Many: f.Type.Base.IsSequence()}
	names := g.reference
	if names != nil && !ref.Many {
		names = conversion.NewList(names)
	}
	malformed := func(key, message string) (Reference, string, bool) {
		mark := d.enterKey(key)
		defer d.leave(mark)
		d.fail(g.source, cty.DynamicPseudoType, message, "")
		return ref, key, false
	}
	if names.Decode(&ref.Names) != nil || slices.ContainsFunc(ref.Names, func(n Name) bool { return n.Name == "" }) {
		return malformed(r.RefField, "expected the name of each object")
	}
	if g.selector.Decode(&ref.Selector) != nil {
		return malformed(r.SelectorField, "expected a selector with matchLabels")
	}
	if ref.Selector != nil && (len(ref.Names) == 0 || ref.Selector.Policy.Always()) {
		ref.Names = nil
		return ref, r.SelectorField, true
	}
	ref.Selector = nil
	return ref, r.RefField, len(ref.Names) > 0
}

func isFilled(v *conversion.Value) bool {
	switch v.Type() {
	case conversion.Null:
		return false
	case conversion.String:
		return v.Text() != ""
	case conversion.List:
		return len(v.Items()) > 0
	}
	return true
}

// flatten makes one list of what several referents give, each of which may be missing or itself a list.
func flatten(v cty.Value) cty.Value {
	if !v.IsKnown() || !ctypath.IsSequenceType(v.Type()) {
		return v
	}
	var items []cty.Value
	for _, item := range v.Elements() {
		switch {
		case item.IsNull():
		case !ctypath.IsSequenceType(item.Type()):
			items = append(items, item)
		case !item.IsKnown():
			return cty.DynamicVal
		default:
			items = append(items, item.AsValueSlice()...)
		}
	}
	return cty.TupleVal(items)
}
