package builtin

import (
	"context"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Pool is the plugin.Leaser of the built-in provider. It runs no process, and so has no limit and no status.
type Pool struct{}

func (Pool) AcquireFor(context.Context, plugin.Config, plugin.User) (*plugin.Lease, error) {
	return &plugin.Lease{Provider: provider{}, AwaitApply: context.Context.Err, Release: func() {}}, nil
}

func (p Pool) AcquireToValidate(ctx context.Context, _ string, user plugin.User) (*plugin.Lease, error) {
	return p.AcquireFor(ctx, plugin.Config{}, user)
}

func (Pool) Schema() *tfschema.Provider                 { return Schema() }
func (Pool) LastStart(plugin.Config) plugin.StartResult { return plugin.StartResult{} }
func (Pool) LastNewFailure(plugin.Config) time.Time     { return time.Time{} }
func (Pool) OnStatusChange(func())                      {}
func (Pool) Isolates(plugin.User) bool                  { return false }
func (Pool) MaxProcesses() int                          { return 1 }
func (Pool) Stats() plugin.Stats                        { return plugin.Stats{} }
func (Pool) Stop(context.Context)                       {}
