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
	handlers := [2]http.Handler{graftHandler(), theirHandler()}
	var total costs
	for _, c := range converters() {
		_, kind := c.GroupKind()
		b.Run(kind, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 0))
			var reviews [2][2][][]byte
			for n := range 200 {
				object := randomObject(random, c, n%2)
				for h, handler := range handlers {
					result := convert(b, handler, c, 1-n%2, object)
					convert(b, handler, c, n%2, result)
					reviews[h][0] = append(reviews[h][0], review(c, 1-n%2, object))
					reviews[h][1] = append(reviews[h][1], review(c, n%2, result))
				}
			}
			// They take turns, so that a busy machine slows both.
			const turns = 5
			var own costs
			for n := range 4 * turns {
				h, leg := n%2, n/2%2
				spent := cost(handlers[h], reviews[h][leg]) / turns
				own[h][leg], total[h][leg] = own[h][leg]+spent, total[h][leg]+spent
			}
			own.report(b)
			b.ReportMetric((own[0][0]+own[0][1])/2, "cpu-µs")
			b.ReportMetric((own[1][0]+own[1][1])/2, "peer-cpu-µs")
		})
	}
	b.Run("all", total.report)
}

// costs are those of graft's handler and of the peer's, each on the way there and on the way back.
type costs [2][2]float64

func (c costs) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c[0][0]/c[1][0], "of-peer-there")
	b.ReportMetric((c[0][0]+c[0][1])/(c[1][0]+c[1][1]), "of-peer")
}

// cost returns the CPU microseconds of one review, garbage collection included.
func cost(handler http.Handler, reviews [][]byte) float64 {
	runtime.GC()
	start, n := cpuTime(), 0
	for ; cpuTime()-start < 100*time.Millisecond; n += len(reviews) {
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
