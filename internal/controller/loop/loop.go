// Package loop runs a pass over the cluster whenever one is asked for, and gathers the requests in between.
package loop

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
)

// maxPause bounds the wait after passes that fail.
const maxPause = 10 * time.Second

// Loop is safe for concurrent use.
type Loop struct {
	pass    func(context.Context) error
	pause   time.Duration
	log     logr.Logger
	pending chan struct{}

	mu sync.Mutex
	// planned is the time of the next pass that RequestIn has asked for.
	planned time.Time
}

// New returns a loop that lets pause go by between a request and its pass.
func New(pass func(context.Context) error, pause time.Duration, log logr.Logger) *Loop {
	return &Loop{pass: pass, pause: pause, log: log, pending: make(chan struct{}, 1)}
}

// Request asks for a pass. It never blocks.
func (l *Loop) Request() {
	select {
	case l.pending <- struct{}{}:
	default:
	}
}

// RequestIn asks for a pass within d. One that is planned sooner stands in for it, and must then ask again.
func (l *Loop) RequestIn(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); l.planned.Before(now) || now.Add(d).Before(l.planned) {
		l.planned = now.Add(d)
		time.AfterFunc(d, l.Request)
	}
}

// Run makes a first pass, and then those that are asked for, until ctx ends. It repeats one that fails.
func (l *Loop) Run(ctx context.Context) {
	l.Request()
	initial := wait.Backoff{Duration: l.pause, Factor: 2, Cap: maxPause, Steps: math.MaxInt}
	for backoff := initial; receive(ctx, l.pending) && receive(ctx, time.After(backoff.Step())); {
		err := l.pass(ctx)
		if err == nil || ctx.Err() != nil {
			backoff = initial
			continue
		}
		l.log.V(1).Info("a pass has failed; trying again", "error", err.Error())
		l.Request()
	}
}

func receive[T any](ctx context.Context, from <-chan T) bool {
	select {
	case <-from:
		return true
	case <-ctx.Done():
		return false
	}
}
