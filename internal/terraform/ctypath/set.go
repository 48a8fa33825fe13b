package ctypath

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Set is a set of paths in the form that records store, such as ["/settings/0/size", "/tags/team"]. That form does
// not tell an attribute from a key or an index of the same text. A Set is sorted, and nil if it is empty.
type Set []string

func encode(p cty.Path) string {
	var b strings.Builder
	for _, step := range p {
		name, index, isIndex := StepText(step)
		if isIndex {
			name = strconv.Itoa(index)
		}
		b.WriteString("/" + url.PathEscape(name))
	}
	return b.String()
}

// Add puts a path into the set. Like append, it may change a copy of the set too.
func (s *Set) Add(p cty.Path) {
	text := encode(p)
	if i, found := slices.BinarySearch(*s, text); !found {
		*s = slices.Insert(*s, i, text)
	}
}

// Has reports whether the path itself is in the set.
func (s Set) Has(p cty.Path) bool {
	_, found := slices.BinarySearch(s, encode(p))
	return found
}

// HasUnder reports whether a path of the set leads to or into the value at prefix.
func (s Set) HasUnder(prefix cty.Path) bool {
	outer := encode(prefix) + "/"
	return slices.ContainsFunc(s, func(text string) bool { return strings.HasPrefix(text+"/", outer) })
}

// Union returns the paths that are in either set. It changes neither.
func (s Set) Union(other Set) Set {
	if len(other) == 0 {
		return s
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s, other))))
}

// Overlaps reports whether a path of one set lies at, above or below one of the other.
func (s Set) Overlaps(other Set) bool {
	return slices.ContainsFunc(s, func(a string) bool {
		return slices.ContainsFunc(other, func(b string) bool {
			return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
		})
	})
}

// Tree is a Set arranged by steps, to be walked beside a value.
type Tree struct {
	// Member is set if the path to this node is in the set, and not only longer ones.
	Member bool
	// Steps holds the nodes below, by name, key or decimal index.
	Steps map[string]*Tree
}

// Tree returns the node of the empty path.
func (s Set) Tree() *Tree {
	root := &Tree{Steps: map[string]*Tree{}}
	for _, text := range s {
		node := root
		for escaped := range strings.SplitSeq(strings.TrimPrefix(text, "/"), "/") {
			name, _ := url.PathUnescape(escaped) // encode has escaped it
			if node.Steps[name] == nil {
				node.Steps[name] = &Tree{Steps: map[string]*Tree{}}
			}
			node = node.Steps[name]
		}
		node.Member = true
	}
	return root
}
