// Package progress shows that long work is going on. Work that ends within a second shows nothing.
package progress

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const (
	patience     = time.Second
	terminalTick = 200 * time.Millisecond
	logTick      = 5 * time.Second
	eraseLine    = "\r\x1b[K"
)

type writerKey struct{}

// To returns a context whose tasks show on w: as one changing line on a terminal, else as a line
// every few seconds. Tasks of any other context are silent.
func To(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, writerKey{}, w)
}

// Task is one piece of work. It is safe for concurrent use.
type Task struct {
	label       string
	done, total atomic.Int64
	finish      func()
}

// Start begins a task, such as "writing CRDs", of total steps; zero means that they are not counted.
func Start(ctx context.Context, label string, total int) *Task {
	t := &Task{label: label, finish: func() {}}
	t.total.Store(int64(total))
	if w, ok := ctx.Value(writerKey{}).(io.Writer); ok {
		stop := make(chan struct{})
		var showing sync.WaitGroup
		showing.Go(func() { t.show(w, stop) })
		t.finish = sync.OnceFunc(func() {
			close(stop)
			showing.Wait()
		})
	}
	return t
}

// Add counts n more steps as done.
func (t *Task) Add(n int) { t.done.Add(int64(n)) }

// Set replaces both counts.
func (t *Task) Set(done, total int) {
	t.done.Store(int64(done))
	t.total.Store(int64(total))
}

// Done ends the task, after which it writes nothing. It may be called more than once.
func (t *Task) Done() { t.finish() }

func (t *Task) show(w io.Writer, stop <-chan struct{}) {
	format, tick, last := "%s\n", logTick, ""
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		format, tick, last = eraseLine+"%s", terminalTick, eraseLine
	}
	start, shown := time.Now(), false
	for wait := patience; ; wait = tick {
		select {
		case <-stop:
			if shown {
				_, _ = io.WriteString(w, last)
			}
			return
		case <-time.After(wait):
			_, _ = fmt.Fprintf(w, format, t.line(time.Since(start)))
			shown = true
		}
	}
}

func (t *Task) line(elapsed time.Duration) string {
	elapsed = elapsed.Truncate(time.Second)
	if total := t.total.Load(); total > 0 {
		return fmt.Sprintf("%s: %d of %d (%s)", t.label, t.done.Load(), total, elapsed)
	}
	return fmt.Sprintf("%s (%s)", t.label, elapsed)
}
