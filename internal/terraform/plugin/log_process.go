package plugin

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// maxLogLine is the longest line that is passed on. A longer one is dropped, as a secret that was cut is not found.
	maxLogLine = 1 << 20
	// lineLag is how long after a call a line with no ID may be about it.
	lineLag = time.Second
	// callRetention is how long after a call its lines are recognised, and its request ID is waited for.
	callRetention = 10 * time.Second
)

// processLog reads one process's log, and works out which lease each line is about.
//
// The protocol has no request IDs. The provider's library makes them up, and logs each one as its call arrives.
// So calls are sent one at a time, each as soon as the ID of the one before is logged. They still run side by side.
// A line with no ID may be about any of the calls of that moment.
type processLog struct {
	logs   *logBuffer
	config string
	mask   Mask
	// sending is full from when a call is sent until its request ID is logged.
	sending chan struct{}

	// These belong to the goroutine that writes.
	partial []byte
	level   LogLevel

	// These are guarded by the logBuffer's lock.
	logsRequestIDs bool
	used           bool
	unlogged       *loggedCall
	calls          []*loggedCall
	requests       map[string]*loggedCall
}

type loggedCall struct {
	logSource    *logSource
	rpc, request string
	ended        time.Time
}

// open returns the log of a new process, and the variables that make the provider write it.
func (b *logBuffer) open(binary string, spec processSpec) (*processLog, []string) {
	log := &processLog{
		logs: b, config: spec.Name, sending: make(chan struct{}, 1), level: LogDebug,
		requests: map[string]*loggedCall{},
		mask: func(text string) string {
			if spec.Mask != nil {
				text = spec.Mask(text)
			}
			return hideValues(text, spec.Env)
		},
	}
	level := strings.ToUpper(b.level.String())
	env := []string{"TF_LOG=" + level, "TF_LOG_PROVIDER_" + loggerName(binary) + "=" + level}
	for _, name := range loggers {
		env = append(env, "TF_LOG_"+name+"="+level)
	}
	return log, append(env, "TF_LOG_SDK_PROTO=TRACE")
}

// begin is called before a lease sends a call, and the result once it has returned.
func (p *processLog) begin(ctx context.Context, l *poolLease, c *connection, m method) (end func()) {
	if p == nil {
		return func() {}
	}
	call := &loggedCall{logSource: &l.logSource, rpc: path.Base(c.path(m))}
	blocksSending := false
	select {
	case p.sending <- struct{}{}:
		blocksSending = true
	case <-ctx.Done():
	case <-c.exited:
	}
	p.locked(func() {
		p.used, p.calls = true, append(p.calls, call)
		if blocksSending {
			p.unlogged = call
		}
		if !p.logsRequestIDs {
			p.unblockSending(call)
		}
	})
	return func() {
		p.locked(func() { call.ended = time.Now() })
		time.AfterFunc(callRetention, func() { p.locked(func() { p.forget(call) }) })
	}
}

func (p *processLog) locked(f func()) {
	p.logs.mu.Lock()
	defer p.logs.mu.Unlock()
	f()
}

func (p *processLog) unblockSending(call *loggedCall) {
	if p.unlogged == call {
		p.unlogged = nil
		<-p.sending
	}
}

func (p *processLog) forget(call *loggedCall) {
	p.calls = slices.DeleteFunc(p.calls, func(other *loggedCall) bool { return other == call })
	delete(p.requests, call.request)
	p.unblockSending(call)
}

func (p *processLog) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		text, complete := bytes.CutSuffix(part, []byte("\n"))
		p.partial = appendUpTo(p.partial, text, maxLogLine)
		switch {
		case !complete:
			continue
		case len(p.partial) == maxLogLine:
			p.locked(func() { p.logs.dropped++ })
		case len(p.partial) > 0:
			line := parseLogLine(string(p.partial), p.level)
			if line.request == "" {
				p.level = line.level
			}
			p.locked(func() { p.add(line) })
		}
		p.partial = p.partial[:0]
	}
	return len(data), nil
}

func (p *processLog) add(line logLine) {
	if line.request != "" && line.message == "Received request" {
		p.logsRequestIDs = true
		if call := p.unlogged; call != nil && call.rpc == line.rpc {
			call.request, p.requests[line.request] = line.request, call
			p.unblockSending(call)
		}
	}
	// All that an ephemeral resource holds is secret, and it is renewed and closed outside any lease's calls.
	if line.level > p.logs.level || strings.Contains(line.rpc, "Ephemeral") {
		return
	}
	if sources, known := p.sources(line); known {
		p.logs.add(bufferedLine{logLine: line, process: p, at: time.Now(), sources: sources})
	} else {
		p.logs.dropped++
	}
}

// aboutTheProvider matches the calls that graft makes for no lease, in either protocol.
var aboutTheProvider = regexp.MustCompile(`^(Get|Configure|Stop|(Prepare|Validate)ProviderConfig)`)

// sources returns the leases that a line may be about, if that is known.
func (p *processLog) sources(line logLine) (sources []*logSource, known bool) {
	switch call := p.requests[line.request]; {
	case call != nil:
		return []*logSource{call.logSource}, true
	case aboutTheProvider.MatchString(line.rpc):
		return nil, true
	}
	for _, call := range p.calls {
		recent := call.ended.IsZero() || time.Since(call.ended) < lineLag
		if recent && !slices.Contains(sources, call.logSource) {
			sources = append(sources, call.logSource)
		}
	}
	return sources, len(sources) > 0 || !p.used
}
