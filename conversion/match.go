package conversion

import "slices"

// MatchItems finds the items of a list again after it has been edited. For each item of after it returns the index
// in before, or -1 if the item is new or the match is not certain.
//
// If each item had a name of its own, that decides. Otherwise an item is known by its values, to which more may have
// been added.
func MatchItems(before, after []*Value) []int { return identify(before, nil).match(after) }

// identity is what is remembered of a list's items in order to find them again.
type identity struct {
	// Keys are the fields that tell the items apart. Without any, all values count.
	Keys []string
	// IDs holds each item's fingerprint.
	IDs []string
}

// identify prefers the list's own keys, and then the name, which by Kubernetes' conventions identifies an item.
func identify(items []*Value, keys []string) identity {
	for _, keys := range [][]string{keys, {"name"}} {
		if len(keys) == 0 {
			continue
		}
		ids := fingerprints(items, keys)
		if !slices.Contains(ids, "") && len(indexesOf(ids)) == len(ids) {
			return identity{keys, ids}
		}
	}
	return identity{IDs: fingerprints(items, nil)}
}

// maxComparisons bounds the search for items that have grown, which compares each with each.
const maxComparisons = 250_000

func (id identity) match(items []*Value) []int {
	ids := fingerprints(items, id.Keys)
	if slices.Equal(ids, id.IDs) {
		return sequence(len(ids))
	}
	origins := matchUnique(id.IDs, ids)
	if id.Keys != nil {
		return origins
	}
	g := growth{before: map[int]valueSet{}, after: map[int]valueSet{}}
	for i, text := range id.IDs {
		g.before[i] = parseValueSet(text)
	}
	for j, i := range origins {
		if delete(g.before, i); i < 0 {
			g.after[j] = parseValueSet(ids[j])
		}
	}
	if len(g.before)*len(g.after) > maxComparisons {
		return origins
	}
	inPlace := len(ids) == len(id.IDs) && g.isInPlace()
	for j := range g.after {
		if origins[j] = j; !inPlace {
			origins[j] = g.origin(j)
		}
	}
	return origins
}

// matchUnique pairs the IDs that occur once on each side.
func matchUnique(before, after []string) []int {
	origins, was := unmatched(len(after)), indexesOf(before)
	for id, now := range indexesOf(after) {
		if len(now) == 1 && len(was[id]) == 1 {
			origins[now[0]] = was[id][0]
		}
	}
	return origins
}

func unmatched(n int) []int { return slices.Repeat([]int{-1}, n) }

func indexesOf(ids []string) map[string][]int {
	indexes := make(map[string][]int, len(ids))
	for i, id := range ids {
		indexes[id] = append(indexes[id], i)
	}
	return indexes
}

// growth holds the items that are not yet matched, by index.
type growth struct{ before, after map[int]valueSet }

// isInPlace reports whether each item has only gained values, and none has come to look like another.
func (g growth) isInPlace() bool {
	for j, now := range g.after {
		own, ok := g.before[j]
		if !ok || !own.grewInto(now) {
			return false
		}
		for _, other := range g.before {
			if other.grewInto(now) && other.shared(own) < len(other) {
				return false
			}
		}
	}
	return true
}

// origin returns the item that has grown into the one at j and into no other, if no other item is as much like it.
func (g growth) origin(j int) int {
	found, most, tied := -1, -1, false
	for i, was := range g.before {
		if n := was.shared(g.after[j]); n >= most {
			found, most, tied = i, n, n == most
		}
	}
	if found < 0 || tied {
		return -1
	}
	for k, now := range g.after {
		if g.before[found].grewInto(now) != (k == j) {
			return -1
		}
	}
	return found
}
