package plugin

import "time"

// Verdict is how the last start of a process with some configuration has ended.
type Verdict struct {
	// Known is false if there has been none in the last hour.
	Known bool
	// Err may quote any value of the configuration.
	Err error
}

// Verdict says whether the provider takes a configuration. It starts no process.
func (p *Pool) Verdict(c Config) (v Verdict) {
	spec, err := p.specOf(c)
	if err != nil {
		return Verdict{true, err}
	}
	p.locked(func() {
		if h := p.history.configs[spec.key]; h != nil {
			v = Verdict{h.tried, h.startErr}
		}
	})
	return v
}

// LastSetback returns when the provider last began to refuse a user's calls under a configuration, or the zero time.
func (p *Pool) LastSetback(c Config) (at time.Time) {
	spec, err := p.specOf(c)
	if err != nil {
		return at
	}
	p.locked(func() {
		if h := p.history.configs[spec.key]; h != nil {
			at = h.lastNewFailure
		}
	})
	return at
}

// OnVerdict has changed called, in place of any earlier function, when a Verdict or a LastSetback may have changed.
// It must not block.
func (p *Pool) OnVerdict(changed func()) { p.locked(func() { p.onStatusChange = changed }) }
