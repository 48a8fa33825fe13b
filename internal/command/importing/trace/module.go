package trace

import (
	"io/fs"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/textfile"
)

// Options say what an evaluation of the tree was given, and what it has found.
type Options struct {
	Variables map[string]cty.Value
	Workspace string
	// Resource returns an instance of a resource or a data source: Of an object, or a Constant.
	Resource func(module.Address) *Term
	// Module returns the name of the object that stands for an instance of a call, if one does.
	Module   func(module.Address) (expression.Name, bool)
	Function func(module.ProviderConfig, string) (function.Function, error)
}

// Tracer traces a tree that has been evaluated without an error, and so within the limits. It is not safe for
// concurrent use, but its terms are.
type Tracer struct {
	Options
	tree *module.Tree
	env  expression.Environment
	root *moduleInstance

	files  map[string][]byte
	syntax map[*module.Expression]hclsyntax.Expression
	roots  map[hclsyntax.Expression][]string
}

// New takes a tree whose files have their own paths as their names.
func New(tree *module.Tree, o Options) *Tracer {
	t := &Tracer{
		Options: o, tree: tree, env: expression.Environment{Files: tree}, files: map[string][]byte{},
		syntax: map[*module.Expression]hclsyntax.Expression{}, roots: map[hclsyntax.Expression][]string{},
	}
	t.root = t.newInstance(tree.Scopes[0], nil, nil)
	return t
}

// moduleInstance is one instance of a call, or the root.
type moduleInstance struct {
	*Tracer
	scope   *module.Scope
	address module.Address
	// caller is where the call's arguments are traced.
	caller *env
	frame  *expression.Frame
	// referent is set once an expression has read the object that stands for the instance.
	referent *Referent

	terms      map[string]*Term
	nodes      map[hclsyntax.Expression]traced
	expansions map[string]*expansion
}

type traced struct {
	term *Term
	err  error
}

func (t *Tracer) newInstance(s *module.Scope, address module.Address, caller *env) *moduleInstance {
	in := &moduleInstance{
		Tracer: t, scope: s, address: address, caller: caller, frame: t.env.Frame(nil),
		terms: map[string]*Term{}, nodes: map[hclsyntax.Expression]traced{}, expansions: map[string]*expansion{},
	}
	in.frame.Function = func(call expression.ProviderCall) (function.Function, error) {
		return t.Function(s.Provider(module.ProviderName{Name: call.Provider}), call.Function)
	}
	return in
}

func (in *moduleInstance) once(x hclsyntax.Expression, trace func() (*Term, error)) (*Term, error) {
	result, done := in.nodes[x]
	if !done {
		result.term, result.err = trace()
		in.nodes[x] = result
	}
	return result.term, result.err
}

func (t *Tracer) rootsOf(x hclsyntax.Expression) []string {
	roots, done := t.roots[x]
	if !done {
		for _, traversal := range x.Variables() {
			roots = append(roots, traversal.RootName())
		}
		t.roots[x] = roots
	}
	return roots
}

// expression returns an unknown value for what cannot be traced. The evaluation has the real one.
func (e *env) expression(x *module.Expression) *Term {
	t := e.in.Tracer
	if t.syntax[x] == nil {
		name := x.Pos.File
		if t.files[name] == nil {
			text, _ := fs.ReadFile(e.in.scope.Module.Location.Package.Files, name) // Syntax fails without it
			t.files[name] = textfile.Decode(text)
		}
		var err error
		if t.syntax[x], err = x.Syntax(t.files[name]); err != nil {
			t.syntax[x] = &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal}
		}
	}
	term, err := e.trace(t.syntax[x])
	if err != nil {
		return Constant(cty.DynamicVal)
	}
	return term
}

// resolve returns what a traversal begins with, and its other steps.
func (in *moduleInstance) resolve(t hcl.Traversal) (*Term, hcl.Traversal) {
	text := func(s string) *Term { return Constant(cty.StringVal(s)) }
	switch t.RootName() {
	case "path":
		return object(map[string]*Term{
			"module": text(in.scope.Module.Location.Path()), "root": text(in.tree.Root.Location.Path()),
			"cwd": text(in.tree.Absolute(".")),
		}), t[1:]
	case "terraform", "tofu":
		return object(map[string]*Term{"workspace": text(in.Workspace), "applying": Constant(cty.False)}), t[1:]
	}
	ref := module.ReferenceOf(t)
	n := in.scope.Nodes[ref.Name]
	if n == nil {
		return Constant(cty.DynamicVal), nil
	}
	output := ""
	if n.Call != nil && n.Call.Module.Outputs[ref.Output(n.Call)] != nil {
		// Its other outputs may depend on what is being traced.
		output = ref.Output(n.Call)
	}
	return in.term(n, output), ref.Rest
}

// term returns the value of a declaration. That of a call has only the output, unless that is empty.
func (in *moduleInstance) term(n *module.Node, output string) *Term {
	key, top := n.Name+" "+output, &env{in: in}
	if in.terms[key] != nil {
		return in.terms[key]
	}
	var t *Term
	switch {
	case n.Variable != nil:
		t = in.variable(n.Variable)
	case n.Local != nil:
		t = top.expression(n.Local)
	case n.Output != nil:
		t = marked(top.expression(n.Output.Value), n.Output.Sensitive)
	case n.Call != nil:
		t = in.expand(n).combine(func(r *repeat) *Term { return r.child().outputs(output) })
	default:
		t = in.expand(n).combine(func(r *repeat) *Term { return in.Resource(r.address) })
	}
	in.terms[key] = t
	return t
}

func marked(t *Term, sensitive bool) *Term {
	if sensitive {
		return align(t, t.Value.Mark(expression.Sensitive))
	}
	return t
}

func (in *moduleInstance) variable(declared *module.Variable) *Term {
	given := Constant(in.Variables[declared.Name])
	if in.caller != nil {
		given = Constant(cty.NilVal)
		if argument := in.scope.Call.Arguments[declared.Name]; argument != nil {
			given = in.caller.expression(argument)
		}
	}
	v, err := declared.Convert(given.Value)
	switch {
	case err != nil:
		return Constant(cty.DynamicVal)
	case given.Value.IsNull():
		given = nil
	}
	return marked(align(given, v), declared.Sensitive || declared.Ephemeral)
}

func (in *moduleInstance) outputs(only string) *Term {
	fields := map[string]*Term{}
	for name := range in.scope.Module.Outputs {
		if only == "" || name == only {
			fields[name] = in.term(in.scope.Nodes["output."+name], "")
		}
	}
	name, isObject := in.Module(in.address)
	if !isObject {
		return object(fields)
	}
	if in.referent == nil {
		in.referent = &Referent{Name: name, Value: cty.EmptyObjectVal}
	}
	// The object has the outputs that have been asked for so far.
	values := map[string]cty.Value{}
	maps.Copy(values, in.referent.Value.AsValueMap())
	for name, field := range fields {
		values[name] = field.Value
	}
	in.referent.Value = cty.ObjectVal(values)
	return Of(in.referent)
}

// expansion holds the instances of a resource or a call.
type expansion struct {
	module.Repetition
	repeats []*repeat
	byKey   map[module.Key]*repeat
	unknown bool
}

// repeat is one instance, with the count or each that its arguments see.
type repeat struct {
	*env
	node     *module.Node
	address  module.Address
	key      string
	instance *moduleInstance
}

func (r *repeat) child() *moduleInstance {
	if r.instance == nil {
		r.instance = r.in.newInstance(r.in.scope.Children[r.node.Call.Name], r.address, r.env)
	}
	return r.instance
}

func (in *moduleInstance) expand(n *module.Node) *expansion {
	if in.expansions[n.Name] != nil {
		return in.expansions[n.Name]
	}
	x, top := &expansion{Repetition: n.Repetition(), byKey: map[module.Key]*repeat{}}, &env{in: in}
	add := func(key module.Key, text string, e *env) {
		x.byKey[key] = &repeat{env: e, node: n, address: in.address.Child(n.Name, key), key: text}
		x.repeats = append(x.repeats, x.byKey[key])
	}
	switch {
	case x.Count != nil:
		count, err := convert.Convert(plain(top.expression(x.Count).Value), cty.Number)
		x.unknown = err != nil || !count.IsKnown() || count.IsNull()
		for i := 0; !x.unknown && cty.NumberIntVal(int64(i)).LessThan(count).True(); i++ {
			count := object(map[string]*Term{"index": Constant(cty.NumberIntVal(int64(i)))})
			add(module.IndexKey(i), "", top.with("count", count))
		}
	case x.ForEach != nil:
		elements, err := elementsOf(top.expression(x.ForEach))
		x.unknown = err != nil
		for _, each := range elements {
			text := ctypath.StringAt(plain(each.key.Value))
			add(module.StringKey(text), text, top.with("each", each.object()))
		}
	case x.Enabled == nil || !(round{condition: top.expression(x.Enabled)}).skipped():
		add("", "", top)
	}
	in.expansions[n.Name] = x
	return x
}

func (x *expansion) combine(termOf func(*repeat) *Term) *Term {
	items, fields := []*Term(nil), map[string]*Term{}
	for _, r := range x.repeats {
		items = append(items, termOf(r))
		fields[r.key] = items[len(items)-1]
	}
	switch {
	case x.unknown:
		return Constant(cty.DynamicVal)
	case x.Count != nil:
		return tuple(items)
	case x.ForEach != nil:
		return object(fields)
	case len(items) == 0:
		return Constant(cty.NullVal(cty.DynamicPseudoType))
	}
	return items[0]
}

// find returns the instance of a resource or a call at an address, or nil.
func (t *Tracer) find(a module.Address) (r *repeat) {
	in := t.root
	for i, step := range a {
		if i > 0 {
			in = r.child()
		}
		n := in.scope.Nodes[step.Name]
		if n == nil {
			return nil
		}
		if r = in.expand(n).byKey[step.Key]; r == nil {
			return nil
		}
	}
	return r
}
