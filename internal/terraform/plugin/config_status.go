package plugin

import "time"

// StartResult is how the last start of a process with some configuration has ended.
type StartResult struct {
	// Known is false if there has been none in the last hour.
	Known bool
	// Err may quote any value of the configuration.
	Err error
}

// LastStart says whether the provider accepts a configuration. It starts no process.
func (p *Pool) LastStart(c Config) (result StartResult) {
	spec, err := p.specOf(c)
	if err != nil {
		return StartResult{true, err}
	}
	p.locked(func() {
		if h := p.history.configs[spec.key]; h != nil {
			result = StartResult{h.tried, h.startErr}
		}
	})
	return result
}

// LastNewFailure returns when the provider last began to refuse some user's calls under a configuration. It is zero
// if that has not happened.
func (p *Pool) LastNewFailure(c Config) (at time.Time) {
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

// OnStatusChange sets the function that is called when LastStart or LastNewFailure may have changed.
// It must not block.
func (p *Pool) OnStatusChange(changed func()) { p.locked(func() { p.onStatusChange = changed }) }
