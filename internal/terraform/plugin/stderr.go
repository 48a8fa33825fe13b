package plugin

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

const (
	maxStartOutput = 1024
	maxLine        = 512
	maxFrames      = 4
)

var (
	// Of a crash's first line, only what the Go runtime words itself is kept: a provider's own text may quote a secret.
	crashLine = regexp.MustCompile(`^(?:panic(?:: runtime error: [a-z ]+[a-z]|: interface conversion|: assignment to entry in nil map)?|fatal error(?:: concurrent map [a-z ]+|: stack overflow|: (?:runtime: )?out of memory)?)`)
	frameLine = regexp.MustCompile(`^\t(?:\S*/)?([^/\s]+/[^/\s]+\.go:\d+)(?: |$)`)
)

// stderrFilter drops a provider's output, which may hold secrets. It keeps only what came before
// the provider was given any value, and the kind and source lines of a crash.
type stderrFilter struct {
	mu      sync.Mutex
	started bool
	start   []byte
	line    []byte
	kind    string
	frames  []string
}

func (f *stderrFilter) Write(data []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.started {
		f.start = appendUpTo(f.start, data, maxStartOutput)
	}
	for line := range bytes.Lines(data) {
		text, complete := bytes.CutSuffix(line, []byte("\n"))
		f.line = appendUpTo(f.line, text, maxLine)
		if complete {
			f.inspect(f.line)
			f.line = f.line[:0]
		}
	}
	return len(data), nil
}

func appendUpTo(to, data []byte, limit int) []byte {
	return append(to, data[:min(len(data), limit-len(to))]...)
}

func (f *stderrFilter) inspect(line []byte) {
	if bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")) {
		f.kind, f.frames = string(crashLine.Find(line)), nil
	} else if f.kind != "" && len(f.frames) < maxFrames {
		if m := frameLine.FindSubmatch(line); m != nil && !bytes.HasPrefix(m[1], []byte("runtime/")) {
			f.frames = append(f.frames, string(m[1]))
		}
	}
}

func (f *stderrFilter) endStart() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.started = true
}

func (f *stderrFilter) startOutput() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(strings.Fields(string(f.start)), " ")
}

// panicReport returns a text such as "panic at vault/mount.go:12", or "" if there was no panic or fatal error.
func (f *stderrFilter) panicReport() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.frames == nil {
		return f.kind
	}
	return f.kind + " at " + strings.Join(f.frames, " < ")
}
