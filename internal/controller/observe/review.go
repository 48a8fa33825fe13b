package observe

import (
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// maxReview bounds, in bytes, the changes of one plan that is shown for approval. An object holds two at most.
const maxReview = 128 << 10

// changeOverhead is about what the JSON of a change takes besides its field and values.
const changeOverhead = 64

// ForReview gives a plan's changes for a person to approve, whole as far as they fit.
// If they do not, long values are cut, and then the list.
func ForReview(o *Observation, p *Plan) (changes []managed.Change, truncated bool) {
	changes = withoutFollowers(o, p.Raw)
	if fitting(changes) == len(changes) {
		return changes, false
	}
	for i, c := range changes {
		changes[i].From, changes[i].To = problem.Shorten(c.From, maxValue), problem.Shorten(c.To, maxValue)
	}
	return changes[:fitting(changes)], true
}

// fitting returns how many of the first changes stay within maxReview.
func fitting(changes []managed.Change) int {
	size := 0
	for i, c := range changes {
		if size += changeOverhead + len(c.Field) + len(c.From) + len(c.To); size > maxReview {
			return i
		}
	}
	return len(changes)
}
