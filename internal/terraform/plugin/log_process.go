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
	// lag is how long after a call a line with no ID may be about it.
	lag = time.Second
	// remember is how long after a call its lines are recognised, and its announcement is waited for.
	remember = 10 * time.Second
)

// processLog reads one process's log, and works out which lease each line is about.
//
// The protocol has no request IDs. The provider's library makes them up, and logs each one as its call arrives.
// So calls are sent one at a time, each as soon as the one before has been announced; they still run side by side.
// A line with no ID may be about any of the calls of that moment.
type processLog struct {
	book   *logbook
	config string
	mask   Mask
	// turn is held from sending a call until it is announced.
	turn chan struct{}

	// These belong to the goroutine that writes.
	partial []byte
	level   LogLevel

	// These are guarded by the logbook's lock.
	announces bool
	used      bool
	next      *loggedCall
	calls     []*loggedCall
	requests  map[string]*loggedCall
}

type loggedCall struct {
	speaker      *speaker
	rpc, request string
	ended        time.Time
}

// open returns the log of a new process, and the variables that make the provider write it.
func (b *logbook) open(binary string, r recipe) (*processLog, []string) {
	log := &processLog{
		book: b, config: r.Name, turn: make(chan struct{}, 1), level: LogDebug, requests: map[string]*loggedCall{},
		mask: func(text string) string {
			if r.Mask != nil {
				text = r.Mask(text)
			}
			return hideValues(text, r.Env)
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
	call := &loggedCall{speaker: &l.speaker, rpc: path.Base(c.path(m))}
	hasTurn := false
	select {
	case p.turn <- struct{}{}:
		hasTurn = true
	case <-ctx.Done():
	case <-c.exited:
	}
	p.locked(func() {
		p.used, p.calls = true, append(p.calls, call)
		if hasTurn {
			p.next = call
		}
		if !p.announces {
			p.passTurn(call)
		}
	})
	return func() {
		p.locked(func() { call.ended = time.Now() })
		time.AfterFunc(remember, func() { p.locked(func() { p.forget(call) }) })
	}
}

func (p *processLog) locked(f func()) {
	p.book.mu.Lock()
	defer p.book.mu.Unlock()
	f()
}

func (p *processLog) passTurn(call *loggedCall) {
	if p.next == call {
		p.next = nil
		<-p.turn
	}
}

func (p *processLog) forget(call *loggedCall) {
	p.calls = slices.DeleteFunc(p.calls, func(other *loggedCall) bool { return other == call })
	delete(p.requests, call.request)
	p.passTurn(call)
}

func (p *processLog) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		text, complete := bytes.CutSuffix(part, []byte("\n"))
		p.partial = appendUpTo(p.partial, text, maxLogLine)
		switch {
		case !complete:
			continue
		case len(p.partial) == maxLogLine:
			p.locked(func() { p.book.dropped++ })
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
		p.announces = true
		if call := p.next; call != nil && call.rpc == line.rpc {
			call.request, p.requests[line.request] = line.request, call
			p.passTurn(call)
		}
	}
	// All that an ephemeral resource holds is secret, and it is renewed and closed outside any lease's calls.
	if line.level > p.book.level || strings.Contains(line.rpc, "Ephemeral") {
		return
	}
	if speakers, known := p.speakers(line); known {
		p.book.hold(heldLine{logLine: line, process: p, at: time.Now(), speakers: speakers})
	} else {
		p.book.dropped++
	}
}

// aboutTheProvider matches the calls that graft makes for no lease, in either protocol.
var aboutTheProvider = regexp.MustCompile(`^(Get|Configure|Stop|(Prepare|Validate)ProviderConfig)`)

// speakers returns the leases that a line may be about, if that is known.
func (p *processLog) speakers(line logLine) (speakers []*speaker, known bool) {
	switch call := p.requests[line.request]; {
	case call != nil:
		return []*speaker{call.speaker}, true
	case aboutTheProvider.MatchString(line.rpc):
		return nil, true
	}
	for _, call := range p.calls {
		recent := call.ended.IsZero() || time.Since(call.ended) < lag
		if recent && !slices.Contains(speakers, call.speaker) {
			speakers = append(speakers, call.speaker)
		}
	}
	return speakers, len(speakers) > 0 || !p.used
}
