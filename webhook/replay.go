package webhook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/conversion"
)

// replay makes the edits that lead from before to after in the original. Before is the original as a Go type
// sees it, so it lacks the fields that the type does not know and has zero values that were never sent.
// It also returns the paths of the list items whose unknown fields it could not keep.
func replay(original, before, after []byte) (edited []byte, dropped []string, err error) {
	o, originalErr := conversion.Parse(original)
	b, beforeErr := conversion.Parse(before)
	a, afterErr := conversion.Parse(after)
	if err := errors.Join(originalErr, beforeErr, afterErr); err != nil {
		return nil, nil, err
	}
	var r replayer
	edited = r.value(o, b, a, "").AppendJSON(nil)
	return edited, r.dropped, nil
}

type replayer struct{ dropped []string }

func (r *replayer) value(original, before, after *conversion.Value, path string) *conversion.Value {
	switch {
	case before.String() == after.String():
		return original
	case before.Type() == conversion.Object && after.Type() == conversion.Object:
		if original.Type() != conversion.Object {
			original = conversion.NewObject()
		}
		for _, key := range slices.Compact(slices.Sorted(slices.Values(append(before.Keys(), after.Keys()...)))) {
			original.Set(key, r.value(original.Get(key), before.Get(key), after.Get(key), path+"."+key))
		}
		return original
	case after.Type() == conversion.List && len(original.Items()) == len(before.Items()):
		return conversion.NewList(r.items(original.Items(), before.Items(), after.Items(), path)...)
	}
	return after
}

func (r *replayer) items(original, before, after []*conversion.Value, path string) []*conversion.Value {
	itemPath := func(i int) string { return fmt.Sprintf("%s[%d]", strings.TrimPrefix(path, "."), i) }
	origins := conversion.MatchItems(before, after)
	for i, from := range origins {
		if from >= 0 {
			after[i] = r.value(original[from], before[from], after[i], itemPath(from))
		}
	}
	// If every item is accounted for, the others were removed on purpose.
	if slices.Contains(origins, -1) {
		for i := range before {
			if !slices.Contains(origins, i) && hasUnknownFields(original[i], before[i]) {
				r.dropped = append(r.dropped, itemPath(i))
			}
		}
	}
	return after
}

func hasUnknownFields(original, known *conversion.Value) bool {
	for key, value := range original.Members() {
		isZero := slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, value.String())
		if !isZero && (known.Get(key) == nil || hasUnknownFields(value, known.Get(key))) {
			return true
		}
	}
	items := known.Items()
	for i, item := range original.Items() {
		if i < len(items) && hasUnknownFields(item, items[i]) {
			return true
		}
	}
	return false
}
