package schedule

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

const (
	// maxInterval keeps sums of intervals within a time.Duration.
	maxInterval = 50 * 365 * 24 * time.Hour
	// pollSpacing is the mean time between two polls of one configuration, where the interval leaves room for that.
	pollSpacing = 100 * time.Millisecond
	// batchesAtOnce bounds the mean number of configurations that are being polled. If there were more of them than
	// provider processes, each would lose its process between two polls.
	batchesAtOnce = 2
)

// untilPoll returns the time to the key's next poll, which is between 0.1 and 1.1 times the interval. The keys of one
// configuration are polled in a batch, so that one provider process serves them all and can then end. The batches are
// spread over the interval.
func (t *Turn[M]) untilPoll(interval time.Duration) time.Duration {
	spacing := min(pollSpacing, interval/time.Duration(len(t.scheduler.items))*batchesAtOnce)
	batch := min(time.Duration(t.flow.ConfigGroup().Size())*spacing, interval)
	phase := fraction(interval, hashOf(ObjectKey(t.flow.Config()).String())) + fraction(batch, t.item.hash)
	wait := interval - (time.Duration(time.Now().UnixNano())%interval+2*interval-phase)%interval
	if wait < interval/10 {
		wait += interval
	}
	return wait
}

// jitter changes a delay by up to a tenth either way, so that keys that fail together are not retried together.
func jitter(d time.Duration, hash uint64) time.Duration { return d - d/10 + fraction(d/5, hash) }

// fraction returns the part of d that a hash stands for.
func fraction(d time.Duration, hash uint64) time.Duration {
	return time.Duration(float64(d) * float64(hash>>32) / (1 << 32))
}

// hashOf returns the same number for a name in every process.
func hashOf(name string) uint64 {
	sum := sha256.Sum256([]byte(name))
	return binary.BigEndian.Uint64(sum[:])
}
