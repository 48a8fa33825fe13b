package observe

import (
	"context"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

const (
	// maxNewWarnings keeps one reconcile's warnings from using up the events that an object may get.
	maxNewWarnings = 10
	// maxWarned bounds Memory.Warned.
	maxWarned = 64
)

// WithWarnings returns a context for calls about the instance's own resource. Their warnings are added to Warnings.
func (o *Observation) WithWarnings(ctx context.Context) context.Context {
	return plugin.WithWarnings(ctx, func(ds plugin.Diagnostics) { o.Warnings = append(o.Warnings, ds...) })
}

// TakeNewWarnings words those of Warnings that it has not returned before, without secrets.
func (o *Observation) TakeNewWarnings() (texts []string) {
	for _, w := range o.Warnings {
		text := o.Screen.Text(problem.DiagnosticText(w, o.FieldRoot(), o.FieldPath))
		if digest := record.Hash(text); len(texts) < maxNewWarnings && !slices.Contains(o.Memory.Warned, digest) {
			texts, o.Memory.Warned = append(texts, text), append(o.Memory.Warned, digest)
		}
	}
	o.Memory.Warned = o.Memory.Warned[max(0, len(o.Memory.Warned)-maxWarned):]
	return texts
}
