package simulation

import "time"

// This rule is about objects that wake each other without end. A later edit may end that, so AtRest need not see it.
// Its limits leave room for what edits and the changes of other objects bring forward.

const backoffWindow = 10 * time.Second

func backoff(_ *world, a *apply) error {
	const limit = 20
	return unless(fewerLately(a.subject.failedAt, limit), "%d applies have failed within %s", limit, backoffWindow)
}

func backoffOfWrites(_ *world, wr *write) error {
	const limit = 250
	return unless(wr.subject == nil || fewerLately(wr.subject.writtenAt, limit),
		"%s is written %d times within %s", wr.subject, limit, backoffWindow)
}

func fewerLately(times []time.Time, limit int) bool {
	return len(times) < limit || time.Since(times[len(times)-limit]) > backoffWindow
}
