package schedule

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
)

const (
	// maxInterval keeps sums of intervals within a time.Duration.
	maxInterval = 50 * 365 * 24 * time.Hour
	// pollSpacing is the mean time between two polls of one configuration, where the interval leaves room for that.
	pollSpacing = 100 * time.Millisecond
	// batchesAtOnce bounds the mean number of configurations that are being polled. With more than there are
	// processes, they would take each other's away between two polls.
	batchesAtOnce = 2
)

// untilPoll returns the time to an object's next poll, which is between a tenth of the interval and a tenth over it.
// The objects of one configuration are polled one after another, so that one provider process serves them all and can
// then end. The configurations are spread over the interval.
func (q *queue) untilPoll(g grant, interval time.Duration) time.Duration {
	q.mu.Lock()
	spacing := min(pollSpacing, interval/time.Duration(max(1, len(q.items)))*batchesAtOnce)
	batch := min(time.Duration(g.lane.config.objects-g.lane.config.held[turns])*spacing, interval)
	q.mu.Unlock()
	phase := partOf(interval, g.lane.key.config) + partOf(batch, g.item.ref)
	wait := interval - (time.Duration(time.Now().UnixNano())%interval+2*interval-phase)%interval
	if wait < interval/10 {
		wait += interval
	}
	return wait
}

// partOf returns a share of d that is always the same for one ref, in every process, so that a simulation can be
// replayed.
func partOf(d time.Duration, ref record.Ref) time.Duration {
	sum := sha256.Sum256([]byte(ref.Group + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name))
	return time.Duration(float64(d) * float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32))
}
