package plugin

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// start returns a process that has its configuration.
func (p *Pool) start(ctx context.Context, spec processSpec) (*connection, error) {
	sandbox := p.options.Sandbox
	sandbox.ReadPaths = slices.Concat(sandbox.ReadPaths, spec.ReadPaths)
	env := slices.Concat(p.gcSettings(), spec.Env)
	l := launch{binary: p.binary, env: env, sandbox: sandbox, timeout: p.options.StartTimeout}
	release, err := p.acquireStartSlot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	t, err := p.loadCapabilities(ctx, l)
	if err != nil {
		return nil, err
	}
	if p.logs != nil {
		log, logEnv := p.logs.open(p.binary, spec)
		l.log, l.env = log, append(env, logEnv...)
	}
	c, err := l.start(ctx)
	if err != nil {
		return nil, err
	}
	c.onCall = p.options.OnCall
	timedOut := fmt.Errorf("it took over %s: %w", p.options.StartTimeout, context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(ctx, p.options.StartTimeout, timedOut)
	defer cancel()
	if err = p.prepare(ctx, c, t); err == nil && spec.configured() {
		err = p.configure(ctx, c, spec, release)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("configuring the provider: %w", err)
	}
	return c, nil
}

// maxStartSlotTime is how long a start may keep others waiting for its slot.
const maxStartSlotTime = 10 * time.Second

// acquireStartSlot lets only as many processes start at once as there are processors. Up to its login a start only
// computes, so more of them would each take longer, and all hold their memory meanwhile.
// release may be called more than once.
func (p *Pool) acquireStartSlot(ctx context.Context) (release func(), err error) {
	if err := p.startSlots.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	releaseOnce := sync.OnceFunc(func() { p.startSlots.Release(1) })
	overdue := time.AfterFunc(maxStartSlotTime, releaseOnce)
	return func() {
		overdue.Stop()
		releaseOnce()
	}, nil
}

// configure gives a new process its configuration. It calls beforeNetwork before any wait for the network.
func (p *Pool) configure(ctx context.Context, c *connection, spec processSpec, beforeNetwork func()) (err error) {
	block := spec.block
	if spec.Ephemeral != nil {
		beforeNetwork()
		if block, err = p.openEphemeralConfig(ctx, c, spec); err != nil {
			return err
		}
	}
	// On each validation an SDK provider also checks all of its own schemas, which is nine tenths of AWS's start.
	if spec.Ephemeral != nil || !spec.Valid && !p.hasAccepted(spec.key) {
		if err := c.validateConfig(ctx, block); err != nil {
			return err
		}
	}
	beforeNetwork()
	return c.configure(ctx, block)
}

// hasAccepted says whether the last process with this configuration started well.
func (p *Pool) hasAccepted(key configKey) (accepted bool) {
	p.locked(func() {
		h := p.history.configs[key]
		accepted = h != nil && h.tried && h.startErr == nil
	})
	return accepted
}

// largeProvider is the number of resource types from which a provider's heap starts at tens of megabytes.
const largeProvider = 300

// gcSettings lets a small provider's heap grow further between collections. With a few megabytes live,
// it would otherwise collect every few calls.
func (p *Pool) gcSettings() []string {
	if len(p.schema.ResourceNames()) >= largeProvider {
		return nil
	}
	return []string{"GOGC=300"}
}
