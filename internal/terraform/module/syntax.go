package module

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// body is the inside of a file or a block, in either syntax. Decoding takes its parts away, so that what is left is
// unexpected.
type body struct {
	arguments []*argument
	blocks    []*block
}

type argument struct {
	name string
	expr hcl.Expression
	pos  diag.Pos
	// inJSON is set where only a schema can tell whether this is an argument or blocks.
	inJSON bool
}

type block struct {
	kind   string
	labels []string
	*body
	pos diag.Pos
}

func nativeBody(native *hclsyntax.Body) *body {
	b := &body{}
	for _, a := range slices.SortedFunc(maps.Values(native.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte)
	}) {
		b.arguments = append(b.arguments, &argument{name: a.Name, expr: a.Expr, pos: expression.Position(a.NameRange)})
	}
	for _, inner := range native.Blocks {
		pos := expression.Position(inner.TypeRange)
		b.blocks = append(b.blocks, &block{inner.Type, inner.Labels, nativeBody(inner.Body), pos})
	}
	return b
}

// take removes an argument and returns it, or nil.
func (b *body) take(name string) *argument {
	i := slices.IndexFunc(b.arguments, func(a *argument) bool { return a.name == name })
	if i < 0 {
		return nil
	}
	a := b.arguments[i]
	b.arguments = slices.Delete(b.arguments, i, i+1)
	return a
}

// takeBlocks removes the blocks of a kind and returns them.
func (b *body) takeBlocks(kind string) (taken []*block) {
	b.blocks = slices.DeleteFunc(b.blocks, func(inner *block) bool {
		if inner.kind == kind {
			taken = append(taken, inner)
		}
		return inner.kind == kind
	})
	return taken
}

// shape gives the number of labels of a kind of block, and the blocks that the language itself allows in it.
type shape struct {
	labels int
	inner  shapes
}

type shapes map[string]shape

var (
	lifecycleShape = shape{inner: shapes{"precondition": {}, "postcondition": {}, "action_trigger": {}}}
	resourceShape  = shape{2, shapes{"lifecycle": lifecycleShape, "provisioner": {labels: 1}, "connection": {}}}
	dataShape      = shape{2, shapes{"lifecycle": lifecycleShape}}
	fileShapes     = shapes{
		"terraform": {inner: shapes{
			"required_providers": {}, "provider_meta": {labels: 1}, "backend": {labels: 1}, "cloud": {}, "encryption": {},
		}},
		"provider": {labels: 1},
		"variable": {1, shapes{"validation": {}}},
		"locals":   {},
		"output":   {1, shapes{"precondition": {}}},
		"module":   {1, shapes{"lifecycle": {}}},
		"resource": resourceShape, "data": dataShape, "ephemeral": dataShape,
		"check":   {1, shapes{"data": dataShape, "assert": {}}},
		"moved":   {},
		"removed": {inner: shapes{"lifecycle": {}, "provisioner": {labels: 1}, "connection": {}}},
		"import":  {},
	}
)

// shapeBlocks makes blocks of the JSON properties that the language has as such, and drops the blocks that have the
// wrong labels.
func (d *decoder) shapeBlocks(b *body, known shapes) {
	b.arguments = slices.DeleteFunc(b.arguments, func(a *argument) bool {
		s, isBlock := known[a.name]
		if !isBlock || !a.inJSON {
			return false
		}
		blocks, ok := jsonBlocks(a, s.labels)
		if !ok {
			d.errs.Errorf(a.pos, "%s must hold objects, %d level(s) deep", a.name, s.labels+1)
		}
		b.blocks = append(b.blocks, blocks...)
		return true
	})
	b.blocks = slices.DeleteFunc(b.blocks, func(inner *block) bool {
		s, ok := known[inner.kind]
		if ok && len(inner.labels) != s.labels {
			d.errs.Errorf(inner.pos, "a %s block takes %d label(s), not %d", inner.kind, s.labels, len(inner.labels))
			return true
		}
		d.shapeBlocks(inner.body, s.inner)
		return false
	})
}

// jsonBlocks reads a property as blocks with so many labels. It is not ok if the property has another form.
func jsonBlocks(a *argument, labels int) (blocks []*block, ok bool) {
	objects, diags := hcl.ExprList(a.expr)
	if diags.HasErrors() {
		objects = []hcl.Expression{a.expr}
	}
	for _, object := range objects {
		b, ok := jsonBody(object)
		if !ok {
			return nil, false
		}
		if labels == 0 {
			blocks = append(blocks, &block{kind: a.name, body: b, pos: a.pos})
			continue
		}
		for _, label := range b.arguments {
			labelled, ok := jsonBlocks(label, labels-1)
			if !ok {
				return nil, false
			}
			for _, inner := range labelled {
				inner.kind, inner.labels = a.name, slices.Insert(inner.labels, 0, label.name)
			}
			blocks = append(blocks, labelled...)
		}
	}
	return blocks, true
}

func jsonBody(object hcl.Expression) (b *body, ok bool) {
	pairs, diags := hcl.ExprMap(object)
	b = &body{}
	for _, pair := range pairs {
		// A property named // is a comment.
		if key, _ := pair.Key.Value(nil); !key.RawEquals(cty.StringVal("//")) {
			b.arguments = append(b.arguments, &argument{key.AsString(), pair.Value, expression.Position(pair.Key.Range()), true})
		}
	}
	return b, !diags.HasErrors()
}
