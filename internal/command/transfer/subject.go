package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// defaultTimeout bounds one piece of work on a resource, which may take many calls.
const defaultTimeout = 20 * time.Minute

// Subject is one resource on its way in or out.
type Subject struct {
	Provider *Provider
	Kind     *kind.Kind
	Config   record.Ref
	// Screen learns the resource's secrets, and keeps them out of errors.
	Screen *redact.Screen
}

// Configuration resolves a provider configuration, once for all its resources.
func (p *Provider) Configuration(ctx context.Context, ref record.Ref) (*inputs.Config, error) {
	resolve, _ := p.configs.LoadOrStore(ref, sync.OnceValues(func() (*inputs.Config, error) {
		return p.Resolver.ConfigFor(ctx, ref, p.namespace, func(tracked.Input) {})
	}))
	return resolve.(func() (*inputs.Config, error))()
}

// With does work on the resource's type in a running provider. Its error holds no secret.
func (s *Subject) With(ctx context.Context, work func(context.Context, lifecycle.Resource) error) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Kind.Settings.Timeouts.Read, defaultTimeout))
	defer cancel()
	config, err := s.Provider.Configuration(ctx, s.Config)
	if err != nil {
		return err
	}
	lease, err := s.Provider.acquire(ctx, config.Plugin)
	if err != nil {
		return fmt.Errorf("starting the provider with %s: %s", s.Config, config.Secrets.Text(err.Error()))
	}
	defer lease.Release()
	if err := work(ctx, lifecycle.Resource{Provider: lease.Provider, Type: s.Kind.TypeName(), Schema: s.Kind.Schema}); err != nil {
		return errors.New(s.Mask(ctx, err.Error()))
	}
	return nil
}

func (p *Provider) acquire(ctx context.Context, config plugin.Config) (*plugin.Lease, error) {
	if p.pool == nil {
		return builtin.Pool{}.AcquireFor(ctx, config, plugin.User{})
	}
	return p.pool.Acquire(ctx, config)
}

// Mask takes the secrets of the resource and of its configuration out of a provider's message.
func (s *Subject) Mask(ctx context.Context, message string) string {
	if config, err := s.Provider.Configuration(ctx, s.Config); err == nil {
		message = config.Secrets.Text(message)
	}
	return s.Screen.Text(message)
}

// Upgrade brings a state to the provider's present schema.
func (s *Subject) Upgrade(ctx context.Context, r lifecycle.Resource, stored lifecycle.Stored) (lifecycle.State, error) {
	state, err := r.Upgrade(ctx, stored)
	if err != nil {
		return state, fmt.Errorf("upgrading the state: %w", err)
	}
	s.Screen.Learn(state.Value)
	return state, nil
}

// Read refreshes a state. A resource that is not found is an error.
func (s *Subject) Read(ctx context.Context, r lifecycle.Resource, prior lifecycle.State) (lifecycle.State, error) {
	state, err := r.Read(ctx, prior)
	switch {
	case err != nil:
		return state, fmt.Errorf("reading the resource: %w", err)
	case !state.Exists():
		return state, fmt.Errorf("the provider does not find the resource with %s", s.Where(ctx, prior))
	}
	s.Screen.Learn(state.Value)
	return state, nil
}

// Where says where a read of a state looks: the configuration, and those of its settings and of the state's attributes
// that name a place and are no secret.
func (s *Subject) Where(ctx context.Context, state lifecycle.State) string {
	config, err := s.Provider.Configuration(ctx, s.Config)
	if err != nil {
		return s.Config.String()
	}
	var places []string
	for _, name := range slices.Concat(dialect.ScopeAttributes, dialect.PlaceSettings) {
		value := ctypath.StringAt(config.Plugin.Value, name)
		if slices.Contains(dialect.ScopeAttributes, name) {
			value = cmp.Or(ctypath.StringAt(state.Value, name), value)
		}
		if value != "" && s.Mask(ctx, value) == value && !strings.Contains(value, "@") {
			places = append(places, name+" "+value)
		}
	}
	if len(places) == 0 {
		return s.Config.String()
	}
	return s.Config.String() + " (" + strings.Join(places, ", ") + ")"
}

// SortByConfig brings the items of each provider configuration together, and otherwise keeps their order.
// Each configuration needs a process, and only a few of those run at once.
func SortByConfig[T any](items []T, config func(T) record.Ref) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(config(a).Name, config(b).Name) })
}
