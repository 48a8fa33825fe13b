package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

// CheckMarkers reports the markers in the roots that do not parse, are misspelt, or stand where they have no effect.
// A misspelling is an error, unless lenient is set or the package is one that the user cannot correct.
func (j *Job) CheckMarkers(lenient bool) {
	definitions := catalog.Markers()
	c := checker{Job: j, all: marker.NewRegistry(definitions), lenient: lenient, nearest: map[string]*marker.Definition{}}
	readsFields := slices.ContainsFunc(catalog.Markers(j.generators...), func(d *marker.Definition) bool { return d.Targets&marker.Field != 0 })
	if readsFields {
		gosource.ParseTypes(j.Roots, func(d *gosource.Decl) bool { return d.Mentions("+") })
	}
	for _, p := range j.Roots {
		j.PackageMarkers(p)
		for _, d := range p.Types {
			j.TypeMarkers(d)
			if readsFields && d.Mentions("+") {
				j.readFields(d.Type())
			}
		}
		for _, f := range p.Files {
			for _, comment := range f.Markers() {
				if _, used := j.parsed[comment.Place]; !used {
					c.unused(comment)
				}
			}
		}
	}
}

func (j *Job) readFields(t *gosource.Type) {
	for ; t != nil; t = t.Elem {
		if t.Problem != nil {
			j.Diagnostics.Add(*t.Problem)
		}
		for _, f := range t.Fields {
			j.Markers(f.Comments(), marker.Field)
			j.readFields(f.Type)
		}
	}
}

type checker struct {
	*Job
	all     *marker.Registry
	lenient bool
	nearest map[string]*marker.Definition
}

// otherTools are the prefixes in kubebuilder's name space that other programs read.
var otherTools = []string{"kubebuilder:scaffold:", "kubebuilder:docs-gen:"}

func (c *checker) unused(comment gosource.Comment) {
	text := comment.Marker()
	name, _, _ := strings.Cut(text[1:], "=")
	if c.all.Lookup(text) != nil {
		if d := c.registry.Lookup(text); d != nil && isOurs(d.Name) {
			c.Warnf(comment.Place, placement(d), "+%s has no effect here", d.Name)
		}
		return
	}
	if slices.ContainsFunc(otherTools, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return
	}
	d, known := c.nearest[name]
	if !known {
		d = c.misspelt(name)
		c.nearest[name] = d
	}
	switch ours := isOurs(name); {
	case d != nil && c.registry.Lookup(d.Name) != nil:
		suggestion := fmt.Sprintf("did you mean +%s?", d.Name)
		if len(d.Args) > 0 && strings.HasPrefix(name, d.Name) {
			suggestion = "write +" + d.Usage()
		}
		// Outside kubebuilder's name space, a similar name may belong to another program.
		if c.lenient || comment.File.Package.ThirdParty() || !strings.Contains(name, ":") || harmless(d, comment) {
			c.Warnf(comment.Place, suggestion, "unknown marker +%s is ignored", name)
		} else {
			c.Errorf(comment.Place, suggestion, "unknown marker +%s", name)
		}
	case d == nil && strings.HasPrefix(name, catalog.Convert) && slices.Contains(c.generators, catalog.Conversion):
		c.Errorf(comment.Place, "graft-gen conversion -w lists the markers", "unknown marker +%s", name)
	case d == nil && ours && slices.Contains(c.generators, catalog.CRD):
		c.Warnf(comment.Place, "graft-gen crd -w lists the markers", "unknown marker +%s is ignored", name)
	}
}

func isOurs(name string) bool {
	return strings.HasPrefix(name, "kubebuilder:") || strings.HasPrefix(name, "graft:")
}

// harmless reports whether ignoring a misspelling of d loses no validation.
func harmless(d *marker.Definition, comment gosource.Comment) bool {
	name, field := strings.ToLower(d.Name), comment.NextLine()
	return strings.HasSuffix(name, "optional") ||
		strings.HasSuffix(name, "required") && !strings.Contains(field, ",omitempty") && !strings.Contains(field, ",omitzero")
}

// misspelt returns the marker that name was meant to be, or nil if it may be another program's.
func (c *checker) misspelt(name string) *marker.Definition {
	owner, _, qualified := strings.Cut(name, ":")
	if qualified && diag.Nearest(owner, []string{"kubebuilder", "graft"}) == "" {
		return nil
	}
	d := c.all.Nearest(name)
	if d != nil && !qualified && (strings.Contains(d.Name, ":") || len(name) > len(d.Name)+1) {
		return nil
	}
	return d
}

func placement(d *marker.Definition) string {
	if d.Targets == marker.Package {
		return "put it between declarations, with a blank line after it"
	}
	return "it belongs above a " + strings.Join(d.Targets.Names(), " or ")
}
