package job

import (
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

// Marker is a marker and where it stands.
type Marker struct {
	marker.Marker
	At gosource.Place
}

// Markers are in the order of the source.
type Markers []*Marker

// Get returns the first marker of that name, or nil.
func (ms Markers) Get(name string) *Marker {
	for _, m := range ms {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// Has reports whether a marker has one of the names.
func (ms Markers) Has(names ...string) bool {
	return slices.ContainsFunc(ms, func(m *Marker) bool { return slices.Contains(names, m.Name) })
}

// All returns the markers of that name.
func (ms Markers) All(name string) Markers {
	return slices.DeleteFunc(slices.Clone(ms), func(m *Marker) bool { return m.Name != name })
}

// collect parses those of the comments that are markers for the target. With except, it skips those that fit that target.
func (j *Job) collect(found Markers, comments []gosource.Comment, target, except marker.Target) Markers {
	for _, c := range comments {
		text := c.Marker()
		if text == "" {
			continue
		}
		if c.File.Package.Root {
			text = marker.Enforced(text)
		}
		d := j.registry.Lookup(text)
		if d == nil || d.Targets&target == 0 || d.Targets&except != 0 {
			continue
		}
		m, seen := j.parsed[c.Place]
		if !seen {
			m = j.parse(d, text, c.Place)
			j.parsed[c.Place] = m
		}
		if m != nil {
			found = append(found, m)
		}
	}
	return found
}

// parse returns nil after reporting an error.
func (j *Job) parse(d *marker.Definition, text string, at gosource.Place) *Marker {
	parsed, err := d.Parse(text)
	if err != nil {
		j.Fail(at.Pos(), err)
		return nil
	}
	if doubt := parsed.Doubt; doubt != nil {
		j.Warnf(at, doubt.Suggestion, "+%s: %s", d.Name, doubt.Message)
	}
	return &Marker{parsed, at}
}

// ParsedMarkers returns all the markers that have been read, in no order.
func (j *Job) ParsedMarkers() Markers {
	return slices.DeleteFunc(slices.Collect(maps.Values(j.parsed)), func(m *Marker) bool { return m == nil })
}

// PackageMarkers returns the markers of a package.
func (j *Job) PackageMarkers(p *gosource.Package) Markers {
	found, ok := j.packages[p]
	if ok {
		return found
	}
	for _, f := range p.Files {
		found = j.collect(found, f.PackageComments(), marker.Package, 0)
		for _, d := range f.Types {
			if d.HasMarkers() {
				found = j.collect(found, d.Comments().Detached, marker.Package, marker.Type)
			}
		}
	}
	j.packages[p] = found
	return found
}

// PackageSetting returns a package's marker of that name, or nil. Two with different values are an error,
// as the names of their files would decide.
func (j *Job) PackageSetting(p *gosource.Package, name string) *Marker {
	markers := j.PackageMarkers(p)
	first := markers.Get(name)
	for _, m := range markers {
		if m.Name == name && m.Value("") != first.Value("") && m.At.File != first.At.File && p.Root {
			j.Errorf(m.At, "remove one of them", "+%s is %v here, but %v at %s", name, m.Value(""), first.Value(""), first.At.Pos())
		}
	}
	return first
}

// RootMarkers returns the package markers of that name in all the roots.
func (j *Job) RootMarkers(name string) (found Markers) {
	for _, p := range j.Roots {
		found = append(found, j.PackageMarkers(p).All(name)...)
	}
	return found
}

// TypeMarkers returns the markers of a type.
func (j *Job) TypeMarkers(d *gosource.Decl) Markers {
	if !d.HasMarkers() {
		return nil
	}
	return j.Markers(d.Comments(), marker.Type)
}

// Markers returns the markers among the comments of a type or field.
func (j *Job) Markers(c gosource.Comments, target marker.Target) Markers {
	return j.collect(j.collect(nil, c.Detached, target, 0), c.Doc, target, 0)
}

// Description returns a doc comment as it goes into a schema: without markers, lines that start with TODO,
// and what follows a line that starts with "---". Fenced code is kept whole.
func Description(doc gosource.Group) string {
	prose := slices.DeleteFunc(slices.Clone(doc), func(c gosource.Comment) bool { return c.Marker() != "" })
	text := prose.Text()
	block := slices.ContainsFunc(prose, func(c gosource.Comment) bool { return strings.HasPrefix(c.Text, "/*") })
	if !block && !strings.Contains(text, "TODO") && !strings.Contains(text, "---") {
		return text
	}
	var kept []string
	fenced := false
	for line := range strings.SplitSeq(text, "\n") {
		if block {
			line = strings.TrimSpace(line)
		}
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		}
		if !fenced && strings.HasPrefix(line, "---") {
			break
		}
		if fenced || !strings.HasPrefix(line, "TODO") {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
