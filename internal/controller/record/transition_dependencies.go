package record

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Manages says whether a resource exists, or may exist, that is the object's own and not only observed by it.
func (r *Record) Manages() bool {
	return r.Holds() && (r.Owner || r.Phase == Creating || r.Deposed != nil)
}

// Depends says whether the record counts among the dependants of its referents: it is active, or its resource has been
// destroyed for a change that is to create it again.
func (r *Record) Depends() bool { return r.Active() || r.Standing == Live && r.Change != nil }

// SortRefs returns the objects in a stable order and each once, or nil if there are none. It reorders its argument.
func SortRefs(refs []Ref) []Ref {
	if len(refs) == 0 {
		return nil
	}
	slices.SortFunc(refs, CompareRefs)
	return slices.Compact(refs)
}

// CompareRefs is the order of SortRefs.
func CompareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.String(), b.String()))
}

func without(refs, unwanted []Ref) []Ref {
	return slices.DeleteFunc(slices.Clone(refs), sets.New(unwanted...).Has)
}

// SetDependencies keeps the selectors' choices, and the sorted objects that the spec depends on now. Those that the
// resource is built on stay until SettleDependencies.
func SetDependencies(r Record, selections map[string][]string, wanted, configReads []Ref) Record {
	r.Selections, r.ConfigReads = selections, configReads
	if !r.Manages() {
		return SettleDependencies(r, wanted)
	}
	if len(r.Unapplied) > 0 || !slices.Equal(r.DependsOn, wanted) {
		built := without(r.DependsOn, r.Unapplied)
		r.DependsOn, r.Unapplied = SortRefs(slices.Concat(built, wanted)), SortRefs(without(wanted, built))
	}
	return r
}

// SetWholeModules keeps the sorted objects of modules that spec.dependsOn names now.
func SetWholeModules(r Record, modules []Ref) Record {
	r.WholeModules = modules
	return r
}

// SettleDependencies notes that the resource is built on these objects and its FieldReferents, and on no others.
func SettleDependencies(r Record, built []Ref) Record {
	r.DependsOn, r.Unapplied = r.FieldReferents.addTo(built), nil
	return r
}

// MarkWaitingForDependants notes that the object's deletion waits for its dependants.
func MarkWaitingForDependants(r Record) Record {
	r.WaitingForDependants = true
	return r
}

// SkipDeletionOrder is a person's word that the resource may be destroyed before its dependants.
func SkipDeletionOrder(r Record) Record {
	r.SkipDeletionOrder = true
	return r
}
