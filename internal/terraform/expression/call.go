package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/diag"
)

// ProviderCall is a call of provider::PROVIDER::FUNCTION.
type ProviderCall struct {
	Provider, Function string
	Pos                Pos
}

// call is a function call. It stands in for HCL's, so as to pay for a call before making it, and to
// mark all of a result if any part of an argument is marked.
type call struct {
	*hclsyntax.FunctionCallExpr
	name string
	// provider is nil for a built-in function.
	provider *ProviderCall
}

func (in *instrumenter) call(e *hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	c := &call{FunctionCallExpr: e, name: strings.TrimPrefix(e.Name, "core::")}
	at := posOf(e.NameRange)
	if parts := strings.Split(e.Name, "::"); len(parts) == 3 && parts[0] == "provider" {
		c.provider = &ProviderCall{Provider: parts[1], Function: parts[2], Pos: at}
		in.calls = append(in.calls, *c.provider)
	} else if err := c.checkBuiltIn(in.inModule); err != nil {
		in.fail(at.Errorf("%v", err))
	}
	if c.name == "uuid" {
		in.uuids++
	}
	if in.inModule && accessors[c.name] != nil && len(e.Args) > 0 && !e.ExpandFinal {
		in.wrapCollection(&e.Args[0])
		in.wrapAll(e.Args[1:])
		return c
	}
	in.wrapAll(e.Args)
	return c
}

func (c *call) checkBuiltIn(inModule bool) error {
	f, found := builtIn[c.name]
	switch {
	case inModule && (found || moduleFunctions[c.name] != nil):
		return nil // as in Terraform, only a call that is made needs the right number of arguments
	case impure[c.name] != "":
		return fmt.Errorf("%s is not offered, as it %s", c.name, impure[c.name])
	case c.name == "try" || c.name == "can":
		if len(c.Args) == 0 || c.ExpandFinal || c.name == "can" && len(c.Args) > 1 {
			return errors.New("can takes one expression, and try one or more")
		}
		return nil
	case !found:
		suggestion := diag.DidYouMean(c.name, FunctionNames())
		return diag.Diagnostic{Message: "there is no function " + c.name, Suggestion: suggestion}
	case c.ExpandFinal:
		return nil
	}
	return c.checkCount(f, len(c.Args))
}

func (c *call) checkCount(f function.Function, given int) error {
	switch want := len(f.Params()); {
	case f.VarParam() == nil && given != want:
		return fmt.Errorf("%s takes %d argument(s), not %d", c.Name, want, given)
	case given < want:
		return fmt.Errorf("%s takes at least %d argument(s), not %d", c.Name, want, given)
	}
	return nil
}

// FunctionNames returns the built-in functions, sorted.
func FunctionNames() []string {
	names := append(slices.Collect(maps.Keys(builtIn)), "can", "try")
	slices.Sort(names)
	return names
}

func (c *call) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if c.name == "try" || c.name == "can" {
		return c.tryOrCan(ctx)
	}
	args, known, diags := c.arguments(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	run := evaluationOf(ctx)
	run.at = c.NameRange
	if known && run.module != nil {
		return c.invokeInModule(run, args)
	}
	var marks []cty.ValueMarks
	if !readsMarks[c.name] {
		marks = unmarkAll(args)
	}
	result := cty.DynamicVal
	if known {
		result, diags = c.invoke(run, builtIn[c.name], args)
	}
	return result.WithMarks(marks...), diags
}

// unmarkAll takes all marks off the values, and returns them.
func unmarkAll(values []cty.Value) []cty.ValueMarks {
	marks := make([]cty.ValueMarks, len(values))
	for i := range values {
		if values[i].ContainsMarked() {
			values[i], marks[i] = values[i].UnmarkDeep()
		}
	}
	return marks
}

// arguments evaluates the arguments. They are not known if the last is to be expanded and its length is unknown.
func (c *call) arguments(ctx *hcl.EvalContext) (args []cty.Value, known bool, diags hcl.Diagnostics) {
	for _, arg := range c.Args {
		v, diags := arg.Value(ctx)
		if diags.HasErrors() {
			return nil, false, diags
		}
		args = append(args, v)
	}
	if !c.ExpandFinal {
		return args, true, nil
	}
	last, marks := args[len(args)-1].Unmark()
	switch {
	case !last.IsKnown():
		return args, false, nil
	case last.IsNull() || !isSequence(last.Type()):
		return nil, false, failure(c.Args[len(args)-1].Range(), "Only a list, a set or a tuple can be expanded", "")
	}
	args = args[:len(args)-1]
	for _, item := range last.Elements() {
		args = append(args, item.WithMarks(marks))
	}
	if len(marks) > 0 && last.LengthInt() == 0 && len(args) > 0 {
		args[0] = args[0].WithMarks(marks)
	}
	return args, true, nil
}

func (c *call) invoke(run *evaluation, f function.Function, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	run.pay(callSteps)
	var err error
	if c.provider != nil {
		if run.scope.Function == nil {
			return cty.DynamicVal, nil
		}
		run.pay(providerSteps)
		f, err = run.scope.Function(*c.provider)
	}
	if err == nil {
		err = c.checkCount(f, len(args))
	}
	if err != nil {
		return cty.DynamicVal, failure(c.NameRange, err.Error(), "")
	}
	if err := fit(f, args); err != nil {
		return cty.DynamicVal, c.failed(err)
	}
	if forecast := costEstimates[c.name]; forecast != nil {
		forecast(run, args)
	}
	var result cty.Value
	switch c.name {
	case "templatestring":
		result, err = run.render(args[0], args[1])
	case "templatefile":
		result, err = run.renderFile(args[0], args[1])
	default:
		result, err = f.Call(args)
		run.pay(0) // cty turns the panic of a limit into an error, which try() could swallow
	}
	if err != nil {
		return cty.DynamicVal, c.failed(err)
	}
	return result, nil
}

// fit converts the arguments to the types of their parameters.
func fit(f function.Function, args []cty.Value) (err error) {
	params := f.Params()
	for i := range args {
		param := f.VarParam()
		if i < len(params) {
			param = &params[i]
		}
		if param.Type == cty.Number {
			checkNumber(args[i])
		}
		if args[i], err = convert.Convert(args[i], param.Type); err != nil {
			return function.NewArgError(i, err)
		}
	}
	return nil
}

func (c *call) failed(err error) hcl.Diagnostics {
	if _, ok := errors.AsType[function.PanicError](err); ok {
		return failure(c.NameRange, c.Name+" has no result for these arguments", "")
	}
	if bad, ok := errors.AsType[function.ArgError](err); ok && len(c.Args) > 0 {
		at := c.Args[min(bad.Index, len(c.Args)-1)].Range()
		return failure(at, fmt.Sprintf("%s cannot take argument %d", c.Name, bad.Index+1), err.Error())
	}
	return failure(c.NameRange, c.Name+" failed", err.Error())
}
