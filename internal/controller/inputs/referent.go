package inputs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// reference is the use of another object, whether the spec writes it as a Ref or Selector field, as an item of
// valuesFrom or dependsOn, or in an expression.
type reference struct {
	// path is that of the field in the spec.
	path string
	// namespace is as the spec gives it, and so mostly empty.
	terraformName, namespace, name string
	// optional lets the object be absent. selected is set if a selector chose it.
	optional, selected bool
}

// resolved is the object that a reference is to. It has a resource.
type resolved struct {
	Referent
	// providerKind is zero for a type that another process serves.
	providerKind providerKind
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

// resolve returns the object that a reference is to, and notes the dependency. If there is none with a resource, it
// returns what stands for the object's values: a null if they are optional, and else an unknown, with the reason noted.
func (r *reader) resolve(ref reference) (*resolved, cty.Value) {
	namespace, allowed := r.namespaceOf(ref.path, ref.namespace)
	if !allowed {
		return nil, cty.DynamicVal
	}
	key := types.NamespacedName{Namespace: namespace, Name: r.presentName(ref.terraformName, namespace, ref.name)}
	if key.Name != ref.name && r.isNew {
		// It may be meant for another object of the former name, which is yet to come.
		return nil, r.missing.add(ref.path, "%s %s has been renamed to %s; refer to it by that name",
			ref.terraformName, ref.name, key.Name)
	}
	var k providerKind
	switch kinds := r.resolver.kindsOf(ref.terraformName, namespace != ""); {
	case len(kinds) > 1:
		return nil, r.missing.add(ref.path, "both %s and %s serve %s; exclude it from one",
			kinds[0].owner.API.Name, kinds[1].owner.API.Name, ref.terraformName)
	case len(kinds) == 1:
		k = kinds[0]
	case tfschema.ModeOf(ref.terraformName) == tfschema.Ephemeral:
		return nil, r.missing.add(ref.path, "%s is not among the types that graft serves here, "+
			"and ephemeral resources work only within one process", ref.terraformName)
	}
	switch all, err := r.readReferents(k.Kind, ref.terraformName, key); {
	case err != nil:
		return nil, r.fail(err)
	case len(all) > 1:
		return nil, r.missing.add(ref.path, "%s is in two API groups, %s and %s; rename one of the objects",
			describe(k.Kind, ref, key), all[0].Ref.Group, all[1].Ref.Group)
	case k.Kind != nil && ObjectRef(k.Kind, key) == r.self:
		r.missing.Awaited = append(r.missing.Awaited, r.self)
		return nil, r.missing.add(ref.path, "%s cannot take a value from itself", r.self)
	case len(all) == 0 && ref.optional && r.inUse && k.Kind != nil && r.hasRecord(ref.terraformName, key):
		return nil, r.missing.add(ref.path, "%s does not exist, but its record does; restore the object, "+
			"or delete the record, which `graft records list --orphans` shows", describe(k.Kind, ref, key))
	case len(all) == 1 && !all[0].State.IsNull():
		r.see(all[0].Ref, all[0].Version)
		if err := r.asPlanned(k.Kind, &all[0]); err != nil {
			return nil, r.fail(err)
		}
		r.dependsOn, r.pending = append(r.dependsOn, all[0].Ref), r.pending || all[0].Pending
		return &resolved{all[0], k}, cty.NilVal
	case ref.optional && (len(all) == 0 || !all[0].Interrupted || !r.inUse):
		return nil, cty.NullVal(cty.DynamicPseudoType)
	case len(all) == 1:
		r.missing.Awaited = append(r.missing.Awaited, all[0].Ref)
		why := "which has no resource yet"
		if all[0].RecordMissing {
			why = "whose record is missing; its resource may still exist, and its status says what to do"
		}
		return nil, r.missing.add(ref.path, "waiting for %s, %s [%s]", all[0].Ref, why, ref.terraformName)
	default:
		return nil, r.missing.add(ref.path, "%s", r.explainAbsence(k.Kind, ref, key))
	}
}

// readReferents tracks and reads an object. k is nil for a type that this process does not serve, whose objects are
// known by their records. Only such a type can be in several API groups.
func (r *reader) readReferents(k *kind.Kind, terraformName string, key types.NamespacedName) ([]Referent, error) {
	if k == nil {
		r.track(tracked.Address{TerraformName: terraformName, Namespace: key.Namespace, Name: key.Name})
		return r.resolver.Source.Recorded(r.ctx, terraformName, key)
	}
	id := ObjectRef(k, key)
	r.track(tracked.Object(id))
	referent, err := r.resolver.Source.Referent(r.ctx, k, key)
	if referent == nil {
		return nil, err
	}
	all := []Referent{*referent}
	all[0].Ref = id
	return all, err
}

// hasRecord is true of an object that a restore has yet to bring back.
func (r *reader) hasRecord(terraformName string, key types.NamespacedName) bool {
	recorded, err := r.readReferents(nil, terraformName, key)
	if err != nil {
		r.fail(err)
	}
	return len(recorded) > 0
}

// describe names a referent for a message: by its kind or, if k is nil, by its Terraform type.
func describe(k *kind.Kind, ref reference, key types.NamespacedName) string {
	if k == nil {
		return ref.terraformName + " " + strings.TrimPrefix(key.String(), "/")
	}
	return ObjectRef(k, key).String()
}

func (r *reader) explainAbsence(k *kind.Kind, ref reference, key types.NamespacedName) string {
	name, servedHere, advice := describe(k, ref, key), k != nil, ""
	if r.forConfig && key.Namespace == "" {
		advice = "; for an object in a namespace, set namespace"
	}
	switch {
	case servedHere && ref.selected:
		return name + ", which the selector chose, does not exist; " +
			"edit the selector, or set its policy.resolve to Always"
	case servedHere:
		return name + " does not exist [" + k.TerraformName + "]" + advice
	case len(r.missing.Problems) < maxForeign:
		names := r.resolver.typeNames()
		if hint := diag.DidYouMean(ref.terraformName, names); hint != "" && !slices.Contains(names, ref.terraformName) {
			advice += "; " + hint
		}
	}
	return "waiting for a record of " + name + ": the type is not among the types that graft serves here, " +
		"so a graft with the same --namespace must serve it" + advice
}

// screen knows which of the resource's values are secrets.
func (f *resolved) screen() *redact.Screen {
	paths := func(cty.Value) []cty.Path { return nil }
	if f.providerKind.Kind != nil {
		paths = f.providerKind.SensitivePaths
	}
	screen := redact.NewScreen(paths, f.Hidden)
	screen.Learn(f.State)
	return screen
}

func (f *resolved) parsePath(path string) (cty.Path, error) {
	if f.providerKind.Kind != nil {
		return f.providerKind.Tree().ParsePath(path)
	}
	return fieldtree.FromType(f.State.Type()).ParsePath(path)
}

// attribute returns a value of another object's resource; null if that is optional and missing.
func (r *reader) attribute(ref reference, attribute string) cty.Value {
	f, fallback := r.resolve(ref)
	if f == nil {
		return fallback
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
		return r.missing.add(ref.path, "attribute of %s: %v", f.Ref.Kind, err)
	}
	ephemeral := tfschema.ModeOf(ref.terraformName) == tfschema.Ephemeral
	if ephemeral {
		f.State = r.ephemeral(ref.path, f)
	}
	value := ctypath.ValueAt(f.State, at)
	if value.IsNull() && !ref.optional {
		return r.missing.add(ref.path, "%s has no value for %s", f.Ref, name)
	}
	if !value.IsNull() && (ephemeral || f.screen().Touches(at)) {
		r.addSecret(value)
	}
	return value
}

func hasAttribute(v cty.Value, name string) bool {
	return v.Type().IsObjectType() && v.Type().HasAttribute(name)
}

func (r *reader) addSecret(secret cty.Value) {
	r.secrets.AddValue(secret)
	r.secretValues = append(r.secretValues, secret)
}
