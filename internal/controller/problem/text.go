package problem

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// MaxMessage bounds a condition's message, in bytes.
const MaxMessage = 4000

// Shorten cuts a text down to about limit bytes, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Refused says whether the provider itself has answered with this error.
func Refused(err error) bool {
	_, refused := errors.AsType[plugin.Diagnostics](err)
	return refused
}

// InFieldNames renders an error with any provider diagnostics in it at their fields under root.
func InFieldNames(err error, root string, fieldPath func(cty.Path) string) string {
	diagnostics, ok := errors.AsType[plugin.Diagnostics](err)
	if !ok {
		return err.Error()
	}
	var parts []string
	for _, d := range diagnostics {
		parts = append(parts, DiagnosticText(d, root, fieldPath))
	}
	return strings.Replace(err.Error(), diagnostics.Error(), strings.Join(parts, "; "), 1)
}

// DiagnosticText renders one diagnostic at its field under root.
func DiagnosticText(d plugin.Diagnostic, root string, fieldPath func(cty.Path) string) string {
	if len(d.Path) > 0 {
		return strings.TrimPrefix(root+"."+fieldPath(d.Path), ".") + ": " + d.Message()
	}
	return d.Message()
}
