package plugin

import (
	"context"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
)

type warningsKey struct{}

// WithWarnings returns a context for calls whose warnings are to go to warn. That is called before each call returns,
// on its goroutine. A warning may quote any value that the provider was given.
func WithWarnings(ctx context.Context, warn func(Diagnostics)) context.Context {
	return context.WithValue(ctx, warningsKey{}, warn)
}

func (c *connection) passOnWarnings(ctx context.Context, all []*tfplugin.Diagnostic) {
	if warn, wanted := ctx.Value(warningsKey{}).(func(Diagnostics)); wanted && len(all) > 0 {
		warn(c.masked(decodeDiagnostics(all, true)))
	}
}
