package plugin

import (
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

const (
	// maxLineDelay is how long a line waits for the secrets that a slow apply may yet return.
	maxLineDelay = 30 * time.Second
	// maxBufferedBytes bounds the bytes of the lines that wait. Further lines are counted and dropped.
	maxBufferedBytes = 64 << 20
	// flushEvery is the time between two looks for lines that are ready.
	flushEvery = 100 * time.Millisecond
)

// Mask hides the secrets in a text. It must be safe for concurrent use.
type Mask func(string) string

// logBuffer passes on what a pool's processes log. A call may log a secret that graft learns only from its answer,
// such as a new password, so each line is held until the leases that may have caused it are released.
// A nil logBuffer logs nothing.
type logBuffer struct {
	level LogLevel
	out   logr.Logger

	// mu also guards each logSource and processLog.
	mu      sync.Mutex
	lines   []bufferedLine
	size    int
	dropped int
	// flushing keeps the lines of two flushes in order.
	flushing sync.Mutex
}

// logSource is a lease, as the log knows it.
type logSource struct {
	name string
	// mask is nil if the lease's secrets are unknown. Its lines are then dropped.
	mask      Mask
	maskStage maskStage
}

// maskStage says how many of a lease's secrets its mask has. Zero means that it has none yet.
type maskStage int

const (
	// applying means that it has all but those that the apply will return.
	applying maskStage = iota + 1
	// released means that it has all.
	released
)

type bufferedLine struct {
	logLine
	process *processLog
	at      time.Time
	// sources are the leases that may have caused the line.
	sources []*logSource
}

func (b *logBuffer) run(done <-chan struct{}) {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			b.flush(maxLineDelay)
		case <-done:
			return
		}
	}
}

// add buffers a line. It needs the lock.
func (b *logBuffer) add(line bufferedLine) {
	if b.size+line.size > maxBufferedBytes {
		b.dropped++
		return
	}
	b.lines, b.size = append(b.lines, line), b.size+line.size
}

// flush writes the lines whose sources are all released. For a lease that is applying, it waits only for applyDelay.
func (b *logBuffer) flush(applyDelay time.Duration) {
	if b == nil {
		return
	}
	b.flushing.Lock()
	defer b.flushing.Unlock()
	var ready []bufferedLine
	b.mu.Lock()
	b.lines = slices.DeleteFunc(b.lines, func(line bufferedLine) bool {
		needed := released
		if time.Since(line.at) >= applyDelay {
			needed = applying
		}
		if slices.ContainsFunc(line.sources, func(s *logSource) bool { return s.maskStage < needed }) {
			return false
		}
		// The copies can be read without the lock.
		sources := make([]*logSource, len(line.sources))
		for i, s := range line.sources {
			sources[i] = new(*s)
		}
		line.sources = sources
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
		b.out.Info(
			"dropped lines of the provider's log that were too long, too many or too late to mask", "lines", dropped,
		)
	}
}

func (b *logBuffer) write(line bufferedLine) {
	if slices.ContainsFunc(line.sources, func(s *logSource) bool { return s.mask == nil }) {
		return
	}
	mask := func(text string) string {
		for _, s := range line.sources {
			text = s.mask(text)
		}
		return line.process.mask(text)
	}
	values := []any{"providerLevel", line.level.String(), "at", line.at, "providerConfig", line.process.config}
	if len(line.sources) == 1 {
		values = append(values, "object", line.sources[0].name)
	}
	for _, f := range line.fields {
		values = append(values, mask(f.name), mask(f.value))
	}
	b.out.Info(mask(line.message), values...)
}

// updateMask takes the secrets that a lease's user knows by now. It runs on that user's goroutine.
func (b *logBuffer) updateMask(l *poolLease, reached maskStage) {
	if b == nil {
		return
	}
	var mask Mask
	if l.user.Secrets != nil {
		mask = l.user.Secrets()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	l.logSource = logSource{name: l.user.Name, mask: mask, maskStage: reached}
}
