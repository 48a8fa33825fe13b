package inputs

import (
	"context"
	"errors"
	"fmt"
)

// ErrConfigPending is wrapped where a plan has no values to start a provider with.
var ErrConfigPending = errors.New("takes values from a resource that has yet to be created or changed")

// currentConfig gives a plan the present values of a configuration that is Pending. Its future values may be unknown,
// which providers replace by defaults that lead elsewhere, or name a login that does not work yet.
func (r *Resolver) currentConfig(ctx context.Context, pending *Config) (*Config, error) {
	today, err := r.Current.Config(ctx, pending.Ref, untracked)
	if err != nil {
		return pending, fmt.Errorf("%s %w", pending.Ref, ErrConfigPending)
	}
	currentConfig := *today
	currentConfig.Pending = !today.Plugin.Value.RawEquals(pending.Plugin.Value)
	return &currentConfig, nil
}
