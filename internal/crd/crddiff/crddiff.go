// Package crddiff lists the differences between two releases of a CRD, each classed as safe or breaking.
//
// A change is breaking if a manifest, a stored object or a request that worked before may be refused,
// lose a field or mean something else. Where that cannot be ruled out, the change counts as breaking.
package crddiff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// CRD is what this package compares.
type CRD = apiextensionsv1.CustomResourceDefinition

type version = apiextensionsv1.CustomResourceDefinitionVersion

// Change is one difference.
type Change struct {
	CRD string `json:"crd"`
	// Version and Path are set for a change within a version, and within its schema.
	Version  string `json:"version,omitempty"`
	Path     Path   `json:"path,omitempty"`
	Message  string `json:"message"`
	Breaking bool   `json:"breaking"`
	// Loses says that a value stored at Path would be pruned or become unreadable.
	Loses bool `json:"losesData,omitempty"`
}

// String names the place and the change, but not its class.
func (c Change) String() string {
	s := c.CRD
	for _, part := range []string{c.Version, c.Path.String()} {
		if part != "" {
			s += " " + part
		}
	}
	return s + ": " + c.Message
}

// Sets compares two sets of CRDs, paired by name.
func Sets(before, after []*CRD) []Change {
	var changes []Change
	index := func(crds []*CRD) map[string]*CRD {
		byName := map[string]*CRD{}
		for _, crd := range crds {
			byName[crd.Name] = crd
		}
		return byName
	}
	was, is := index(before), index(after)
	for _, name := range keys(was, is) {
		switch {
		case is[name] == nil:
			changes = append(changes, Change{CRD: name, Message: "CRD removed", Breaking: true})
		case was[name] == nil:
			changes = append(changes, Change{CRD: name, Message: "CRD added"})
		default:
			changes = append(changes, Compare(was[name], is[name])...)
		}
	}
	return changes
}

// Compare lists the differences between two releases of one CRD, in a stable order.
// Both should have the API server's defaults filled in.
func Compare(before, after *CRD) []Change {
	r := &report{at: Change{CRD: after.Name}}
	r.names(before.Spec.Names, after.Spec.Names)
	r.value(breaking, "scope", before.Spec.Scope, after.Spec.Scope)
	r.value(!after.Spec.PreserveUnknownFields,
		"preserveUnknownFields", before.Spec.PreserveUnknownFields, after.Spec.PreserveUnknownFields)
	r.entries("label", before.Labels, after.Labels)
	r.entries("annotation", before.Annotations, after.Annotations)
	r.conversion(before, after)
	r.value(safe, "storage version", StorageVersion(before), StorageVersion(after))
	for _, was := range before.Spec.Versions {
		r.at.Version = was.Name
		if is := Version(after, was.Name); is != nil {
			r.version(&was, is)
		} else if was.Served || was.Storage {
			r.add(breaking, "version removed")
		} else {
			r.add(safe, "unserved version removed; each cluster must have migrated its objects")
		}
	}
	for _, is := range after.Spec.Versions {
		r.at.Version = is.Name
		if Version(before, is.Name) == nil {
			r.add(safe, "version added")
		}
	}
	return append(r.changes, newlyUnconverted(before, after)...)
}

// Version returns the CRD's version of that name, or nil.
func Version(crd *CRD, name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	if i := slices.IndexFunc(crd.Spec.Versions, func(v version) bool { return v.Name == name }); i >= 0 {
		return &crd.Spec.Versions[i]
	}
	return nil
}

// StorageVersion returns the name of the CRD's storage version, or "".
func StorageVersion(crd *CRD) string {
	if i := slices.IndexFunc(crd.Spec.Versions, func(v version) bool { return v.Storage }); i >= 0 {
		return crd.Spec.Versions[i].Name
	}
	return ""
}

// HasWebhook reports whether a webhook converts between the CRD's versions.
func HasWebhook(crd *CRD) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// Versions compares the schemas of two versions, which need not have the same name.
func Versions(before, after *apiextensionsv1.CustomResourceDefinitionVersion) []Change {
	return Schemas(schemaOf(before), schemaOf(after))
}

func schemaOf(v *version) *schema {
	if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
		return anything
	}
	return v.Schema.OpenAPIV3Schema
}

const (
	safe     = false
	breaking = true
)

// report gathers changes. Each gets the CRD, version and path that are being compared when it is added.
type report struct {
	at      Change
	changes []Change
}

func (r *report) add(isBreaking bool, format string, args ...any) {
	change := r.at
	change.Path, change.Breaking, change.Message = slices.Clone(r.at.Path), isBreaking, fmt.Sprintf(format, args...)
	r.changes = append(r.changes, change)
}

func (r *report) value(isBreaking bool, what string, before, after any) {
	if before != after {
		r.add(isBreaking, "%s changed from %v to %v",
			what, cmp.Or(fmt.Sprint(before), "none"), cmp.Or(fmt.Sprint(after), "none"))
	}
}

// members reports what left a set as breaking and what joined it as safe.
func (r *report) members(what string, before, after []string) {
	for _, name := range without(before, after) {
		r.add(breaking, "%s %s removed", what, name)
	}
	for _, name := range without(after, before) {
		r.add(safe, "%s %s added", what, name)
	}
}

func (r *report) entries(what string, before, after map[string]string) {
	for _, key := range keys(before, after) {
		if before[key] != after[key] {
			r.add(safe, "%s %s changed", what, key)
		}
	}
}

func (r *report) names(before, after apiextensionsv1.CustomResourceDefinitionNames) {
	r.value(breaking, "kind", before.Kind, after.Kind)
	r.value(breaking, "list kind", before.ListKind, after.ListKind)
	r.value(breaking, "singular name", before.Singular, after.Singular)
	r.members("short name", before.ShortNames, after.ShortNames)
	r.members("category", before.Categories, after.Categories)
	// Crossplane refuses to upgrade a package in which any of a managed resource's names differ, even in order.
	managed := slices.Contains(before.Categories, "crossplane") && slices.Contains(before.Categories, "managed")
	if managed && !reflect.DeepEqual(before, after) {
		r.add(breaking, "spec.names changed, which Crossplane refuses in an upgrade of a package")
	}
}

func (r *report) conversion(before, after *CRD) {
	switch was, is := HasWebhook(before), HasWebhook(after); {
	case was && !is:
		r.add(len(after.Spec.Versions) > 1, "conversion webhook removed")
	case is && !was:
		r.add(safe, "conversion webhook added")
	case is && !reflect.DeepEqual(before.Spec.Conversion, after.Spec.Conversion):
		r.add(safe, "conversion webhook changed")
	}
}

func (r *report) version(before, after *version) {
	r.value(before.Served, "served", before.Served, after.Served)
	r.value(safe, "deprecated", before.Deprecated, after.Deprecated)
	if before.Deprecated == after.Deprecated &&
		!reflect.DeepEqual(before.DeprecationWarning, after.DeprecationWarning) {
		r.add(safe, "deprecation warning changed")
	}
	if !slices.Equal(before.AdditionalPrinterColumns, after.AdditionalPrinterColumns) {
		r.add(safe, "printer columns changed")
	}
	r.members("selectable field", selectable(before), selectable(after))
	none := &apiextensionsv1.CustomResourceSubresources{}
	was, is := cmp.Or(before.Subresources, none), cmp.Or(after.Subresources, none)
	// Either way, the writes that set the status no longer do.
	r.value(breaking, "status subresource", was.Status != nil, is.Status != nil)
	if !reflect.DeepEqual(was.Scale, is.Scale) {
		r.add(was.Scale != nil, "scale subresource %s", verb(was.Scale != nil, is.Scale != nil))
	}
	r.schema(schemaOf(before), schemaOf(after))
}

func selectable(v *version) (paths []string) {
	for _, field := range v.SelectableFields {
		paths = append(paths, field.JSONPath)
	}
	return paths
}

// verb words a difference by whether the thing was and is there.
func verb(was, is bool) string {
	switch {
	case !was:
		return "added"
	case !is:
		return "removed"
	}
	return "changed"
}

func without(all, other []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(other, s) })
}

// keys returns the keys of both maps, sorted.
func keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}
