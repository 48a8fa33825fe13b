package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// role is what a read does with one attribute. No schema tells, so graft reads an altered state and looks.
type role uint8

const (
	// unclear: the provider refused the altered state.
	unclear role = iota
	// echoed: the read returns whatever the state held.
	echoed
	// reported: the read returns the service's value.
	reported
	// locating: the value decides where the read looks.
	locating
)

// prober alters and reads one state that has just been read.
type prober struct {
	Resource
	state State
	// volatile attributes change from one read to the next by themselves.
	volatile []string
}

// role finds out an attribute's role by trying another value for it.
func (p prober) role(ctx context.Context, name string, other cty.Value) (role, error) {
	found, err := p.try(ctx, name, other)
	if found != echoed || err != nil || !p.mayLocate(name) {
		return found, err
	}
	// The other value may have led to a resource that looks the same. One that names nothing cannot.
	if bogus, ok := nonexistent(other); ok {
		if found, err = p.try(ctx, name, bogus); found != reported {
			return found, err
		}
	}
	return echoed, nil
}

func (p prober) mayLocate(name string) bool {
	a := p.Schema.Block.Attribute(name)
	return a != nil && !a.Sensitive && (a.Optional || a.Required || name == "id")
}

func (p prober) try(ctx context.Context, name string, value cty.Value) (role, error) {
	read, err := p.readAltered(ctx, map[string]cty.Value{name: value})
	switch {
	case refused(err):
		return unclear, nil
	case err != nil:
		return unclear, err
	case !read.Exists():
		return locating, nil
	case alike(read.Value.GetAttr(name), p.state.Value.GetAttr(name)):
		return reported, nil
	}
	ignored := append([]string{name}, p.volatile...)
	if len(p.differing(read.Value, p.state.Value, ignored)) > 0 {
		return locating, nil
	}
	return echoed, nil
}

// readAltered leaves the identity out, as providers refuse a read that changes it.
func (p prober) readAltered(ctx context.Context, values map[string]cty.Value) (State, error) {
	return p.readTwice(ctx, State{Value: with(p.state.Value, values), Private: p.state.Private})
}

// reportsInput says whether a read gives back any configurable attribute that the state lacks.
func (p prober) reportsInput(ctx context.Context) (bool, error) {
	for f := range fields(p.Schema.Block) {
		held := p.state.Value.GetAttr(f.name)
		if f.name == "id" || f.attribute == nil || !f.configurable() || blank(held) {
			continue
		}
		if found, err := p.try(ctx, f.name, cty.NullVal(held.Type())); found == reported || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// readTwice believes a miss only if it happens again.
func (r Resource) readTwice(ctx context.Context, s State) (State, error) {
	read, err := r.Read(ctx, s)
	if err != nil || read.Exists() {
		return read, err
	}
	return r.Read(ctx, s)
}

// differing returns the names of the top-level fields in which two values are not alike.
func (r Resource) differing(a, b cty.Value, ignored []string) (names []string) {
	for f := range fields(r.Schema.Block) {
		if !alike(a.GetAttr(f.name), b.GetAttr(f.name)) && !slices.Contains(ignored, f.name) {
			names = append(names, f.name)
		}
	}
	return names
}

func alike(a, b cty.Value) bool { return like(a, b) || like(b, a) }

// probeSuffix makes a name into one that nothing has.
const probeSuffix = "graftprobe"

// nonexistent returns a value of the same form that names nothing that exists.
func nonexistent(v cty.Value) (cty.Value, bool) {
	switch {
	case v.Type() == cty.String:
		return cty.StringVal(text(v) + probeSuffix), true
	case v.Type() == cty.Number && present(v):
		return v.Add(cty.NumberIntVal(987_654_319)), true
	}
	return cty.NilVal, false
}

// with returns the object with these attributes replaced.
func with(object cty.Value, values map[string]cty.Value) cty.Value {
	attributes := object.AsValueMap()
	maps.Copy(attributes, values)
	return cty.ObjectVal(attributes)
}

// refused tells the provider's own error from a call that went wrong.
func refused(err error) bool {
	_, said := errors.AsType[plugin.Diagnostics](err)
	return said && !errors.Is(err, plugin.ErrNoAnswer)
}
