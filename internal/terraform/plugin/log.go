package plugin

import (
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

const (
	// maxHold is how long a line waits for the secrets that a slow apply may yet return.
	maxHold = 30 * time.Second
	// maxHeld bounds the bytes of the lines that wait. Further lines are counted and dropped.
	maxHeld = 64 << 20
	// flushEvery is the time between two looks for lines that are ready.
	flushEvery = 100 * time.Millisecond
)

// Mask hides the secrets in a text. It must be safe for concurrent use.
type Mask func(string) string

// logbook passes on what a pool's processes log. A call may log a secret that graft learns only from its answer,
// such as a new password, so each line is held until the leases that may have caused it are released.
// A nil logbook logs nothing.
type logbook struct {
	level LogLevel
	out   logr.Logger

	// mu also guards each speaker and processLog.
	mu      sync.Mutex
	held    []heldLine
	size    int
	dropped int
	// flushing keeps the lines of two flushes in order.
	flushing sync.Mutex
}

// speaker is a lease, as the log knows it.
type speaker struct {
	name string
	// mask is nil if the lease's secrets are unknown. Its lines are then dropped.
	mask  Mask
	stage stage
}

// stage says how many of a lease's secrets its mask has. The zero stage has none yet.
type stage int

const (
	// applying has all but those that the apply will return.
	applying stage = iota + 1
	// released has all.
	released
)

type heldLine struct {
	logLine
	process *processLog
	at      time.Time
	// speakers are those that may have caused the line.
	speakers []*speaker
}

func (b *logbook) run(done <-chan struct{}) {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			b.flush(maxHold)
		case <-done:
			return
		}
	}
}

// hold needs the lock.
func (b *logbook) hold(line heldLine) {
	if b.size+line.size > maxHeld {
		b.dropped++
		return
	}
	b.held, b.size = append(b.held, line), b.size+line.size
}

// flush writes the lines whose speakers are all released. It waits for an apply only so long.
func (b *logbook) flush(patience time.Duration) {
	if b == nil {
		return
	}
	b.flushing.Lock()
	defer b.flushing.Unlock()
	var ready []heldLine
	b.mu.Lock()
	b.held = slices.DeleteFunc(b.held, func(line heldLine) bool {
		needed := released
		if time.Since(line.at) >= patience {
			needed = applying
		}
		if slices.ContainsFunc(line.speakers, func(s *speaker) bool { return s.stage < needed }) {
			return false
		}
		// The copies can be read without the lock.
		speakers := make([]*speaker, len(line.speakers))
		for i, s := range line.speakers {
			speakers[i] = new(*s)
		}
		line.speakers = speakers
		ready, b.size = append(ready, line), b.size-line.size
		return true
	})
	dropped := b.dropped
	b.dropped = 0
	b.mu.Unlock()
	for _, line := range ready {
		b.write(line)
	}
	if dropped > 0 {
		b.out.Info("dropped lines of the provider's log that were too long, too many or too late to mask", "lines", dropped)
	}
}

func (b *logbook) write(line heldLine) {
	if slices.ContainsFunc(line.speakers, func(s *speaker) bool { return s.mask == nil }) {
		return
	}
	mask := func(text string) string {
		for _, s := range line.speakers {
			text = s.mask(text)
		}
		return line.process.mask(text)
	}
	values := []any{"providerLevel", line.level.String(), "at", line.at, "providerConfig", line.process.config}
	if len(line.speakers) == 1 {
		values = append(values, "object", line.speakers[0].name)
	}
	for _, f := range line.fields {
		values = append(values, mask(f.name), mask(f.value))
	}
	b.out.Info(mask(line.message), values...)
}

// learn takes the secrets that a lease's user knows by now. It runs on that user's goroutine.
func (b *logbook) learn(l *poolLease, reached stage) {
	if b == nil {
		return
	}
	var mask Mask
	if l.user.Secrets != nil {
		mask = l.user.Secrets()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	l.speaker = speaker{name: l.user.Name, mask: mask, stage: reached}
}
