package evaluate

import (
	"errors"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// declarationSteps pays for a node in one module instance, whatever its expressions cost.
const declarationSteps = 10

func (e *evaluation) variable(n *node, in *moduleInstance) {
	at, given, pos := in.address.Child(n.Name, ""), e.Variables[n.Variable.Name], n.Pos
	if in.parent != nil {
		given = cty.NilVal
		if argument := in.scope.Call.Arguments[n.Variable.Name]; argument != nil {
			f := in.repeat.bind(e.frame(in.parent, n.Name, argument)).At(at.String())
			given = e.evaluate(n, in, f, argument)
			pos = argument.Pos
		}
	}
	v, err := variableValue(n.Variable, given)
	if err = errors.Join(err, e.env.Spend(declarationSteps)); err != nil {
		message := withPath(err)
		if pos != n.Pos {
			message += "; the variable is declared at " + n.Pos.String()
		}
		e.fail(n, at, pos, errors.New(message))
		return
	}
	if in.values[n.Name] = v; len(n.Variable.Validations) > 0 &&
		!e.holds(n, at, e.frame(in, n.Name, n.Expressions...), n.Variable.Validations) {
		delete(in.values, n.Name)
	}
}

func variableValue(declared *module.Variable, given cty.Value) (cty.Value, error) {
	marked := given != cty.NilVal && given.ContainsMarked()
	if marked && !declared.Ephemeral && given.HasMarkDeep(expression.Ephemeral) {
		return cty.NilVal, errors.New("an ephemeral value can be given only to an ephemeral variable")
	}
	v, err := declared.Convert(given)
	switch {
	case err != nil && marked:
		// The error could name a key.
		return v, errors.New("the value is not of the variable's type, or is null")
	case err != nil:
		return v, err
	}
	return declare(v, declared.Sensitive, declared.Ephemeral), nil
}

func declare(v cty.Value, sensitive, ephemeral bool) cty.Value {
	if sensitive {
		v = v.Mark(expression.Sensitive)
	}
	if ephemeral {
		v = v.Mark(expression.Ephemeral)
	}
	return v
}

// withPath words an error about a part of a value.
func withPath(err error) string {
	if at, ok := errors.AsType[cty.PathError](err); ok && len(at.Path) > 0 {
		return ctypath.String(at.Path) + ": " + err.Error()
	}
	return err.Error()
}

func (e *evaluation) output(n *node, in *moduleInstance) {
	o, at, f := n.Output, in.address.Child(n.Name, ""), e.frame(in, n.Name, n.Expressions...)
	if !e.holds(n, at, f, o.Preconditions) {
		return
	}
	v := e.evaluate(n, in, f, o.Value)
	if !o.Ephemeral && v.HasMarkDeep(expression.Ephemeral) {
		e.fail(n, at, o.Pos, errors.New("only an ephemeral output can have an ephemeral value"))
		return
	}
	in.values[n.Name] = declare(v, o.Sensitive, o.Ephemeral)
}

func (e *evaluation) check(n *node, in *moduleInstance) {
	e.holds(n, in.address.Child(n.Name, ""), e.frame(in, n.Name, n.Expressions...), n.Check.Assertions)
}

// holds notes an error for each condition that is false. One that is unknown holds for now.
func (e *evaluation) holds(n *node, at module.Address, f *expression.Frame, conditions []*module.Condition) bool {
	all := true
	for _, c := range conditions {
		if err := test(f, c); err != nil {
			e.fail(n, at, c.Condition.Pos, err)
			all = false
		}
	}
	return all
}

func test(f *expression.Frame, c *module.Condition) error {
	v, err := f.Evaluate(c.Condition.Compiled)
	if err != nil {
		return err
	}
	v, _ = v.UnmarkDeep()
	switch v, err = convert.Convert(v, cty.Bool); {
	case err != nil || v.IsNull():
		return errors.New("the condition must be true or false")
	case !v.IsKnown() || v.True():
		return nil
	}
	message, err := f.Evaluate(c.Message.Compiled)
	if err != nil {
		return err
	}
	if message.ContainsMarked() {
		return errors.New("the condition is false; its message is left out, as that is made from a secret")
	}
	if message, err = convert.Convert(message, cty.String); err != nil || message.IsNull() || !message.IsKnown() {
		return errors.New("the condition is false")
	}
	return errors.New(strings.TrimSpace(message.AsString()))
}

// VariableError is a fault in the value of one of the root module's variables. It quotes no marked value.
type VariableError struct {
	Variable string
	// Path leads to the part of the value that has the wrong type, if that is known.
	Path    cty.Path
	Message string
	Pos     diag.Pos
}

// Validate converts the root module's variables and runs their validations, as far as they need no resource.
func Validate(tree *module.Tree, variables map[string]cty.Value) (faults []VariableError) {
	e := newEvaluation(tree, nil, Options{Variables: variables})
	e.env.Limit = expression.MaxSteps
	for _, declared := range tree.Nodes {
		switch n := (&node{Node: declared}); {
		case n.Scope != e.root.scope || e.exceeded:
		case n.Local != nil:
			// A fault here leaves the value unknown, and is the reconcile's to report.
			e.root.values[n.Name], _ = e.frame(e.root, n.Name, n.Local).Evaluate(n.Local.Compiled)
		case n.Variable != nil:
			// Nor is the cost of locals a fault of the variable.
			e.env.Limit = min(e.env.Steps()+expression.MaxSteps, MaxSteps)
			faults = append(faults, e.validate(n)...)
		}
	}
	return faults
}

func (e *evaluation) validate(n *node) (faults []VariableError) {
	name := n.Variable.Name
	if _, err := variableValue(n.Variable, e.Variables[name]); err != nil {
		at, _ := errors.AsType[cty.PathError](err)
		return []VariableError{{name, at.Path, err.Error(), n.Pos}}
	}
	e.result.Errors = nil
	e.variable(n, e.root)
	for _, d := range e.result.Errors {
		faults = append(faults, VariableError{Variable: name, Message: d.Message, Pos: d.Pos})
	}
	return faults
}
