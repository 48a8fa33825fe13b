package inputs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// evaluator works out spec.valuesFrom, dependsOn and connectionSecret from what its reader finds.
type evaluator struct {
	*reader
	scope expression.Scope
	// secretFields are the fields that valuesFrom gives a secret as a whole.
	secretFields []cty.Path

	// A static evaluator reads nothing. It takes unknown values of the right types, and notes the foreign types.
	static  bool
	foreign []ForeignType
}

func (r *Resolver) newEvaluator(ctx context.Context, namespace string, track Track) *evaluator {
	e := &evaluator{reader: &reader{ctx: ctx, resolver: r, namespace: namespace, track: track}}
	e.read = map[types.NamespacedName]*corev1.Secret{}
	e.scope.Function = e.function
	return e
}

// location is where an expression stands.
type location struct {
	path string
	// namespace is the one that the spec names for it, if any.
	namespace string
	// self is the object's own resource, with its marks. It is cty.NilVal outside connectionSecret.
	self cty.Value
	// takesEphemeral is set where a value is never stored.
	takesEphemeral bool
}

const ephemeralRule = "an ephemeral value is never stored, so it can go only to a write-only field, " +
	"a provider configuration or another ephemeral resource"

// evaluate returns the value of an expression, with its marks.
func (r *evaluator) evaluate(at location, source string) cty.Value {
	if r.scope.Spent() {
		return cty.DynamicVal // the expression that passed the limit has said so
	}
	e, err := r.scope.Parse(source)
	if err == nil {
		err = r.checkNames(at, e)
	}
	if err != nil {
		return r.fault(at.path, err)
	}
	problems := len(r.missing.Problems)
	r.scope.Values = map[expression.Name]cty.Value{}
	for _, objectUse := range usesOf(e) {
		r.scope.Values[objectUse.name] = r.valueOf(at, objectUse)
	}
	if len(r.missing.Problems) > problems || r.failure != nil {
		return cty.DynamicVal
	}
	value, err := e.Evaluate(&r.scope)
	if err != nil {
		return r.fault(at.path, err)
	}
	r.ephemerals.noteExpression(e, r.scope.Values)
	return value
}

func (r *evaluator) checkNames(at location, e *expression.Expression) error {
	for _, ref := range e.References {
		switch {
		case ref.Type == expression.Self && at.self == cty.NilVal:
			return ref.Pos.Errorf("self stands only in connectionSecret")
		case ref.IsEphemeral() && !at.takesEphemeral:
			return ref.Pos.Errorf(ephemeralRule)
		}
	}
	for _, call := range e.Calls {
		if _, _, err := r.resolver.signature(call); err != nil {
			return call.Pos.Errorf("%v", err)
		}
	}
	return nil
}

// objectUse is all that one expression takes from one object.
type objectUse struct {
	name expression.Name
	pos  expression.Pos
	// keys are the attributes or keys that it names. One that is "" stands for any.
	keys []string
}

func (u objectUse) takes(key string) bool {
	return slices.Contains(u.keys, key) || slices.Contains(u.keys, "")
}

func usesOf(e *expression.Expression) (uses []objectUse) {
	index := map[expression.Name]int{}
	for _, ref := range e.References {
		if _, ok := index[ref.Name]; !ok {
			index[ref.Name], uses = len(uses), append(uses, objectUse{name: ref.Name, pos: ref.Pos})
		}
		if u := &uses[index[ref.Name]]; !slices.Contains(u.keys, ref.Key) {
			u.keys = append(u.keys, ref.Key)
		}
	}
	return uses
}

func (r *evaluator) valueOf(at location, u objectUse) cty.Value {
	switch {
	case u.name.Type == expression.Self:
		return at.self
	case r.static:
		return r.unknownOfType(at, u.name, u.pos)
	case u.name.Type == expression.ConfigMap:
		return r.named(at.path, r.configMapContent(at.path, at.namespace, u.name.Name), u)
	case u.name.Type == expression.Secret:
		entries := r.named(at.path, r.secretContent(at.path, at.namespace, u.name.Name), u)
		r.secrets.AddValue(entries)
		return markWhere(entries, func(path cty.Path) bool { return len(path) == 1 || !entries.IsKnown() })
	}
	ref := reference{path: at.path, terraformName: u.name.Type, namespace: at.namespace, name: u.name.Name}
	f, fallback := r.resolve(ref)
	switch {
	case f == nil:
		return fallback
	case u.name.IsEphemeral():
		return r.ephemeral(at.path, f).WithMarks(cty.NewValueMarks(expression.Sensitive, expression.Ephemeral))
	}
	return r.marked(f.declaredState(), f.screen(), u)
}

// declaredState leaves out the nulls that stand for outputs which a module's object lacks. To read one is then an
// error, where a null would clear the reader's field.
func (f *resolved) declaredState() cty.Value {
	if f.Outputs.Declared == nil || !f.State.IsKnown() {
		return f.State
	}
	outputs := f.State.AsValueMap()
	maps.DeleteFunc(outputs, func(name string, v cty.Value) bool { return v.IsNull() && f.Outputs.Lacks(name) })
	return cty.ObjectVal(outputs)
}

// named returns those entries that an expression takes. One that is absent is left to try() or to an error.
func (r *evaluator) named(path string, c *content, u objectUse) cty.Value {
	if c == nil {
		return cty.UnknownVal(cty.Map(cty.String))
	}
	maps.DeleteFunc(c.entries, func(key string, _ cty.Value) bool { return !u.takes(key) })
	return r.entries(path, c)
}

// marked returns a resource's state with a mark on each secret that the expression may take.
func (r *evaluator) marked(state cty.Value, screen *redact.Screen, u objectUse) cty.Value {
	if !state.IsKnown() {
		return state
	}
	attributes := state.AsValueMap()
	for name, value := range attributes {
		at := cty.GetAttrPath(name)
		if !u.takes(name) || !screen.Touches(at) {
			continue
		}
		attributes[name] = markWhere(value, func(path cty.Path) bool { return screen.Covers(slices.Concat(at, path)) })
		_, secrets := expression.Unmark(attributes[name])
		for _, secret := range secrets {
			r.secrets.AddValue(secret)
		}
	}
	return cty.ObjectVal(attributes)
}

func markWhere(v cty.Value, secret func(cty.Path) bool) cty.Value {
	marked, _ := cty.Transform(v, func(path cty.Path, part cty.Value) (cty.Value, error) {
		if secret(path) {
			return part.Mark(expression.Sensitive), nil
		}
		return part, nil
	})
	return marked
}

// unmark takes note of the secrets in an expression's value, and returns it plain.
// The keys in them count too, unless they stand in the expression.
func (r *evaluator) unmark(v cty.Value, source string) cty.Value {
	plain, secrets := expression.Unmark(v)
	for _, secret := range secrets {
		r.addSecret(secret)
		for path := range cty.DeepValues(secret) {
			if len(path) == 0 {
				continue
			}
			if key, _, isIndex := ctypath.StepText(path[len(path)-1]); !isIndex && !strings.Contains(source, key) {
				r.secrets.Add(key)
			}
		}
	}
	return plain
}
