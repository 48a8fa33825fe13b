package modules

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// resolveVariables gives the variables their values, and notes in the record whom they were taken from.
func (r *run) resolveVariables() error {
	if err := managed.RefusedAnnotation(r.source.Object); err != nil {
		return problem.New(managed.ReasonInvalidSpec, "%v", err)
	}
	o := r.own.Observation
	o.Config, r.applied = &inputs.Config{DependsOn: o.Record.ConfigReads}, r.list.Module
	if err := r.setVariables(func() error { return o.ResolveInputs(r.ctx) }); err != nil || r.write == nil {
		return err
	}
	return r.write.SavePasswords(r.ctx)
}

// variablesAhead returns the values that the variables of a plan are to have once some referents have changed.
func (p *pass) variablesAhead(changes []observe.ReferentChange) (map[string]cty.Value, error) {
	o, back := p.own.Observation, func() {}
	present, inherited := p.variables, o.Record.Inherited
	defer func() {
		back()
		p.variables, o.Record = present, record.SetInherited(o.Record, inherited)
	}()
	err := p.setVariables(func() (err error) {
		_, back, err = o.LookAhead(p.ctx, changes)
		return err
	})
	return p.variablesUnder(p.tree), err
}

// setVariables takes them from the inputs that resolve leaves in the observation.
func (r *run) setVariables(resolve func() error) (err error) {
	// The object's own screen is for its state, which holds outputs.
	o, schema := r.own.Observation, r.Kind.SpecSchema()
	forOutputs, forVariables := o.Screen, redact.NewScreen(schema.Block.SensitivePaths, r.list.SecretVariables)
	var spec cty.Value
	o.Screen = forVariables
	if err = resolve(); err == nil {
		spec = r.withEarlierValues()
		forVariables.Learn(spec)
	}
	o.Screen, r.list.SecretVariables = forOutputs, forVariables.Hidden
	o.Screen.Secrets.Merge(&forVariables.Secrets)
	if err != nil {
		return err
	}
	origin := kind.Origin{Namespace: r.list.Namespace, Name: r.list.Name}
	if r.variables, err = r.Kind.Variables(spec, r.source.Object.Spec.NullVariables, origin); err != nil {
		return o.Because(managed.ReasonInvalidSpec, err)
	}
	r.markSecrets()
	r.learnAppliedSecrets()
	secrets := &redact.Set{}
	secrets.Merge(&o.Screen.Secrets)
	r.secrets.Store(secrets)
	return nil
}

// markSecrets marks the variables that hold a secret in a way that the module cannot undo.
func (r *run) markSecrets() {
	tree, _ := r.Kind.Module.Current().Load()
	for name, v := range r.variables {
		declared := tree.Root.Variables[name]
		given := leadsInto(r.list.SecretVariables, name)
		if v.IsNull() || !given && !v.IsMarked() {
			continue
		}
		plain, _ := v.Unmark()
		if declared.Sensitive || !given {
			r.own.Screen.Secrets.AddValue(plain)
		} else if !r.Kind.SpecSchema().Block.Attribute(name).Sensitive {
			// The module's author did not count on a sensitive value, which for_each would refuse.
			v = plain
		}
		r.variables[name] = v.Mark(expression.Private)
	}
}

// leadsInto reports whether any of the paths is that of the variable, or of a part of it.
func leadsInto(paths []string, variable string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+".", variable+".") })
}

// withEarlierValues returns the spec with what initProvider and ignoreChanges keep as it was.
func (r *run) withEarlierValues() cty.Value {
	o, schema := r.own.Observation, r.Kind.SpecSchema()
	if !o.Record.KnowsInitialPaths() {
		initial := lifecycle.InitialPaths(schema, o.Inputs.Config, o.Inputs.Initial)
		o.Record = record.SetInherited(o.Record, record.Inherited{InitialPaths: initial})
		return o.Inputs.Initial
	}
	followed := o.Record.InitialPaths.Union(o.Inputs.InitialPaths)
	if len(followed) == 0 && !o.IgnoreChanges.Any() {
		return o.Inputs.Config
	}
	earlier := AppliedSpec(r.Kind, r.list.Variables)
	spec, remaining := lifecycle.Follow(schema, o.Inputs.Config, earlier, followed)
	o.Record = record.SetInherited(o.Record, record.Inherited{InitialPaths: remaining})
	return o.IgnoreChanges.Config(schema, spec, earlier)
}

// AppliedSpec decodes the variables that a record keeps.
func AppliedSpec(k *kind.Kind, variables map[string]json.RawMessage) cty.Value {
	block := k.SpecSchema().Block
	values := block.Empty().AsValueMap()
	for name, stored := range variables {
		v, err := ctyjson.Unmarshal(stored, cty.DynamicPseudoType)
		// A new revision may have dropped the variable, or have given it a type that has no place for the value.
		if a := block.Attribute(name); err == nil && a != nil {
			if v, err = convert.Convert(v, a.Type); err == nil {
				values[name] = v
			}
		}
	}
	return cty.ObjectVal(values)
}

// storedVariables returns the values under a revision as the record keeps them, and the names of the secret ones.
func storedVariables(tree *module.Tree, values map[string]cty.Value) (stored map[string]json.RawMessage, marked []string) {
	stored = map[string]json.RawMessage{}
	for name, v := range values {
		if declared := tree.Root.Variables[name]; declared != nil && !declared.Ephemeral {
			plain, marks := v.UnmarkDeep()
			stored[name], _ = ctyjson.Marshal(plain, cty.DynamicPseudoType) // a value that is applied is known
			if len(marks) > 0 {
				marked = append(marked, name)
			}
		}
	}
	slices.Sort(marked)
	return stored, marked
}

// inputsDigest is that of all that a person's consent to a plan rests on. If that leaves some variables open, the
// spec's generation keeps an edit from passing for a value that has become known.
func (p *pass) inputsDigest(revision string, open []string) string {
	parts := []string{revision}
	if len(open) > 0 {
		parts = append(parts, fmt.Sprint(p.own.Generation, open))
	}
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if declared := p.tree.Root.Variables[name]; declared != nil && !declared.Ephemeral && !slices.Contains(open, name) {
			v, _ := p.values[name].UnmarkDeep()
			parts = append(parts, name, encode(v))
		}
	}
	return record.Hash(parts...)
}

// unknownVariables returns, sorted, those whose values are not wholly known.
func (p *pass) unknownVariables() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.values)), func(name string) bool { return p.values[name].IsWhollyKnown() })
}

// encode gives a value without marks a text for a digest.
func encode(v cty.Value) string {
	if v.IsNull() {
		return ""
	}
	encoded, _ := msgpack.Marshal(v, v.Type()) // any value without marks can be encoded
	return fmt.Sprintf("%d %s", len(encoded), encoded)
}
