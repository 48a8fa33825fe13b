package crdgen

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/client-go/util/jsonpath"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// checkColumnPath reads a column's path with the API server's parser. The server stores a CRD with a broken one,
// and then shows none of its columns.
func checkColumnPath(j *job.Job, m *job.Marker, s *crd.Schema) {
	path := m.Text("JSONPath")
	parsed, err := jsonpath.Parse("", "{"+path+"}")
	if err != nil {
		report := j.Errorf
		if m.At.File.Package.ThirdParty() {
			report = j.Warnf
		}
		report(m.At, "", "the JSONPath %s cannot be read (%v), so kubectl get would show no columns", path, err)
		return
	}
	steps, _ := parsed.Root.Nodes[0].(*jsonpath.ListNode)
	for i := 0; steps != nil && i < len(steps.Nodes) && s != nil; i++ {
		switch step := steps.Nodes[i].(type) {
		case *jsonpath.FieldNode:
			if step.Value == "" {
				continue
			}
			next := cmp.Or(s.Properties[step.Value], s.AdditionalProperties)
			if next == nil && !s.PreserveUnknownFields && !s.EmbeddedResource {
				j.Warnf(m.At, diag.DidYouMean(step.Value, slices.Collect(maps.Keys(s.Properties))),
					"the column will be empty, as the kind has no field %s in %s", step.Value, path)
			}
			if s = next; step.Value == "metadata" {
				return // its fields are not in the schema
			}
		case *jsonpath.ArrayNode, *jsonpath.FilterNode:
			s = s.Items
		default:
			return
		}
	}
}
