package configstatus

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

const loginTimeout = time.Minute

// login is one try to log in with a configuration's value.
type login struct {
	value cty.Value
	began time.Time
	// result is nil while the try runs.
	result atomic.Pointer[plugin.StartResult]
}

// loginResult is for a provider that accepts any credentials until it is used. It tries each value once, and again
// while that fails, or when an object begins to fail: the credentials may have been revoked.
func (k *Reconciler) loginResult(ctx context.Context, config *inputs.Config, memory *configState) plugin.StartResult {
	last := memory.login
	if last != nil && last.value.RawEquals(config.Plugin.Value) {
		result := last.result.Load()
		if result == nil {
			return plugin.StartResult{}
		}
		stillGood := result.Err == nil && !k.pool.LastNewFailure(config.Plugin).After(last.began)
		if stillGood || result.Err != nil && time.Since(last.began) < retryPause {
			return *result
		}
	}
	next := &login{value: config.Plugin.Value, began: time.Now()}
	memory.login = next
	go func() {
		next.result.Store(&plugin.StartResult{Known: true, Err: k.logIn(ctx, config)})
		k.Request()
	}()
	return plugin.StartResult{}
}

func (k *Reconciler) logIn(ctx context.Context, config *inputs.Config) error {
	lease, err := k.pool.AcquireFor(ctx, config.Plugin, plugin.User{Namespace: config.Ref.Namespace})
	if err != nil {
		return err
	}
	defer lease.Release()
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	return k.checkLogin(ctx, lease.Provider)
}
