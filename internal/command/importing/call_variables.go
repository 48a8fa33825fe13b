package importing

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/importing/trace"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// traceCall makes a spec of a call's arguments, and a state of its outputs.
func (im *importer) traceCall(tracer *trace.Tracer, it *item) error {
	arguments, declared := tracer.Arguments(it.address), it.call.tree().Root.Variables
	block := it.Kind.SpecSchema().Block
	values := block.Empty().AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		given, exposed := arguments[name].Value, block.Attribute(name)
		switch v := declared[name]; {
		case !given.IsWhollyKnown() && !v.Ephemeral:
			return fmt.Errorf("its argument %s is known only after an apply", name)
		case exposed == nil:
		case given.IsNull() && v.Nullable && (v.Required() || !v.Default.IsNull()):
			it.call.nulls = append(it.call.nulls, it.Kind.Reconcile.Tree().Field(name).Name)
		case !given.IsNull():
			var err error
			if values[name], err = asField(given, v, exposed.Type); err != nil {
				return fmt.Errorf("its argument %s does not fit the field of %s", name, it.Kind.Kind)
			}
		}
	}
	marked := cty.ObjectVal(values)
	spec, marks := marked.UnmarkDeepWithPaths()
	it.learnSecrets(spec, marks)
	it.trial.Config, it.state.Value = spec, tracer.Outputs(it.address)
	im.setTerm(it, trace.Object(arguments, marked))
	return im.checkVariables(it, arguments)
}

// asField leaves out the defaults of optional attributes, which the module gives.
func asField(given cty.Value, v *module.Variable, field cty.Type) (cty.Value, error) {
	typed, err := convert.Convert(given, v.Type)
	if err != nil {
		if typed, err = v.Convert(given); err != nil {
			return typed, err
		}
	}
	return convert.Convert(typed, field)
}

// checkVariables refuses a call whose object would give the module other values, as graft.yaml sets or hides them.
func (im *importer) checkVariables(it *item, arguments map[string]*trace.Term) error {
	origin, declared := kind.Origin{Namespace: im.ObjectNamespace, Name: it.name}, it.call.tree().Root.Variables
	fromObject, err := it.Kind.Variables(it.trial.Config, it.call.nulls, origin)
	if err != nil {
		return err
	}
	it.call.variables = fromObject
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		given := cty.NilVal
		if arguments[name] != nil {
			given = arguments[name].Value
		}
		want, _ := declared[name].Convert(given) // the evaluation has done so
		got, err := declared[name].Convert(fromObject[name])
		if err == nil {
			want, _ = want.UnmarkDeep()
			got, _ = got.UnmarkDeep()
		}
		if err != nil || !trace.Equivalent(got, want) {
			return fmt.Errorf("the kind %s would give the variable %s another value; expose it in graft.yaml, serve the module "+
				"as a second kind that does, or import without that --config to get an object for each resource", it.Kind.Kind, name)
		}
	}
	return nil
}
