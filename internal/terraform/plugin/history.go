package plugin

import (
	"maps"
	"time"
)

const (
	// maxRetryAge is the age from which a failed call is always repeated in a new process. So failing calls cause
	// about one start in that time.
	maxRetryAge = time.Minute
	// After a start has failed, the next one for that configuration waits for a time that doubles between these.
	minStartBackoff, maxStartBackoff = time.Second, 30 * time.Second
	// historyTTL is how long the history keeps what has not come up again.
	historyTTL = time.Hour
)

// history is what the pool has learnt from earlier processes. The pool's lock guards it.
type history struct {
	configs map[configKey]*configHistory
	// failing holds, by user, when the provider last refused its call.
	failing map[string]time.Time
	// crashes holds, by user, the call that it had in flight when a process crashed.
	crashes map[string]crashedCall
	pruned  time.Time
}

type crashedCall struct {
	method string
	at     time.Time
}

type configHistory struct {
	lastUsed time.Time
	// tried is set once a start has succeeded or failed.
	tried bool
	// startErr is the error of the last start. It answers every reservation until nextStart.
	startErr     error
	nextStart    time.Time
	startBackoff time.Duration
	// newFailures counts the users whose calls have begun to fail since any call last succeeded.
	newFailures int
	// lastNewFailure is when the calls of a named user last began to fail.
	lastNewFailure time.Time
	// loginLifetime is how long a process was last seen to stay logged in. It counts until loginLifetimeExpires.
	loginLifetime        time.Duration
	loginLifetimeExpires time.Time
}

func newHistory() history {
	return history{
		configs: map[configKey]*configHistory{}, failing: map[string]time.Time{}, crashes: map[string]crashedCall{},
	}
}

func (h *history) config(key configKey) *configHistory {
	if h.configs[key] == nil {
		h.configs[key] = &configHistory{}
	}
	h.configs[key].lastUsed = time.Now()
	return h.configs[key]
}

func (h *history) prune() {
	if time.Since(h.pruned) < historyTTL/10 {
		return
	}
	h.pruned = time.Now()
	maps.DeleteFunc(h.configs, func(_ configKey, c *configHistory) bool { return time.Since(c.lastUsed) > historyTTL })
	maps.DeleteFunc(h.failing, func(_ string, at time.Time) bool { return time.Since(at) > historyTTL })
	maps.DeleteFunc(h.crashes, func(_ string, c crashedCall) bool { return time.Since(c.at) > historyTTL })
}

// retryAge is how old a process must be for a user's failed call to be repeated in a new one. It grows while new
// processes do not help.
func (h *history) retryAge(key configKey, user string, least time.Duration) time.Duration {
	if _, failing := h.failing[user]; failing {
		return max(least, maxRetryAge)
	}
	return max(least, min(least<<min(h.config(key).newFailures, 16), maxRetryAge))
}

// recordFailure notes that the provider has refused a call. It says whether a named user has just begun to fail.
func (h *history) recordFailure(key configKey, user string) (isNew bool) {
	_, known := h.failing[user]
	if !known {
		h.config(key).newFailures++
	}
	if user == "" {
		return false
	}
	h.failing[user] = time.Now()
	if !known {
		h.config(key).lastNewFailure = time.Now()
	}
	return !known
}

func (h *history) recordRecovery(user string) { delete(h.failing, user) }

func (h *history) recordCrash(user string, m method) {
	if user != "" {
		h.crashes[user] = crashedCall{m.name, time.Now()}
	}
}

// recordAnswer forgets a user's crash once the same kind of call has had an answer.
func (h *history) recordAnswer(user string, m method) {
	if h.crashes[user].method == m.name {
		delete(h.crashes, user)
	}
}

func (h *history) needsIsolation(user string) bool {
	_, crashed := h.crashes[user]
	return crashed
}

// recordStart notes how a start has ended, and says whether that may change the configuration's status.
func (c *configHistory) recordStart(err error) (changed bool) {
	changed = !c.tried || err != nil || c.startErr != nil
	c.tried = true
	if c.startErr = err; err == nil {
		c.startBackoff = 0
		return changed
	}
	c.startBackoff = min(max(2*c.startBackoff, minStartBackoff), maxStartBackoff)
	c.nextStart = time.Now().Add(c.startBackoff)
	return changed
}

// recentStartError returns why the last process did not start, while it is too early to try again.
func (c *configHistory) recentStartError() error {
	if time.Now().Before(c.nextStart) {
		return c.startErr
	}
	return nil
}

// recordLoginExpiry notes that a call which failed in a process of that age has succeeded in a new one. The cause
// may have been a passing fault, so this counts only for a multiple of that age.
func (c *configHistory) recordLoginExpiry(age time.Duration) {
	c.loginLifetime, c.loginLifetimeExpires = age, time.Now().Add(100*age)
}

// loginExpiresSoon says whether a process of that age is past the middle of its login. An apply that is cut off
// halfway cannot be repeated, so none starts in such a process.
func (c *configHistory) loginExpiresSoon(age time.Duration) bool {
	return time.Now().Before(c.loginLifetimeExpires) && age > c.loginLifetime/2
}
