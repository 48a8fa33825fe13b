package conversion

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// valueSet holds a hash for each value in an item, sorted. A hash is eight letters, read as a number.
type valueSet []uint64

const hashLength = 8

func parseValueSet(fingerprint string) valueSet {
	set := make(valueSet, len(fingerprint)/hashLength)
	for i := range set {
		set[i] = binary.BigEndian.Uint64([]byte(fingerprint[i*hashLength:][:hashLength]))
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
	set := make(valueSet, 0, 32)
	if keys == nil {
		set = set.add(item, emptyHash)
	}
	for _, key := range keys {
		set = set.add(item.Get(key), emptyHash.with([]byte(key)))
	}
	slices.Sort(set)
	text := make([]byte, 0, 32*hashLength)
	for _, hash := range set {
		text = binary.BigEndian.AppendUint64(text, hash)
	}
	return string(text)
}

func (s valueSet) add(v *Value, path pathHash) valueSet {
	switch {
	case v.isZero():
		return s
	case v.typ == String:
		return append(s, path.withNumber(int(String)).with(unquoteBytes(v.text)).letters())
	case v.typ == Number && (len(v.text) > 15 || bytes.ContainsAny(v.text, ".eE")):
		return append(s, path.with(storedNumber(string(v.text))).letters())
	case v.text != nil:
		return append(s, path.with(v.text).letters())
	}
	for i, m := range v.members {
		if v.typ == List {
			s = s.add(m.value, path.withNumber(i))
		} else {
			s = s.add(m.value, path.with(m.key))
		}
	}
	return s
}

// pathHash is FNV-1a as a plain number, so that each branch of a value can go on from its parent's.
type pathHash uint64

const (
	emptyHash pathHash = 14695981039346656037
	hashPrime pathHash = 1099511628211
)

func (h pathHash) with(step []byte) pathHash {
	for _, c := range step {
		h = (h ^ pathHash(c)) * hashPrime
	}
	return h * hashPrime
}

func (h pathHash) withNumber(n int) pathHash { return (h ^ pathHash(256+n)) * hashPrime * hashPrime }

// letters spells 48 bits of the hash.
func (h pathHash) letters() (spelt uint64) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	h ^= h >> 48
	for range hashLength {
		spelt, h = spelt<<8|uint64(alphabet[h&63]), h>>6
	}
	return spelt
}
