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
	// verdict is nil while the try runs.
	verdict atomic.Pointer[plugin.Verdict]
}

// loginVerdict is for a provider that accepts any credentials until it is used. It tries each value once, and again
// while that fails, or when an object begins to fail: the credentials may have been revoked.
func (k *Reconciler) loginVerdict(ctx context.Context, config *inputs.Config, memory *configState) plugin.Verdict {
	last := memory.login
	if last != nil && last.value.RawEquals(config.Plugin.Value) {
		verdict := last.verdict.Load()
		if verdict == nil {
			return plugin.Verdict{}
		}
		stillGood := verdict.Err == nil && !k.pool.LastSetback(config.Plugin).After(last.began)
		if stillGood || verdict.Err != nil && time.Since(last.began) < retryPause {
			return *verdict
		}
	}
	next := &login{value: config.Plugin.Value, began: time.Now()}
	memory.login = next
	go func() {
		next.verdict.Store(&plugin.Verdict{Known: true, Err: k.logIn(ctx, config)})
		k.Request()
	}()
	return plugin.Verdict{}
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
