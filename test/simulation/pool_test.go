package simulation

import (
	"context"
	"strings"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// revokedToken is the one that the provider refuses.
const revokedToken = secretMark + "revoked"

// pool is the plugin.Leaser of one graft. It runs no process.
type pool struct {
	process *process
	// applying ends when the provider is told to stop, or dies with its graft.
	applying       context.Context
	stop           context.CancelFunc
	starts         map[login]plugin.StartResult
	onStatusChange func()
}

// login is the provider's block.
type login struct{ account, token string }

func loginOf(c plugin.Config) login { return login{text(c.Value, "address"), text(c.Value, "token")} }

func (p *pool) init(of *process) {
	p.process, p.starts, p.onStatusChange = of, map[login]plugin.StartResult{}, func() {}
	p.applying, p.stop = context.WithCancel(of.life)
}

func (p *pool) AcquireFor(ctx context.Context, c plugin.Config, user plugin.User) (*plugin.Lease, error) {
	w := p.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &session{world: w, process: p.process, login: loginOf(c), found: map[*resource]bool{}}
	_, s.user, _ = strings.Cut(user.Name, "/")
	s.subject = w.subjectNamed(s.user)
	if s.name = p.process.name + " " + s.subject.String(); strings.Contains(s.user, "/") {
		s.name = p.process.name + " " + s.user
	}
	if err := w.sleep(ctx, w.latency(w.chance(s.name+c.Name))); err != nil {
		return nil, err
	}
	result := plugin.StartResult{Known: true}
	if s.token == revokedToken {
		result.Err = refusal("the token %s is not accepted", s.token)
	}
	if !p.starts[s.login].Known {
		p.starts[s.login] = result
		p.onStatusChange()
	}
	if result.Err != nil {
		return nil, result.Err
	}
	return &plugin.Lease{Provider: s, AwaitApply: context.Context.Err, Release: func() {}}, nil
}

func (p *pool) AcquireToValidate(ctx context.Context, name string, user plugin.User) (*plugin.Lease, error) {
	return p.AcquireFor(ctx, plugin.Config{Name: name}, user)
}

func (p *pool) LastStart(c plugin.Config) plugin.StartResult {
	p.process.world.mu.Lock()
	defer p.process.world.mu.Unlock()
	return p.starts[loginOf(c)]
}

func (p *pool) OnStatusChange(changed func())          { p.onStatusChange = changed }
func (p *pool) Stop(context.Context)                   { p.stop() }
func (p *pool) Schema() *tfschema.Provider             { return served().schema }
func (p *pool) Isolates(plugin.User) bool              { return false }
func (p *pool) LastNewFailure(plugin.Config) time.Time { return time.Time{} }
func (p *pool) MaxProcesses() int                      { return 8 }
func (p *pool) Stats() plugin.Stats                    { return plugin.Stats{} }
