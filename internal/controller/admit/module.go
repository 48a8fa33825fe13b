package admit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/tenancy"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// NewModuleValidator takes the module's resolver, and those of its providers by source.
func NewModuleValidator(c *cluster.Cluster, resolver *inputs.Resolver, providers map[string]*inputs.Resolver) *Validator {
	return &Validator{cluster: c, resolver: resolver, providers: providers}
}

// checkModule is all of the admission of a module's object. It starts no provider.
func (v *Validator) checkModule(ctx context.Context, c *check, old *managed.Object) {
	tree, _ := c.kind.Module.Current().Load() // the kind was made from it
	c.checkAnnotations(old)
	values := v.checkReferences(ctx, c, old)
	v.checkConfigRefs(ctx, c, tree, old)
	sameNulls := old != nil && slices.Equal(c.object.Spec.NullVariables, old.Spec.NullVariables)
	if len(c.faults) > 0 || !needsCheck(c.object, old) && (sameNulls || !c.object.Spec.Configures()) {
		return
	}
	spec, err := decode(c.kind, c.object, values)
	if err != nil {
		c.noteError(err)
		return
	}
	c.warnOfNullAttributes(spec)
	origin := kind.Origin{Namespace: c.object.Namespace, Name: c.object.Name}
	variables, err := c.kind.Variables(spec, c.object.Spec.NullVariables, origin)
	if err != nil {
		c.noteError(err)
		return
	}
	earlier := c.faultsOfOneBehind(tree, old, values)
	for _, fault := range evaluate.Validate(tree, variables) {
		same := func(e evaluate.VariableError) bool { return e.Variable == fault.Variable && e.Pos == fault.Pos }
		if slices.ContainsFunc(earlier, same) {
			c.warnf("the object cannot move on to the module's new revision: %s: %s", fault.Variable, fault.Message)
		} else {
			c.noteVariable(fault, old)
		}
	}
}

// faultsOfOneBehind returns what the current revision finds wrong with an object that is under an old one. That must
// not hold up other edits.
func (c *check) faultsOfOneBehind(tree *module.Tree, old *managed.Object, values []codec.Value) []evaluate.VariableError {
	if old == nil || old.Status.Revision == "" || old.Status.Revision == c.kind.Module.Current().ID {
		return nil
	}
	spec, err := decode(c.kind, old, values)
	if err != nil {
		return nil
	}
	variables, err := c.kind.Variables(spec, old.Spec.NullVariables, kind.Origin{Namespace: old.Namespace, Name: old.Name})
	if err != nil {
		return nil
	}
	return evaluate.Validate(tree, variables)
}

// checkAnnotations refuses those that would give an editor a resource that is not theirs. The controller ignores
// or refuses them too. One that was there before does not hold up another edit.
func (c *check) checkAnnotations(old *managed.Object) {
	added := func(name string) bool {
		return c.object.Annotations[name] != "" && (old == nil || old.Annotations[name] != c.object.Annotations[name])
	}
	for _, name := range managed.AdoptingAnnotations {
		if added(name) {
			c.fault("metadata.annotations["+name+"]",
				"a module's object cannot name a resource; an approver can, with `graft resolve --address ADDRESS --adopt`")
		}
	}
	if answer := c.object.Annotations[managed.AnnotationResolve]; added(managed.AnnotationResolve) &&
		managed.Resolution(answer).NeedsApprover() {
		c.fault("metadata.annotations["+managed.AnnotationResolve+"]",
			"on a module's object, only an approver can give this answer, with `graft resolve --"+answer+"`")
	}
}

// noteVariable refuses a value of the object's. A fault in one that graft.yaml gives counts only for a new object:
// any other may have had another name at its first create.
func (c *check) noteVariable(fault evaluate.VariableError, old *managed.Object) {
	message := fmt.Sprintf("%s (%s)", fault.Message, fault.Pos)
	switch {
	case c.kind.Reconcile.Tree().Field(fault.Variable) != nil:
		c.fault(c.path(slices.Concat(cty.GetAttrPath(fault.Variable), fault.Path)), message)
	case old == nil && c.object.Annotations[managed.AnnotationToken] == "":
		c.fault("metadata.name", "the operator sets the variable "+fault.Variable+", which is not valid for this object: "+message)
	default:
		c.warnf("the variable %s, which the operator sets, may not be valid for this object: %s", fault.Variable, message)
	}
}

// warnOfNullAttributes cannot refuse: Terraform takes a null for such an attribute, and a spec cannot tell that
// from an absent one.
func (c *check) warnOfNullAttributes(spec cty.Value) {
	const maxWarnings = 10
	tree := c.kind.Reconcile.Tree()
	for path, value := range cty.DeepValues(spec) {
		if len(path) < 2 || !value.IsNull() || len(c.warnings) >= maxWarnings {
			continue
		}
		step, isAttribute := path[len(path)-1].(cty.GetAttrStep)
		if fields := tree.FieldsOn(path); isAttribute && len(fields) > 1 {
			if f := fields[len(fields)-1]; f.Required && f.TerraformName == step.Name {
				c.warnf("%s is not optional in the module, and will be null", c.path(path))
			}
		}
	}
}

// checkConfigRefs is checkNamespace for each of a module's providers.
func (v *Validator) checkConfigRefs(ctx context.Context, c *check, tree *module.Tree, old *managed.Object) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	refs, report := c.object.Spec.ProviderConfigRefs, c.fault
	if old == nil && c.object.Annotations[managed.AnnotationToken] != "" ||
		old != nil && maps.Equal(refs, old.Spec.ProviderConfigRefs) {
		report = func(path, message string) { c.warnf("%s: %s", path, message) }
	}
	for _, err := range []error{modules.CheckConfigScopes(tree, c.object, v.providers), modules.CheckConfigNames(tree, c.object)} {
		if d, found := errors.AsType[diag.Diagnostic](err); found {
			report(d.Path, diag.Diagnostic{Message: d.Message, Suggestion: d.Suggestion}.Error())
			return
		}
	}
	for _, p := range tree.Providers {
		if len(p.Types) == 0 {
			continue
		}
		resolver := v.providers[p.Source].ForModule(c.kind.Module.Name())
		ref, _ := modules.ConfigRef(resolver, c.object, p.String()) // its faults have ended the check
		if refusal, refused := errors.AsType[*tenancy.Refusal](resolver.Permit(ctx, ref, c.object.Namespace)); refused {
			report("spec.providerConfigRefs."+p.String(), refusal.Error())
		}
	}
}
