package evaluate

import (
	"cmp"
	"maps"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// moduleInstance is one instance of a call, or the root.
type moduleInstance struct {
	scope   *module.Scope
	address module.Address
	parent  *moduleInstance
	// repeat is the count or each of the call.
	repeat repeat
	// values and expansions are by the names of nodes. A value that is missing is unknown.
	values     map[string]cty.Value
	expansions map[string]*expansion
}

func newModuleInstance(s *module.Scope, address module.Address) *moduleInstance {
	return &moduleInstance{
		scope: s, address: address, values: map[string]cty.Value{}, expansions: map[string]*expansion{},
	}
}

func (in *moduleInstance) value(name string) cty.Value {
	if v, ok := in.values[name]; ok {
		return v
	}
	return cty.DynamicVal
}

// names is a tree of the names that expressions read.
type names map[string]*name

type name struct {
	value cty.Value
	inner names
}

func (n names) put(dotted string, v cty.Value) {
	first, rest, nested := strings.Cut(dotted, ".")
	if n[first] == nil {
		n[first] = &name{value: v}
	}
	if at := n[first]; nested {
		if at.inner == nil {
			at.inner = names{}
		}
		at.inner.put(rest, v)
	}
}

func (n names) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(n))
	for key, at := range n {
		if values[key] = at.value; at.inner != nil {
			values[key] = cty.ObjectVal(at.inner.values())
		}
	}
	return values
}

// frame holds all that some expressions of a module instance read. owner names the node that they belong to.
func (e *evaluation) frame(in *moduleInstance, owner string, expressions ...*module.Expression) *expression.Frame {
	all, outputs := names{}, map[string]map[string]bool{}
	for _, x := range expressions {
		for _, ref := range x.References {
			if call := in.scope.Nodes[ref.Name].Call; call != nil {
				if outputs[ref.Name] == nil {
					outputs[ref.Name] = map[string]bool{}
				}
				outputs[ref.Name][ref.Output(call)] = true
			} else {
				all.put(ref.Name, in.value(ref.Name))
			}
		}
		for _, t := range x.Traversals {
			e.putFixed(all, in, t.RootName(), x)
		}
	}
	for call, wanted := range outputs {
		all.put(call, e.callValue(in, call, wanted))
	}
	f := e.env.Frame(all.values())
	f.Address = in.address.Child(owner, "").String()
	if e.host != nil {
		f.Function = func(call expression.ProviderCall) (function.Function, error) {
			return e.host.Function(in.scope.Provider(module.ProviderName{Name: call.Provider}), call.Function)
		}
	}
	return f
}

// putFixed gives a value to a name that no module declares.
func (e *evaluation) putFixed(all names, in *moduleInstance, root string, x *module.Expression) {
	switch root {
	case "path":
		all.put("path.module", cty.StringVal(in.scope.Module.Location.Path()))
		all.put("path.root", cty.StringVal(e.tree.Root.Location.Path()))
		all.put("path.cwd", cty.StringVal(cmp.Or(e.tree.Root.Location.Package.WorkDir, e.tree.Root.Location.Path())))
	case "terraform", "tofu":
		all.put(root+".workspace", cty.StringVal(cmp.Or(e.Workspace, "default")))
		all.put(root+".applying", cty.BoolVal(e.Applying).Mark(expression.Ephemeral))
	case "resource":
		for _, ref := range x.References {
			all.put("resource."+ref.Name, in.value(ref.Name))
		}
	}
}

// callValue has only the outputs that are wanted, as the others may not be evaluated yet.
func (e *evaluation) callValue(in *moduleInstance, call string, wanted map[string]bool) cty.Value {
	x := in.expansions[call]
	if x == nil {
		return cty.DynamicVal
	}
	declared := in.scope.Nodes[call].Call.Module.Outputs
	for output := range wanted {
		if declared[output] == nil {
			wanted = map[string]bool{}
			for output := range maps.Keys(declared) {
				wanted[output] = true
			}
			break
		}
	}
	if e.env.Spend(len(x.modules)*len(wanted)) != nil {
		return cty.DynamicVal
	}
	values := make([]cty.Value, len(x.modules))
	for i, child := range x.modules {
		outputs := make(map[string]cty.Value, len(wanted))
		for output := range wanted {
			outputs[output] = child.value("output." + output)
		}
		values[i] = cty.ObjectVal(outputs)
	}
	return x.combine(values)
}
