package crdgen

import (
	"strings"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

func readVersion(j *job.Job, markers job.Markers, v *crd.Version) {
	v.Served = !markers.Has("kubebuilder:unservedversion")
	if markers.Has("kubebuilder:subresource:status", "kubebuilder:subresource:scale", "kubebuilder:printcolumn") {
		v.Subresources = &crd.Subresources{Status: markers.Has("kubebuilder:subresource:status")}
	}
	for _, m := range markers {
		var err error
		switch m.Name {
		case "kubebuilder:deprecatedversion":
			v.Deprecated, v.DeprecationWarning = true, marker.Optional[string](m.Marker, "warning")
			err = checkWarning(m.Text("warning"))
		case "kubebuilder:subresource:status":
			err = checkRootForStatus(v.Schema)
		case "kubebuilder:subresource:scale":
			v.Subresources.Scale = &crd.Scale{
				SpecReplicasPath: m.Text("specpath"), StatusReplicasPath: m.Text("statuspath"), LabelSelectorPath: marker.Optional[string](m.Marker, "selectorpath"),
			}
			err = checkScale(v.Subresources.Scale)
		case "kubebuilder:printcolumn":
			column := crd.Column{
				Name: m.Text("name"), Type: m.Text("type"), JSONPath: m.Text("JSONPath"),
				Description: m.Text("description"), Format: m.Text("format"), Priority: int32(m.Int("priority")),
			}
			if v.Columns, err = append(v.Columns, column), checkColumn(column); err == nil {
				checkColumnPath(j, m, v.Schema)
			}
		case "kubebuilder:selectablefield":
			v.SelectableFields, err = append(v.SelectableFields, m.Text("JSONPath")), checkSelectable(m.Text("JSONPath"), v.Schema)
		}
		if err != nil {
			j.Fail(m.At.Pos(), err)
		}
	}
}

// readSettings returns what one version's markers say about the whole CRD.
func readSettings(j *job.Job, markers job.Markers, storage bool) []crd.Settings {
	resource := crd.Settings{Storage: storage}
	metadata := crd.Settings{Storage: storage, Labels: map[string]string{}, Annotations: map[string]string{}}
	for _, m := range markers {
		switch m.Name {
		case "kubebuilder:resource":
			readResource(j, m, &resource)
		case "kubebuilder:metadata":
			metadata.Where = m.At.Pos
			readPairs(j, m, "labels", metadata.Labels)
			readPairs(j, m, "annotations", metadata.Annotations)
		}
	}
	return []crd.Settings{resource, metadata}
}

func readResource(j *job.Job, m *job.Marker, s *crd.Settings) {
	// Existing CRDs were made this way, and a CRD's scope cannot change.
	if s.Scope == crd.Cluster && !m.Has("scope") || s.ShortNames != nil && !m.Has("shortName") || s.Categories != nil && !m.Has("categories") {
		j.Warnf(m.At, "join them into one marker", "this marker discards the scope, shortName and categories of the one at %s", s.Where())
	}
	s.Where, s.Scope, s.ShortNames, s.Categories = m.At.Pos, m.Text("scope"), m.Strings("shortName"), m.Strings("categories")
	if m.Text("path") != "" {
		s.Plural = m.Text("path")
	}
	if m.Text("singular") != "" {
		s.Singular = m.Text("singular")
	}
	if err := checkNames(s); err != nil {
		j.Fail(m.At.Pos(), err)
	}
}

func readPairs(j *job.Job, m *job.Marker, arg string, into map[string]string) {
	for _, pair := range m.Strings(arg) {
		key, value, ok := strings.Cut(pair, "=")
		if into[key] = value; !ok {
			j.Errorf(m.At, `write "key=value"`, "%s: %q has no value", arg, pair)
		}
	}
}
