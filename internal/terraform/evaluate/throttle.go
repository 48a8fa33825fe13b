package evaluate

import "sync"

// Throttle lets one costly evaluation compute at a time, so that many of them do not take their memory and the cores all
// at once. Costly are those past expression.CheapSteps. One that waits for its host holds up no other.
// The zero value is ready for use.
type Throttle struct {
	// entering lets only one newcomer compete with the evaluations that have begun, and so hold memory already.
	entering, computing sync.Mutex
}

// throttled is one evaluation's part in a Throttle.
type throttled struct {
	*Throttle
	entered, holds bool
}

func (t *throttled) compute() {
	if t.holds {
		return
	}
	if !t.entered {
		t.entering.Lock()
		defer t.entering.Unlock()
	}
	t.computing.Lock()
	t.entered, t.holds = true, true
}

func (t *throttled) rest() {
	if t.holds {
		t.holds = false
		t.computing.Unlock()
	}
}
