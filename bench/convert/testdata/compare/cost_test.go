package compare

import (
	"math/rand/v2"
	"net/http"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// BenchmarkWebhook sends both handlers the same random objects, one to a review and half in each direction.
// Each then gets its own results to convert back, as when a client reads and writes.
func BenchmarkWebhook(b *testing.B) {
	graft, theirs := graftHandler(), theirHandler()
	var graftTotal, theirTotal float64
	for _, c := range converters() {
		_, kind := c.GroupKind()
		b.Run(kind, func(b *testing.B) {
			random, size := rand.New(rand.NewPCG(1, 0)), 0
			var graftReviews, theirReviews [][]byte
			const objects = 200
			for n := range objects {
				object := randomObject(random, c, n%2)
				thereAndBack := func(handler http.Handler) [][]byte {
					result := convert(b, handler, c, 1-n%2, object)
					convert(b, handler, c, n%2, result)
					return [][]byte{review(c, 1-n%2, object), review(c, n%2, result)}
				}
				graftReviews = append(graftReviews, thereAndBack(graft)...)
				theirReviews = append(theirReviews, thereAndBack(theirs)...)
				size += len(object)
			}
			// They take turns, so that a busy machine slows both.
			var ours, peer float64
			const turns = 5
			for range turns {
				ours, peer = ours+cost(graft, graftReviews)/turns, peer+cost(theirs, theirReviews)/turns
			}
			graftTotal, theirTotal = graftTotal+ours, theirTotal+peer
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(size/objects), "bytes/object")
			b.ReportMetric(ours, "cpu-µs")
			b.ReportMetric(peer, "peer-cpu-µs")
			b.ReportMetric(ours/peer, "of-peer")
		})
	}
	b.Run("all", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(graftTotal/theirTotal, "of-peer")
	})
}

// cost returns the CPU microseconds of one review, garbage collection included.
func cost(handler http.Handler, reviews [][]byte) float64 {
	runtime.GC()
	start, n := cpuTime(), 0
	for ; cpuTime()-start < 200*time.Millisecond; n += len(reviews) {
		for _, r := range reviews {
			send(handler, r)
		}
	}
	return float64((cpuTime() - start).Microseconds()) / float64(n)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
