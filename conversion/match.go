package conversion

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
)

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

// valueSet holds a hash for each value in an item, sorted.
type valueSet []string

const hashLength = 8

func parseValueSet(fingerprint string) (set valueSet) {
	for ; len(fingerprint) >= hashLength; fingerprint = fingerprint[hashLength:] {
		set = append(set, fingerprint[:hashLength])
	}
	return set
}

func (s valueSet) shared(other valueSet) (n int) {
	for _, hash := range s {
		if _, ok := slices.BinarySearch(other, hash); ok {
			n++
		}
	}
	return n
}

// grewInto is false for an empty item and a filled one, as nothing links the two.
func (s valueSet) grewInto(other valueSet) bool {
	return s.shared(other) == len(s) && (len(s) > 0 || len(other) == 0)
}

func fingerprints(items []*Value, keys []string) []string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = fingerprint(item, keys)
	}
	return ids
}

// fingerprint joins the hashes of an item's values, or of those of its keys. Zero values do not count, as Go clients
// add and drop them.
func fingerprint(item *Value, keys []string) string {
	var set valueSet
	if keys == nil {
		set = set.add(item, emptyHash)
	}
	for _, key := range keys {
		set = set.add(item.Get(key), emptyHash.with(key))
	}
	slices.Sort(set)
	return strings.Join(set, "")
}

func (s valueSet) add(v *Value, path pathHash) valueSet {
	switch {
	case v.isZero():
		return s
	case v.text != nil:
		sum := binary.BigEndian.AppendUint64(nil, uint64(path.with(string(v.appendCanonical(nil)))))
		return append(s, base64.RawURLEncoding.EncodeToString(sum[2:]))
	}
	for i, m := range v.members {
		if v.typ == List {
			s = s.add(m.value, path.with(itemPath("", i)))
		} else {
			s = s.add(m.value, path.with(string(m.key)))
		}
	}
	return s
}

// pathHash is FNV-1a as a plain number, so that each branch of a value can go on from its parent's.
type pathHash uint64

const emptyHash pathHash = 14695981039346656037

func (h pathHash) with(step string) pathHash {
	const prime = 1099511628211
	for i := range len(step) {
		h = (h ^ pathHash(step[i])) * prime
	}
	return h * prime
}
