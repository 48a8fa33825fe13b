package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/parallel"
)

// startup is one provider on its way to being served by RunAll.
type startup struct {
	config *config.Config
	// provider is nil until it has been opened.
	provider *Provider
	// next is the index of the first step that is still to do, and err says why that has failed.
	next int
	err  error
}

// step is one part of a startup. It is taken again after it has failed.
type step func(context.Context, *startup) error

// name tells the provider from the others, also before it is opened.
func (s *startup) name() string {
	if s.provider != nil {
		return s.provider.Name()
	}
	if m := s.config.Module; m != nil {
		return kind.ModuleAPIName(m)
	}
	p := s.config.Provider
	return cmp.Or(p.Name, p.Path, p.Source)
}

// advance takes the steps that are still to do, up to one that fails.
func (s *startup) advance(ctx context.Context, steps []step) {
	for ; s.next < len(steps); s.next++ {
		if s.err = steps[s.next](ctx, s); s.err != nil {
			return
		}
	}
}

// advanceAll advances the startups that have not failed. It is an error if then all have.
func advanceAll(ctx context.Context, startups []*startup, steps []step) error {
	parallel.Do(len(startups), func(i int) {
		if startups[i].err == nil {
			startups[i].advance(ctx, steps)
		}
	}, parallel.Workers(len(startups)))
	var failures []error
	for _, s := range startups {
		if len(startups) == 1 || errors.Is(s.err, project.ErrSameName) {
			return s.err
		}
		if s.err != nil {
			failures = append(failures, fmt.Errorf("provider %s: %w", s.name(), s.err))
		}
	}
	if len(failures) < len(startups) {
		return context.Cause(ctx)
	}
	return errors.Join(failures...)
}

// retry is for a startup that has failed. It returns once all steps are done, or with the cause of ctx.
func (r *runner) retry(ctx context.Context, s *startup, steps []step) error {
	pauses := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 10, Cap: 5 * time.Minute}
	for s.err != nil && ctx.Err() == nil {
		pause, resume := pauses.Step(), metrics.CountFailing(s.name())
		r.set.options.Log.Error(s.err, "a provider cannot start; serving the others", "provider", s.name(), "retryIn",
			pause)
		select {
		case <-time.After(pause):
			s.advance(ctx, steps)
		case <-ctx.Done():
		}
		resume()
	}
	return context.Cause(ctx)
}
