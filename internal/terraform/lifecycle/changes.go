package lifecycle

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Change is one difference between the prior and the planned value. Objects, lists and maps are
// compared item by item; a set and a sensitive attribute change as a whole.
type Change struct {
	Path cty.Path
	// Before and After are null where there is nothing. After may be, or hold, an unknown.
	Before, After cty.Value
	// Sensitive is set if the schema marks either value, or a part of it, as secret.
	Sensitive     bool
	ForcesReplace bool
}

type differ struct {
	sensitive, replace []cty.Path
	changes            []Change
}

func changes(b *tfschema.Block, before, after cty.Value, replace []cty.Path) []Change {
	d := differ{sensitive: append(b.SensitivePaths(before), b.SensitivePaths(after)...), replace: replace}
	d.compare(nil, before, after)
	return d.changes
}

func (d *differ) compare(at cty.Path, before, after cty.Value) {
	if equal(before, after) {
		return
	}
	if before.IsNull() {
		before = cty.NullVal(after.Type())
	} else if after.IsNull() {
		after = cty.NullVal(before.Type())
	}
	found := len(d.changes)
	if after.IsKnown() && !slices.ContainsFunc(d.sensitive, at.Equals) {
		d.compareParts(at, before, after)
	}
	if len(d.changes) == found {
		d.changes = append(d.changes,
			Change{at, before, after, ctypath.Overlaps(d.sensitive, at), ctypath.Overlaps(d.replace, at)})
	}
}

func (d *differ) compareParts(at cty.Path, before, after cty.Value) {
	both := func(is func(cty.Type) bool) bool { return is(before.Type()) && is(after.Type()) }
	switch {
	case both(cty.Type.IsObjectType):
		for _, name := range keys(before, after) {
			d.compare(at.GetAttr(name), element(before, cty.StringVal(name)), element(after, cty.StringVal(name)))
		}
	case both(cty.Type.IsMapType):
		for _, name := range keys(before, after) {
			key := cty.StringVal(name)
			d.compare(at.Index(key), element(before, key), element(after, key))
		}
	case both(cty.Type.IsListType), both(cty.Type.IsTupleType):
		for i := range max(length(before), length(after)) {
			key := cty.NumberIntVal(int64(i))
			d.compare(at.Index(key), element(before, key), element(after, key))
		}
	}
}

func keys(values ...cty.Value) []string {
	all := map[string]cty.Value{}
	for _, v := range values {
		if present(v) {
			maps.Copy(all, v.AsValueMap())
		}
	}
	return slices.Sorted(maps.Keys(all))
}
