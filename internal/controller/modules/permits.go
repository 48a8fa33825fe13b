package modules

import (
	"sync"

	"github.com/graft-k8s/graft/internal/controller/observe"
)

// Permitter bounds the applies in flight, as a schedule.Turn does.
type Permitter interface {
	TakePermit() bool
	TakeExtraPermit() (release func())
}

// permits gives each instance that applies a permit of its own. Where no other is free, they take turns with the object's.
type permits struct {
	turn Permitter
	// own is full while an instance uses the object's permit.
	own chan struct{}
}

func newPermits(turn Permitter) *permits { return &permits{turn, make(chan struct{}, 1)} }

// forInstance returns the takePermit of one instance, which keeps the permit until its turn ends.
func (p *permits) forInstance(turn observe.Turn) func() bool {
	return sync.OnceValue(func() bool {
		if !p.turn.TakePermit() {
			return false
		}
		select {
		case p.own <- struct{}{}:
		default:
			if release := p.turn.TakeExtraPermit(); release != nil {
				turn.Defer(release)
				return true
			}
			p.own <- struct{}{}
		}
		turn.Defer(func() { <-p.own })
		return true
	})
}
