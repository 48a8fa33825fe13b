package configstatus

import (
	"context"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

const (
	// retryPause is how long a configuration that the provider has rejected waits for another try.
	retryPause = time.Minute
	maxMessage = 4000
)

// configState is what a Reconciler remembers of one configuration.
type configState struct {
	// tried is the value that the provider was last asked to take, at triedAt.
	tried   cty.Value
	triedAt time.Time
	// published is the Ready condition that the last pass came to, and written the time of the last write.
	published xpv2.Condition
	written   time.Time
	login     *login
}

// readiness returns the Ready condition, or the zero value while there is nothing new to say.
func (k *Reconciler) readiness(
	ctx context.Context, ref record.Ref, obj *managed.Config, memory *configState,
) xpv2.Condition {
	config, err := k.resolver.Config(ctx, ref, k.track)
	if err != nil {
		memory.tried, memory.triedAt = cty.NilVal, time.Now()
		k.RequestIn(retryPause)
		return unavailable(err.Error())
	}
	result := k.pool.LastStart(config.Plugin)
	if k.needsTry(config, obj, memory, result) {
		memory.triedAt = time.Now()
		go k.try(ctx, config)
	}
	memory.tried = config.Plugin.Value
	if result.Known && result.Err == nil && k.checkLogin != nil {
		result = k.loginResult(ctx, config, memory)
	}
	switch {
	case !result.Known:
		return xpv2.Condition{}
	case result.Err != nil:
		k.RequestIn(retryPause)
		return unavailable(config.Secrets.Text(problem.InFieldNames(result.Err, "spec.config", config.Kind.FieldPath)))
	}
	return xpv2.Available()
}

// needsTry says whether to spend a process on a configuration, which its objects may not do for long.
func (k *Reconciler) needsTry(
	config *inputs.Config, obj *managed.Config, memory *configState, result plugin.StartResult,
) bool {
	firstSight := memory.tried == cty.NilVal && memory.triedAt.IsZero()
	ready := obj.Status.Condition(xpv2.TypeReady)
	switch {
	case len(obj.Spec.Config) <= len("{}") && len(obj.Spec.ValuesFrom) == 0 && obj.Spec.Credentials.Source == "":
		// With nothing given, a provider searches its surroundings for credentials. That waits for an object.
		return false
	case result.Known:
		return result.Err != nil && time.Since(memory.triedAt) >= retryPause
	case firstSight:
		return !obj.Status.Is(xpv2.TypeReady) || ready.ObservedGeneration != obj.Generation
	}
	return memory.tried == cty.NilVal || !memory.tried.RawEquals(config.Plugin.Value)
}

// try leaves its result with the pool, which asks for the next pass.
func (k *Reconciler) try(ctx context.Context, config *inputs.Config) {
	if lease, err := k.pool.AcquireFor(ctx, config.Plugin, plugin.User{Namespace: config.Ref.Namespace}); err == nil {
		lease.Release()
	}
}

func unavailable(message string) xpv2.Condition {
	c := xpv2.Unavailable().WithMessage(problem.Shorten(message, maxMessage))
	c.Reason = managed.ReasonConfigUnavailable
	return c
}
