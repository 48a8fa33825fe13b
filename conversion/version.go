package conversion

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

// Version is the shape of one API version of a kind.
type Version struct {
	Name string
	// Object is the shape of an ordinary kind: its spec, its status and any other field but apiVersion, kind and
	// metadata.
	Object *Shape
	// Instead, a managed resource has the first three of these, and a provider configuration has spec.config alone.
	ForProvider, InitProvider, AtProvider, Config *Shape
	// Moves lead from the version before this one.
	Moves []Move

	// Next leads to the next version, in place of the rules that follow from the shapes. graft-gen writes it.
	Next *Rule
	// New, if set, returns an empty object of the version's Go type, with which round trips are checked too.
	New func() any
}

// filled returns the shape whose fields spec.valuesFrom fills.
func (v Version) filled() *Shape { return cmp.Or(v.ForProvider, v.Config) }

type part struct {
	holder, key string
	shape       *Shape
}

func (v Version) parts() []part {
	return slices.DeleteFunc([]part{
		{"spec", "forProvider", v.ForProvider}, {"spec", "initProvider", v.InitProvider},
		{"spec", "config", v.Config}, {"status", "atProvider", v.AtProvider},
	}, func(p part) bool { return p.shape == nil })
}

// shape returns what is known of the whole object, or nil if nothing is.
func (v Version) shape() *Shape {
	if v.Object != nil || len(v.parts()) == 0 {
		return v.Object
	}
	whole := &Shape{Type: Object}
	for _, name := range []string{"spec", "status"} {
		holder := &Shape{Type: Object}
		for _, p := range v.parts() {
			if p.holder == name {
				holder.Fields = append(holder.Fields, Field{Name: p.key, Shape: p.shape})
			}
		}
		whole.Fields = append(whole.Fields, Field{Name: name, Shape: holder})
	}
	return whole
}

var versionName = regexp.MustCompile(`^v(\d+)(?:(alpha|beta)(\d+))?$`)

// CompareVersions orders the names of versions by release, as in v1alpha1, v1beta1, v1, v2alpha1. Names of any other
// form come first, in alphabetical order.
func CompareVersions(a, b string) int {
	return cmp.Or(slices.Compare(releaseOrder(a), releaseOrder(b)), cmp.Compare(a, b))
}

func releaseOrder(version string) []int {
	m := versionName.FindStringSubmatch(version)
	if m == nil {
		return nil
	}
	major, _ := strconv.Atoi(m[1]) // too large a number gives the largest
	minor, _ := strconv.Atoi(m[3])
	return []int{major, slices.Index([]string{"alpha", "beta", ""}, m[2]), minor}
}
