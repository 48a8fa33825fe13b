package webhook

import (
	"errors"
	"slices"

	"github.com/graft-k8s/graft/conversion"
)

// replay makes the edits that lead from before to after in the original. Before is the original as a Go type
// sees it, so it lacks the fields that the type does not know and has zero values that were never sent.
func replay(original, before, after []byte) ([]byte, error) {
	o, originalErr := conversion.Parse(original)
	b, beforeErr := conversion.Parse(before)
	a, afterErr := conversion.Parse(after)
	if err := errors.Join(originalErr, beforeErr, afterErr); err != nil {
		return nil, err
	}
	return replayValue(o, b, a).AppendJSON(nil), nil
}

func replayValue(original, before, after *conversion.Value) *conversion.Value {
	switch {
	case before.String() == after.String():
		return original
	case before.Type() == conversion.Object && after.Type() == conversion.Object:
		if original.Type() != conversion.Object {
			original = conversion.NewObject()
		}
		for _, key := range slices.Compact(slices.Sorted(slices.Values(append(before.Keys(), after.Keys()...)))) {
			original.Set(key, replayValue(original.Get(key), before.Get(key), after.Get(key)))
		}
		return original
	case after.Type() == conversion.List && len(original.Items()) == len(before.Items()):
		return conversion.NewList(replayItems(original.Items(), before.Items(), after.Items())...)
	}
	return after
}

// replayItems finds unchanged items wherever they went, and takes an item for edited if the one that had its index is gone.
func replayItems(original, before, after []*conversion.Value) []*conversion.Value {
	places := map[string][]int{}
	for i, item := range before {
		text := item.String()
		places[text] = append(places[text], i)
	}
	items, found := make([]*conversion.Value, len(after)), make([]bool, len(before))
	for i, item := range after {
		if text := item.String(); len(places[text]) > 0 {
			items[i], found[places[text][0]] = original[places[text][0]], true
			places[text] = places[text][1:]
		}
	}
	for i, item := range after {
		switch {
		case items[i] != nil:
		case i < len(before) && !found[i]:
			items[i] = replayValue(original[i], before[i], item)
		default:
			items[i] = item
		}
	}
	return items
}
