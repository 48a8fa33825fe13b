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
	applying  context.Context
	stop      context.CancelFunc
	verdicts  map[login]plugin.Verdict
	onVerdict func()
}

// login is the provider's block.
type login struct{ account, token string }

func loginOf(c plugin.Config) login { return login{text(c.Value, "address"), text(c.Value, "token")} }

func (p *pool) init(of *process) {
	p.process, p.verdicts, p.onVerdict = of, map[login]plugin.Verdict{}, func() {}
	p.applying, p.stop = context.WithCancel(of.life)
}

func (p *pool) AcquireFor(ctx context.Context, c plugin.Config, user plugin.User) (*plugin.Lease, error) {
	w := p.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &session{world: w, process: p.process, login: loginOf(c), found: map[*resource]bool{}}
	s.subject = w.subjectNamed(user.Name[strings.LastIndex(user.Name, "/")+1:])
	s.name = p.process.name + " " + s.subject.String()
	if err := w.sleep(ctx, w.latency(w.chance(s.name+c.Name))); err != nil {
		return nil, err
	}
	verdict := plugin.Verdict{Known: true}
	if s.token == revokedToken {
		verdict.Err = refusal("the token %s is not accepted", s.token)
	}
	if !p.verdicts[s.login].Known {
		p.verdicts[s.login] = verdict
		p.onVerdict()
	}
	if verdict.Err != nil {
		return nil, verdict.Err
	}
	return &plugin.Lease{Provider: s, AwaitApply: context.Context.Err, Release: func() {}}, nil
}

func (p *pool) AcquireToValidate(ctx context.Context, name string, user plugin.User) (*plugin.Lease, error) {
	return p.AcquireFor(ctx, plugin.Config{Name: name}, user)
}

func (p *pool) Verdict(c plugin.Config) plugin.Verdict {
	p.process.world.mu.Lock()
	defer p.process.world.mu.Unlock()
	return p.verdicts[loginOf(c)]
}

func (p *pool) OnVerdict(changed func())            { p.onVerdict = changed }
func (p *pool) Stop(context.Context)                { p.stop() }
func (p *pool) Schema() *tfschema.Provider          { return served().schema }
func (p *pool) LastSetback(plugin.Config) time.Time { return time.Time{} }
func (p *pool) MaxProcesses() int                   { return 8 }
func (p *pool) Stats() plugin.Stats                 { return plugin.Stats{} }
