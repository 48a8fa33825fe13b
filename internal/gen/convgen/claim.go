package convgen

import (
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// claim is the path of a field that a marker accounts for.
type claim struct {
	path []string
	// marker is nil unless it lists the path, which is then spelt as written there.
	marker  *job.Marker
	written string
}

type claims []claim

// listed returns the paths that a marker lists, from a prefix.
func listed(m *job.Marker, prefix []string) (found claims) {
	for _, written := range m.Strings("") {
		found = append(found, claim{slices.Concat(prefix, strings.Split(written, ".")), m, written})
	}
	return found
}

func (cs claims) has(path []string) bool {
	return slices.ContainsFunc(cs, func(c claim) bool { return slices.Equal(c.path, path) })
}

// lists is true if a marker names the path, rather than moves a field from or to it.
func (cs claims) lists(path []string) bool {
	return slices.ContainsFunc(cs, func(c claim) bool { return c.marker != nil && slices.Equal(c.path, path) })
}

// below returns the claims inside a field, with paths from it.
func (cs claims) below(path []string) (inner claims) {
	for _, c := range cs {
		if len(c.path) > len(path) && slices.Equal(c.path[:len(path)], path) {
			c.path = c.path[len(path):]
			inner = append(inner, c)
		}
	}
	return inner
}

// uncovered returns the paths at or below a field that no claim accounts for.
func (cs claims) uncovered(f *field, path []string) (missing [][]string) {
	switch {
	case cs.has(path):
		return nil
	case f.object == nil || cs.below(path) == nil:
		return [][]string{path}
	}
	for _, inner := range f.object.fields {
		missing = append(missing, cs.uncovered(inner, append(slices.Clip(path), inner.JSONName))...)
	}
	return missing
}

// note marks the markers as used, and those of their paths that an object has.
func (cs claims) note(used usage, o *object) {
	for _, c := range cs {
		if c.marker == nil {
			continue
		}
		if used.note(c.marker, ""); o.find(c.path) != nil {
			used.note(c.marker, c.written)
		}
	}
}

func (cs claims) String() string {
	var paths []string
	for _, c := range cs {
		paths = append(paths, strings.Join(c.path, "."))
	}
	slices.Sort(paths)
	return strings.Join(slices.Compact(paths), ";")
}

func didYouMean(name string, o *object) string {
	var names []string
	for i := 0; o != nil && i < len(o.fields); i++ {
		names = append(names, o.fields[i].JSONName)
	}
	return diag.DidYouMean(name, names)
}
