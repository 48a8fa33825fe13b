package evaluate

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// resource configures a block's instances in one module instance, and queues them for the host.
func (e *evaluation) resource(n *node, in *moduleInstance) {
	x := e.expand(n, in, &e.instances)
	if x == nil {
		return
	}
	if n.expansions = append(n.expansions, x); len(x.repeats) == 0 {
		return
	}
	r, provider := n.Resource, n.Scope.Provider(n.Resource.Provider)
	schema, schemaErr := e.host.Schema(provider, r.Mode.Prefix()+r.Type)
	shared, waits := e.frame(in, n.Name, n.Expressions...), r.Mode != tfschema.Managed && e.waitsForChange(n)
	for _, repeat := range x.repeats {
		i := &Instance{
			Address: in.address.Child(n.Name, repeat.key), Node: n.Node, Provider: provider, Schema: schema,
			Blocked: n.blocked.covers(in), Outcome: Outcome{Failed: true}, in: in, repeat: repeat,
		}
		x.instances, e.result.Instances = append(x.instances, i), append(e.result.Instances, i)
		f, err := repeat.bind(shared).At(i.Address.String()), schemaErr
		if e.exceeded || !e.holds(n, i.Address, f, r.Preconditions) {
			continue
		}
		if err == nil {
			err = e.configure(i, f)
		}
		if err != nil {
			e.fail(n, i.Address, r.Pos, err)
			continue
		}
		i.Deferred = r.Mode != tfschema.Managed && (waits || !i.Config.IsWhollyKnown())
		n.unresolved, e.queued = n.unresolved+1, append(e.queued, i)
	}
}

func (e *evaluation) configure(i *Instance, f *expression.Frame) (err error) {
	r, d := i.Node.Resource, decoder{env: &e.env, keepsEphemeral: i.Node.Resource.Mode == tfschema.Ephemeral}
	if i.Schema == NoSchema {
		i.Config = cty.EmptyObjectVal
		return nil
	}
	if i.Config, err = d.body(f, r.Body, i.Schema.Block); err != nil {
		return err
	}
	if d.marked {
		i.Config, i.Marks = i.Config.UnmarkDeepWithPaths()
	}
	for _, t := range r.ReplaceTriggeredBy {
		fired, err := triggers(i.in, f, t)
		if i.Triggered = i.Triggered || fired; err != nil {
			return err
		}
	}
	return nil
}

// waitsForChange says whether a data source must not be read yet. As in Terraform, that goes by the resources that it
// names itself, or through depends_on, and by all that it depends on if it has conditions.
func (e *evaluation) waitsForChange(n *node) bool {
	if n.follows && len(n.Resource.Preconditions)+len(n.Resource.Postconditions) > 0 {
		return true
	}
	named := slices.Clone(n.Dependencies)
	for s := n.Scope; s.Parent != nil; s = s.Parent {
		named = append(named, s.Parent.Nodes[s.Address.Last().Name].DependsOn...)
	}
	return slices.ContainsFunc(named, func(other *module.Node) bool {
		managed := other.Resource == nil || other.Resource.Mode == tfschema.Managed
		return e.nodes[other].changes && (managed || slices.Contains(n.DependsOn, other))
	})
}

// triggers says whether an item of replace_triggered_by names something that is to be updated or replaced.
func triggers(in *moduleInstance, f *expression.Frame, t *module.Trigger) (bool, error) {
	x := in.expansions[t.Resource.Name]
	if x == nil {
		return false, nil
	}
	var steps hcl.Traversal
	for _, step := range t.Steps {
		if steps = append(steps, step.Constant); step.Key != nil {
			key, err := f.Evaluate(step.Key.Compiled)
			if err != nil {
				return false, err
			}
			key, _ = key.UnmarkDeep()
			steps[len(steps)-1] = hcl.TraverseIndex{Key: key}
		}
	}
	instances := x.instances
	if len(steps) > 0 && (x.Count != nil || x.ForEach != nil) {
		index, _ := steps[0].(hcl.TraverseIndex)
		key, _ := module.KeyOf(index.Key)
		at := slices.IndexFunc(instances, func(i *Instance) bool { return i.repeat.key == key })
		if at < 0 {
			return false, errors.New("replace_triggered_by names an instance that " + t.Resource.Name + " does not have")
		}
		instances, steps = instances[at:at+1], steps[1:]
	}
	return slices.ContainsFunc(instances, func(i *Instance) bool { return i.Outcome.changesAt(steps) }), nil
}

func (o Outcome) changesAt(steps hcl.Traversal) bool {
	if o.Failed || o.Action != lifecycle.Update && o.Action != lifecycle.Replace {
		return false
	}
	before, _ := steps.TraverseRel(o.Before)
	after, _ := steps.TraverseRel(o.Value)
	return len(steps) == 0 || !before.RawEquals(after)
}

// gather gives a block its value, once the host has resolved all its instances.
func (e *evaluation) gather(n *node, x *expansion) {
	values := make([]cty.Value, len(x.instances))
	var shared *expression.Frame
	for at, i := range x.instances {
		values[at] = i.Value()
		if i.Outcome.Failed {
			n.failed.add(x.in)
		}
		n.changes = n.changes || i.Outcome.Action != lifecycle.None || i.Deferred
		if i.Outcome.Failed || len(n.Resource.Postconditions) == 0 || e.exceeded {
			continue
		}
		if shared == nil {
			shared = e.frame(x.in, n.Name, n.Expressions...)
		}
		e.holds(n, i.Address, i.repeat.bind(shared).With("self", values[at]), n.Resource.Postconditions)
	}
	x.in.values[n.Name] = x.combine(values)
}

// Value is the instance as expressions see it.
func (i *Instance) Value() cty.Value {
	v := i.Outcome.Value
	switch {
	case i.Outcome.Failed:
		return cty.DynamicVal
	case v == cty.NilVal:
		v = i.unread()
	}
	var marks []cty.PathValueMarks
	for _, m := range i.Marks {
		if _, ephemeral := m.Marks[expression.Ephemeral]; !ephemeral {
			marks = append(marks, m)
		}
	}
	for _, attribute := range i.Outcome.Secret {
		first, _, _ := strings.Cut(attribute, ".")
		if !slices.ContainsFunc(marks, func(m cty.PathValueMarks) bool { return ctypath.Attribute(m.Path) == attribute }) {
			marks = append(marks, cty.PathValueMarks{Path: cty.GetAttrPath(first), Marks: cty.NewValueMarks(expression.Private)})
		}
	}
	for _, path := range i.Schema.Block.SensitivePaths(v) {
		marks = append(marks, cty.PathValueMarks{Path: path, Marks: cty.NewValueMarks(expression.Sensitive)})
	}
	return declare(markAt(v, marks), false, i.Node.Resource.Mode == tfschema.Ephemeral)
}

// markAt marks a whole set for a path into it, and an unknown value for a path through it.
func markAt(v cty.Value, marks []cty.PathValueMarks) cty.Value {
	if len(marks) == 0 {
		return v
	}
	marked, _ := cty.Transform(v, func(path cty.Path, part cty.Value) (cty.Value, error) {
		opaque := !part.IsKnown() || part.Type().IsSetType()
		for _, m := range marks {
			if (opaque || len(m.Path) == len(path)) && ctypath.HasPrefix(m.Path, path) {
				part = part.WithMarks(m.Marks)
			}
		}
		return part, nil
	})
	return marked
}

// unread is the configuration, with all that the provider may compute unknown.
func (i *Instance) unread() cty.Value {
	values := i.Config.AsValueMap()
	for _, a := range i.Schema.Block.Attributes {
		if a.Computed && values[a.Name].IsNull() || a.Nested != nil {
			values[a.Name] = cty.UnknownVal(a.Type)
		}
	}
	for _, b := range i.Schema.Block.Blocks {
		values[b.Name] = cty.UnknownVal(b.Type())
	}
	return cty.ObjectVal(values)
}
