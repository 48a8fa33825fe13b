package expression

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/diag"
)

// Mark is a cty mark that whatever is made from a value inherits.
type Mark string

// The marks. Outside a module, a value that is Ephemeral is to be marked Sensitive too.
const (
	Sensitive Mark = "sensitive"
	Ephemeral Mark = "ephemeral"
	// Private marks a secret that was given to a module. Unlike Sensitive, it stays on through nonsensitive().
	Private Mark = "private"
)

// Scope is what expressions are evaluated in. Those of one scope share one cost limit.
// It is not safe for concurrent use.
type Scope struct {
	// Values holds the value of each reference, which may be unknown or marked. One that is missing is unknown.
	Values map[Name]cty.Value
	// Function finds a provider's function. If it is nil, their results are unknown.
	Function func(ProviderCall) (function.Function, error)

	steps int
}

// Parse is Parse at the scope's expense, so that many long expressions, or many names to look up, are refused like
// one that runs for long.
func (s *Scope) Parse(source string) (*Expression, error) {
	if s.steps += min(len(source), MaxLength) / sourceBytesPerStep; s.steps > MaxSteps {
		return nil, Pos{1, 1}.Errorf("%s", errSteps)
	}
	e, err := Parse(source)
	if err != nil {
		return nil, err
	}
	names := map[Name]bool{}
	for _, ref := range e.References {
		if names[ref.Name] = true; s.steps+len(names)*nameSteps > MaxSteps {
			s.steps = MaxSteps + 1
			return nil, ref.Pos.Errorf("%s", errSteps)
		}
	}
	s.steps += len(names) * nameSteps
	return e, nil
}

// Spent says whether the cost limit has been passed, so that every further expression would fail too.
func (s *Scope) Spent() bool { return s.steps > MaxSteps }

// evaluation is the state of one call of Evaluate.
type evaluation struct {
	scope *Scope
	// limit is the number of the scope's steps at which the evaluation ends.
	limit int
	// module is nil outside a module.
	module *Frame
	// secrets counts the marked values that have been seen.
	secrets int
	// templates is how many calls of templatestring are under way.
	templates int
	// uuids is how many calls of uuid have been made.
	uuids int
	// at is the node that was last entered or left.
	at hcl.Range
}

// evaluationName is the variable that holds the evaluation, so that a syntax tree holds no state and can be shared.
// No expression can spell it.
const evaluationName = ""

var evaluationType = cty.Capsule("evaluation", reflect.TypeFor[evaluation]())

// context returns the outermost context of an evaluation.
func (r *evaluation) context(variables map[string]cty.Value) *hcl.EvalContext {
	root := &hcl.EvalContext{Variables: map[string]cty.Value{evaluationName: cty.CapsuleVal(evaluationType, r)}}
	ctx := root.NewChild()
	ctx.Variables = variables
	return ctx
}

func evaluationOf(ctx *hcl.EvalContext) *evaluation {
	for ctx.Parent() != nil {
		ctx = ctx.Parent()
	}
	return ctx.Variables[evaluationName].EncapsulatedValue().(*evaluation)
}

// catch is deferred. A limit unwinds by a panic, which neither try() nor a branch not taken can swallow.
func (r *evaluation) catch(value *cty.Value, err *error) {
	switch caught := recover().(type) {
	case nil:
	case limitExceeded:
		*value, *err = cty.NilVal, posOf(r.at).Errorf("%s", caught)
	default:
		// HCL and cty panic on some values that they have no answer for, and may quote them.
		*value, *err = cty.NilVal, posOf(r.at).Errorf("these values cannot be combined")
	}
}

// Evaluate returns the expression's value, with the marks of what it was made from. The error is a *Fault.
func (e *Expression) Evaluate(scope *Scope) (value cty.Value, err error) {
	var names namespace
	for _, ref := range e.References {
		value, ok := scope.Values[ref.Name]
		if !ok {
			value = cty.DynamicVal
		}
		if err := checkAttribute(ref, value.Type()); err != nil {
			return cty.NilVal, err
		}
		names.put(ref.steps(), value)
	}
	run := &evaluation{scope: scope, limit: MaxSteps, at: e.root.Range()}
	defer run.catch(&value, &err)
	value, diags := e.root.Value(run.context(names.variables()))
	if diags.HasErrors() {
		return cty.NilVal, faultOf(diags[0], run.secrets == 0)
	}
	checkResult(value)
	if !value.IsWhollyKnown() && e.knowsAll(scope) {
		return cty.NilVal, Pos{1, 1}.Errorf("a function has no result for a null without a type; write tostring(null)")
	}
	return value, nil
}

// knowsAll says whether nothing in the scope is left for later.
func (e *Expression) knowsAll(scope *Scope) bool {
	return len(e.Calls) == 0 && !slices.ContainsFunc(e.References, func(ref Reference) bool {
		value, ok := scope.Values[ref.Name]
		return !ok || !value.IsWhollyKnown()
	})
}

// checkAttribute finds a misspelt attribute of a resource even in a branch that is not taken.
func checkAttribute(ref Reference, t cty.Type) error {
	if ref.Key == "" || !t.IsObjectType() || t.HasAttribute(ref.Key) {
		return nil
	}
	return ref.Pos.Errorf("%v", diag.Diagnostic{
		Message:    ref.String() + " has no attribute " + ref.Key,
		Suggestion: diag.DidYouMean(ref.Key, slices.Sorted(maps.Keys(t.AttributeTypes()))),
	})
}

// Unmark returns a value without its marks, and the parts of it that were Sensitive.
func Unmark(v cty.Value) (plain cty.Value, secrets []cty.Value) {
	if !v.ContainsMarked() {
		return v, nil
	}
	_ = cty.Walk(v, func(_ cty.Path, part cty.Value) (bool, error) {
		if part.IsMarked() {
			secret, _ := part.UnmarkDeep()
			secrets = append(secrets, secret)
		}
		return !part.IsMarked(), nil
	})
	plain, _ = v.UnmarkDeep()
	return plain, secrets
}
