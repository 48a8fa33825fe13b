package expression

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/diag"
)

// Compiled is an expression of a module. Any number of Frames can evaluate it at once.
type Compiled struct {
	// Traversals are the names in the expression, but for those that it binds itself.
	Traversals []hcl.Traversal
	Calls      []ProviderCall
	Pos        diag.Pos

	root hclsyntax.Expression
	// json is the source of one from a JSON file, which compiling leaves as it is.
	json hcl.Expression
}

// Compile prepares an expression of a module's file, in either syntax, and takes it over. The varying names are those
// that have another value in each instance of its block. The error is a diag.Diagnostic.
func Compile(e hcl.Expression, varying []string) (*Compiled, error) {
	c := &Compiled{Pos: Position(e.Range())}
	if _, native := e.(hclsyntax.Expression); !native {
		c.json = e
	}
	root, err := nativeSyntax(e)
	if err == nil {
		c.Traversals = root.Variables()
		in := instrumenter{inModule: true, varying: slices.Clip(varying)}
		c.root = in.wrap(root)
		c.Calls, err = in.calls, in.err
	}
	if err != nil {
		return nil, inFile(c.Pos.File, err)
	}
	return c, nil
}

// Syntax returns a tree of the expression as HCL parses it, which has no limit on its cost. It takes the file's text.
func (c *Compiled) Syntax(file []byte) (hclsyntax.Expression, error) {
	if c.json != nil {
		return nativeSyntax(c.json)
	}
	at := c.root.Range()
	// A heredoc ends with a line.
	root, diags := hclsyntax.ParseExpression(append(slices.Clone(at.SliceBytes(file)), '\n'), at.Filename, at.Start)
	if diags.HasErrors() {
		return nil, inFile(at.Filename, faultOf(diags[0], false))
	}
	return root, nil
}

// Position returns where a range starts.
func Position(r hcl.Range) diag.Pos {
	return diag.Pos{File: r.Filename, Line: r.Start.Line, Column: r.Start.Column}
}

// Diagnostic words one of HCL's errors about a file.
func Diagnostic(file string, d *hcl.Diagnostic) diag.Diagnostic {
	return inFile(file, faultOf(d, true))
}

func inFile(file string, err error) diag.Diagnostic {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return diag.Diagnostic{Pos: diag.Pos{File: file, Line: fault.Line, Column: fault.Column}, Message: fault.Message}
	}
	return diag.Diagnostic{Pos: diag.Pos{File: file}, Message: err.Error()}
}

// CheckNesting refuses a file in the native syntax that is nested too deep to be parsed. The error is a
// diag.Diagnostic.
func CheckNesting(file string, text []byte) error {
	if err := checkNesting(text, hclsyntax.LexConfig); err != nil {
		return inFile(file, err)
	}
	return nil
}

// nativeSyntax rewrites an expression of a JSON file, whose strings are templates.
func nativeSyntax(e hcl.Expression) (hclsyntax.Expression, error) {
	if native, ok := e.(hclsyntax.Expression); ok {
		return native, nil
	}
	var errs []error
	part := func(e hcl.Expression) hclsyntax.Expression {
		native, err := nativeSyntax(e)
		errs = append(errs, err)
		return native
	}
	if items, diags := hcl.ExprList(e); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: e.Range(), OpenRange: e.StartRange()}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, part(item))
		}
		return tuple, errors.Join(errs...)
	}
	if pairs, diags := hcl.ExprMap(e); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: e.Range(), OpenRange: e.StartRange()}
		for _, pair := range pairs {
			item := hclsyntax.ObjectConsItem{KeyExpr: part(pair.Key), ValueExpr: part(pair.Value)}
			object.Items = append(object.Items, item)
		}
		return object, errors.Join(errs...)
	}
	return nativeScalar(e)
}

func nativeScalar(e hcl.Expression) (hclsyntax.Expression, error) {
	v, _ := e.Value(nil) // without a context, a string is not read as a template
	if v.Type() != cty.String {
		return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: e.Range()}, nil
	}
	text, start := []byte(v.AsString()), e.Range().Start
	if checkNesting(text, hclsyntax.LexTemplate) != nil {
		return nil, tooDeep(e.Range())
	}
	start.Column++
	template, diags := hclsyntax.ParseTemplate(text, e.Range().Filename, start)
	if diags.HasErrors() {
		return nil, faultOf(diags[0], true)
	}
	return template, nil
}
