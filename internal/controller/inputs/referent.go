package inputs

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// target says which object a reference is to.
type target struct {
	terraformName string
	// key has no namespace for a cluster-scoped object.
	key types.NamespacedName
	// optional lets the object be absent, and kept lets it be so only for good, not for a moment.
	optional, kept bool
	selected       bool
}

// found is an object that has a resource.
type found struct {
	Referent
	// served is zero for a type that another process serves.
	served served
}

// namespaceOf returns the namespace in which to look for objects, and whether that is allowed.
func (r *reader) namespaceOf(path, named string) (string, bool) {
	switch own := r.namespace; {
	case r.forConfig && own == "":
		return named, true
	case own == "" || named == "" || named == own:
		return own, true
	case r.forConfig:
		r.missing.add(path, "a ProviderConfig reads only its own namespace, %s", own)
		return named, false
	case !r.resolver.Policy.CrossNamespace:
		r.missing.add(path, "namespace %s is not this object's, and graft does not run with --allow-cross-namespace-references", named)
		return named, false
	}
	return named, true
}

// find returns the object that a reference is to. Without one it returns what stands for the object's values:
// a null if they are optional, and else an unknown, with the reason noted.
func (r *reader) find(path string, t target) (*found, cty.Value) {
	kinds := r.resolver.kindsOf(t.terraformName, t.key.Namespace != "")
	if len(kinds) > 1 {
		return nil, r.missing.add(path, "both %s and %s serve %s; exclude it from one",
			kinds[0].by.API.Name, kinds[1].by.API.Name, t.terraformName)
	}
	if len(kinds) == 0 {
		return r.findRecorded(path, t)
	}
	k := kinds[0]
	ref := ObjectRef(k.Kind, t.key)
	r.track(ref)
	referent, err := r.resolver.Source.Referent(r.ctx, k.Kind, t.key)
	switch {
	case err != nil:
		return nil, r.fail(err)
	case referent != nil:
		f := &found{Referent: *referent, served: k}
		f.Ref = ref
		return r.ready(path, t, f)
	case t.optional:
		return nil, cty.NullVal(cty.DynamicPseudoType)
	case t.selected:
		return nil, r.missing.add(path, "%s, which the selector chose, does not exist; "+
			"edit the selector, or set its policy.resolve to Always", ref)
	}
	return nil, r.missing.add(path, "%s does not exist%s", ref, r.scopeAdvice(t))
}

// findRecorded is find for a type that this process does not serve.
func (r *reader) findRecorded(path string, t target) (*found, cty.Value) {
	ref := TypeRef(t.terraformName, t.key)
	if tfschema.ModeOf(t.terraformName) == tfschema.Ephemeral {
		return nil, r.missing.add(path, "%s is not among the types that graft serves here, "+
			"and ephemeral resources work only within one process", t.terraformName)
	}
	r.track(ref)
	referents, err := r.resolver.Source.Recorded(r.ctx, t.terraformName, t.key)
	switch {
	case err != nil:
		return nil, r.fail(err)
	case len(referents) > 1:
		return nil, r.missing.add(path, "%s is in two API groups, %s and %s; rename one of the objects",
			ref, referents[0].Ref.Group, referents[1].Ref.Group)
	case len(referents) == 1:
		return r.ready(path, t, &found{Referent: referents[0]})
	case t.optional:
		return nil, cty.NullVal(cty.DynamicPseudoType)
	}
	return nil, r.missing.add(path, "waiting for a record of %s: the type is not among the types that graft serves here, "+
		"so a graft with the same --namespace must serve it%s%s", ref, r.scopeAdvice(t), r.spellingAdvice(t))
}

func (r *reader) spellingAdvice(t target) string {
	if len(r.missing.Problems) >= maxForeign {
		return ""
	}
	names := r.resolver.typeNames()
	if suggestion := diag.DidYouMean(t.terraformName, names); suggestion != "" && !slices.Contains(names, t.terraformName) {
		return "; " + suggestion
	}
	return ""
}

func (r *reader) scopeAdvice(t target) string {
	if r.forConfig && t.key.Namespace == "" {
		return "; for an object in a namespace, set namespace"
	}
	return ""
}

func (r *reader) ready(path string, t target, f *found) (*found, cty.Value) {
	switch {
	case !f.State.IsNull():
		r.dependsOn, r.pending = append(r.dependsOn, f.Ref), r.pending || f.Pending
		return f, cty.NilVal
	case t.optional && (!f.Interrupted || !t.kept):
		return nil, cty.NullVal(cty.DynamicPseudoType)
	}
	r.missing.Awaited = append(r.missing.Awaited, f.Ref)
	return nil, r.missing.add(path, "waiting for %s, which has no resource yet", f.Ref)
}

// screen knows which of the resource's values are secrets.
func (f *found) screen() *redact.Screen {
	paths := func(cty.Value) []cty.Path { return nil }
	if f.served.Kind != nil {
		paths = f.served.SensitivePaths
	}
	screen := redact.NewScreen(paths, f.Hidden)
	screen.Learn(f.State)
	return screen
}

func (f *found) parsePath(path string) (cty.Path, error) {
	if f.served.Kind != nil {
		return f.served.Reconcile.ParsePath(path)
	}
	return fieldtree.FromType(f.State.Type()).ParsePath(path)
}

// attribute returns a value of another object's resource; null if that is optional and missing.
func (r *reader) attribute(path string, t target, attribute string) cty.Value {
	f, instead := r.find(path, t)
	if f == nil {
		return instead
	}
	name := cmp.Or(attribute, "id")
	if name == "id" && !hasAttribute(f.State, name) && f.ExternalName != "" {
		return cty.StringVal(f.ExternalName)
	}
	if name == "id" && !hasAttribute(f.State, name) && f.Pending {
		return cty.UnknownVal(cty.String)
	}
	at, err := f.parsePath(name)
	if err != nil {
		return r.missing.add(path, "attribute of %s: %v", f.Ref.Kind, err)
	}
	ephemeral := tfschema.ModeOf(t.terraformName) == tfschema.Ephemeral
	if ephemeral {
		f.State = r.ephemeral(path, f)
	}
	value := ctypath.ValueAt(f.State, at)
	if value.IsNull() && !t.optional {
		return r.missing.add(path, "%s has no value for %s", f.Ref, name)
	}
	if !value.IsNull() && (ephemeral || f.screen().Touches(at)) {
		r.borrow(value)
	}
	return value
}

func hasAttribute(v cty.Value, name string) bool {
	return v.Type().IsObjectType() && v.Type().HasAttribute(name)
}

func (r *reader) borrow(secret cty.Value) {
	r.secrets.AddValue(secret)
	r.borrowed = append(r.borrowed, secret)
}

// TypeRef names an object of another process for a Track, by its Terraform type.
func TypeRef(terraformName string, key types.NamespacedName) record.Ref {
	return record.Address{TerraformName: terraformName, Namespace: key.Namespace, Name: key.Name}.Input()
}
