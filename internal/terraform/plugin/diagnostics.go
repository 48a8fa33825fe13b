package plugin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
)

// Diagnostic is an error or a warning from a provider. Path is empty if it is about no one attribute.
type Diagnostic struct {
	Warning         bool
	Summary, Detail string
	Path            cty.Path
}

// Message returns the summary and the detail on one line.
func (d Diagnostic) Message() string {
	text := d.Summary
	if d.Detail != "" && d.Detail != d.Summary {
		text += ": " + d.Detail
	}
	return strings.Join(strings.Fields(text), " ")
}

func (d Diagnostic) equal(e Diagnostic) bool {
	return e.Summary == d.Summary && e.Detail == d.Detail && e.Path.Equals(d.Path)
}

// Diagnostics is what a provider said about one call. As an error it holds errors only.
type Diagnostics []Diagnostic

// Error joins the messages, each after its path in Terraform's spelling.
func (ds Diagnostics) Error() string {
	messages := make([]string, len(ds))
	for i, d := range ds {
		messages[i] = d.Message()
		if len(d.Path) > 0 {
			messages[i] = ctypath.String(d.Path) + ": " + messages[i]
		}
	}
	return strings.Join(messages, "; ")
}

// decodeDiagnostics returns the warnings or the errors. A muxed provider repeats each once per server.
// They are sorted, as providers find them in the order of a map, and a retry is to give the same message.
func decodeDiagnostics(all []*tfplugin.Diagnostic, warnings bool) Diagnostics {
	var ds Diagnostics
	for _, raw := range all {
		d := Diagnostic{raw.Severity == tfplugin.Diagnostic_WARNING, raw.Summary, raw.Detail, decodePath(raw.Attribute)}
		if d.Warning == warnings && !slices.ContainsFunc(ds, d.equal) {
			ds = append(ds, d)
		}
	}
	slices.SortFunc(ds, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(ctypath.String(a.Path), ctypath.String(b.Path)), cmp.Compare(a.Message(), b.Message()))
	})
	return ds
}

func decodePath(raw *tfplugin.AttributePath) cty.Path {
	var path cty.Path
	for _, step := range raw.GetSteps() {
		switch s := step.Selector.(type) {
		case *tfplugin.AttributePath_Step_AttributeName:
			path = path.GetAttr(s.AttributeName)
		case *tfplugin.AttributePath_Step_ElementKeyString:
			path = path.IndexString(s.ElementKeyString)
		case *tfplugin.AttributePath_Step_ElementKeyInt:
			path = path.IndexInt(int(s.ElementKeyInt))
		default:
			return path
		}
	}
	return path
}
