package importing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graft-k8s/graft/internal/command/transfer"
)

// failDependants fails each item that depends on one which has failed. Its manifest would hold that one's values, and
// neither follow it nor hold back its deletion. It says whether there was any.
func failDependants(all []*item) (found bool) {
	failed := map[string]*item{}
	for _, it := range all {
		if it.err != nil && !it.left() && it.instance != nil && !it.isData() {
			name := it.instance.Address.Resource()
			failed[name] = cmp.Or(failed[name], it)
		}
	}
	for _, it := range taken(all) {
		before := slices.Clone(it.reads)
		for _, name := range it.blocksBefore() {
			before = append(before, failed[name])
		}
		if i := slices.IndexFunc(before, func(other *item) bool { return other != nil && other.err != nil }); i >= 0 {
			it.err, found = dependencyFailed(before[i]), true
		}
	}
	return found
}

func dependencyFailed(referent *item) error {
	return fmt.Errorf("it depends on %s, which has failed; put that right, and import again", referent.label)
}

// blocksBefore returns the resource blocks that the state says the item depends on.
func (it *item) blocksBefore() []string {
	if it.instance == nil {
		return nil
	}
	current, _ := objects(it.instance)
	return current.Dependencies
}

// noteLeftReferents tells of dependencies that get no object from this import or an earlier one.
func noteLeftReferents(all []*item) {
	left := map[string]bool{}
	for _, it := range all {
		if it.left() && it.instance != nil {
			left[it.instance.Address.Resource()] = true
		}
	}
	for _, it := range taken(all) {
		it.noteFields("the manifest has the present values of these, which are left out, and will not follow them",
			slices.DeleteFunc(slices.Clone(it.blocksBefore()), func(name string) bool { return !left[name] }))
	}
}

// followsWithoutValue returns the items for spec.dependsOn: the dependencies that none of the referents accounts for.
func (it *item) followsWithoutValue(referents []transfer.Output) (rest []*item) {
	referents = slices.Clone(referents)
	for _, data := range dataReadBy(it) {
		for _, other := range slices.Concat(data.reads, data.after) {
			referents = append(referents, other.output())
		}
	}
	found, resources := taken(it.after), []*item{it}
	if it.call != nil {
		resources = it.call.parts
	}
	for _, resource := range resources {
		found = append(found, resource.dependencies.unexplained(referents)...)
	}
	seen := map[*item]bool{it: true}
	for _, other := range found {
		if other = cmp.Or(other.within, other); !seen[other] && !slices.Contains(referents, other.output()) {
			seen[other], rest = true, append(rest, other)
		}
	}
	return rest
}
