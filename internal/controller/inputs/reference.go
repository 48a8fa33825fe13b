package inputs

import (
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// specReader serves the codec one object's Secrets and references.
type specReader struct {
	*evaluator
	Request

	chosen         map[string][]string
	droppedDeleted bool
	passwords      []Password
}

// Reference implements codec.Inputs.
func (r *specReader) Reference(path string, ref codec.Reference) (cty.Value, error) {
	names := ref.Names
	if ref.Selector != nil {
		var ok bool
		if names, ok = r.selected(path, ref); !ok {
			return cty.DynamicVal, nil
		}
	}
	var values []cty.Value
	for _, n := range names {
		value := r.attribute(reference{
			path: path, terraformName: ref.TerraformName, namespace: n.Namespace, name: n.Name,
			optional: n.Policy.Optional(), selected: ref.Selector != nil,
		}, ref.Attribute)
		if !value.IsNull() {
			values = append(values, value)
		}
	}
	switch {
	case len(values) == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case ref.Many:
		return cty.TupleVal(values), nil
	}
	return values[0], nil
}

// selected returns the objects that a reference's selector stands for, and whether that is known.
func (r *specReader) selected(path string, ref codec.Reference) (names []codec.Name, ok bool) {
	s := ref.Selector
	kinds := r.resolver.kindsOf(ref.TerraformName, r.Kind.Namespaced)
	if len(kinds) == 0 {
		r.missing.add(path, "%s is not among the types that graft serves here, and selectors work only within one process; "+
			"refer to the object by its name", ref.TerraformName)
		return nil, false
	}
	namespace, allowed := r.namespaceOf(path, s.Namespace)
	if !allowed {
		return nil, false
	}
	chosen, err := r.choose(kinds[0].Kind, namespace, s, ref.Many)
	if err != nil {
		r.fail(err)
		return nil, false
	}
	if len(chosen) == 0 && !s.Policy.Optional() {
		r.missing.add(path, "no %s matches the selector", kinds[0].Kind.Kind)
		return nil, false
	}
	for _, name := range chosen {
		names = append(names, codec.Name{Name: name, Namespace: s.Namespace, Policy: s.Policy})
	}
	return names, true
}

// choose returns the names that a selector picks, in order. A choice holds until the selector is edited,
// so that a new object with the same labels does not move an existing resource.
func (r *specReader) choose(k *kind.Kind, namespace string, s *codec.Selector, many bool) ([]string, error) {
	// The key leaves out the field's path, which differs between API versions and moves within a list.
	key := record.Hash(k.TerraformName, namespace, labels.Set(s.MatchLabels).String(), fmt.Sprint(s.MatchControllerRef, many))
	names := r.presentNames(k.TerraformName, namespace, r.Selections[key])
	if len(names) == 0 || s.Policy.Always() {
		r.track(tracked.List{Group: k.Group, Kind: k.Kind, Namespace: namespace})
		objects, err := r.resolver.Source.Objects(r.ctx, k, namespace)
		if err != nil {
			return nil, err
		}
		names = nil
		selector := labels.SelectorFromValidatedSet(s.MatchLabels)
		for _, obj := range objects {
			self := k == r.Kind && obj.Namespace == r.Object.Namespace && obj.Name == r.Object.Name
			related := !s.MatchControllerRef || meta.HaveSameController(obj, r.Object)
			matches := !self && related && obj.DeletionTimestamp == nil && selector.Matches(labels.Set(obj.Labels))
			if matches && r.presentName(k.TerraformName, namespace, obj.Name) == obj.Name {
				names = append(names, obj.Name)
			}
		}
		if slices.Sort(names); !many {
			names = names[:min(1, len(names))]
		}
	} else if many && !r.KeepDeleted {
		names = r.withoutDeleted(k, namespace, names)
	}
	if len(names) > 0 {
		if r.chosen == nil {
			r.chosen = map[string][]string{}
		}
		r.chosen[key] = names
	}
	return names, nil
}

// withoutDeleted drops the chosen objects that are being deleted, unless that leaves none.
func (r *specReader) withoutDeleted(k *kind.Kind, namespace string, names []string) []string {
	staying := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		key := types.NamespacedName{Namespace: namespace, Name: name}
		all, _ := r.readReferents(k, k.TerraformName, key) // a member that cannot be read stays, and fails the spec
		return len(all) == 1 && all[0].Deleted
	})
	if len(staying) == 0 {
		return names
	}
	r.droppedDeleted = r.droppedDeleted || len(staying) < len(names)
	return staying
}
