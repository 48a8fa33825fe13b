package expression

import (
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Environment is what all the expressions of one evaluation of a module share, its cost limit included. It is not safe
// for concurrent use.
type Environment struct {
	// Limit is the number of steps that the expressions may take together. It may be raised at any time.
	Limit int
	Files Files
	// Time is what timestamp() gives, and Seed what uuid() is made from. Both are unknown if Seed is empty.
	Time time.Time
	Seed string
	// Costly, if set, is called before each piece of work beyond the first CheapSteps, and may hold that up.
	Costly func()

	scope Scope
}

// Steps returns how many steps have been taken.
func (e *Environment) Steps() int { return e.scope.steps }

// Spend counts steps that were taken outside expressions. It fails once the limit is passed.
func (e *Environment) Spend(steps int) error {
	if e.scope.steps += steps; e.scope.steps > e.Limit {
		return stepsExceeded(e.Limit)
	}
	return nil
}

func (l limitExceeded) Error() string { return string(l) }

// Frame holds the values of names. A part of an expression that reads no varying name is evaluated once for a frame
// and all that is derived from it.
type Frame struct {
	// Address tells the uuid() of one argument of one instance from that of another.
	Address string
	// Function finds a provider's function. If it is nil, their results are unknown.
	Function func(ProviderCall) (function.Function, error)

	env   *Environment
	run   *evaluation
	ctx   *hcl.EvalContext
	cache map[*collection]cty.Value
}

// Frame returns a frame with these names.
func (e *Environment) Frame(names map[string]cty.Value) *Frame {
	run := &evaluation{scope: &e.scope}
	return &Frame{env: e, run: run, ctx: run.context(names), cache: map[*collection]cty.Value{}}
}

// With returns a frame that also has a varying name.
func (f *Frame) With(name string, v cty.Value) *Frame {
	child := *f
	child.ctx = f.ctx.NewChild()
	child.ctx.Variables = map[string]cty.Value{name: v}
	return &child
}

// At returns the frame with another Address.
func (f *Frame) At(address string) *Frame {
	child := *f
	child.Address = address
	return &child
}

// Evaluate returns an expression's value, marked as Terraform marks it. The error is a diag.Diagnostic, and quotes no
// marked value.
func (f *Frame) Evaluate(c *Compiled) (cty.Value, error) {
	v, err := f.evaluate(c)
	if err != nil {
		return cty.DynamicVal, inFile(c.Pos.File, err)
	}
	return v, nil
}

func (f *Frame) evaluate(c *Compiled) (value cty.Value, err error) {
	f.env.scope.Function = f.Function
	*f.run = evaluation{scope: &f.env.scope, limit: f.env.Limit, module: f, at: c.root.Range()}
	defer f.run.catch(&value, &err)
	value, diags := c.root.Value(f.ctx)
	if diags.HasErrors() {
		return cty.NilVal, faultOf(diags[0], f.run.secrets == 0)
	}
	return value, nil
}
