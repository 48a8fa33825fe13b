//go:debug randseednop=0

// Package simulation runs the real controller in memory, on a simulated clock. See docs/internals/simulation.md.
package simulation

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// maxFailures ends a run that has found enough.
	maxFailures = 25
	// shownLines is the end of the trace that a failure shows.
	shownLines = 40
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	// The default handlers limit their rate by the real clock.
	utilruntime.ErrorHandlers = nil
	// One goroutine runs at a time, and handing over is cheapest on one thread.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(800)
	served()
	m.Run()
}

// run says which histories to play.
type run struct {
	first uint64
	// histories and duration each end the run, unless they are zero.
	histories int
	duration  time.Duration
}

// scale multiplies the number of seeds that each test plays by default.
var scale = 1

// runFromEnvironment plays so many seeds, from 1 up, unless the environment says otherwise.
func runFromEnvironment(t *testing.T, histories int) run {
	r := run{first: 1, histories: scale * histories}
	parse := func(name, example string, with func(string) error) {
		if text := os.Getenv(name); text != "" && with(text) != nil {
			t.Fatalf("%s is %q; give it %s", name, text, example)
		}
	}
	parse("GRAFT_SIM_SEED", "a number, or random", func(text string) (err error) {
		if text == "random" {
			r.first = rand.Uint64N(1e15)
			return nil
		}
		r.histories = 1
		r.first, err = strconv.ParseUint(text, 10, 64)
		return err
	})
	parse("GRAFT_SIM_FOR", "a duration such as 10m", func(text string) (err error) {
		r.histories = 0
		r.duration, err = time.ParseDuration(text)
		return cmp.Or(err, unless(r.duration > 0, "too short"))
	})
	parse("GRAFT_SIM_HISTORIES", "a number above zero", func(text string) (err error) {
		r.histories, err = strconv.Atoi(text)
		return cmp.Or(err, unless(r.histories > 0, "too few"))
	})
	return r
}

func (r run) ended(played int, elapsed time.Duration) bool {
	return r.histories > 0 && played >= r.histories || r.duration > 0 && elapsed >= r.duration
}

func TestSimulation(t *testing.T) {
	playHistories(t, runFromEnvironment(t, 80), func(seed uint64) *outcome { return simulate(t, seed, (*world).play) })
}

func playHistories(t *testing.T, r run, play func(seed uint64) *outcome) {
	began, cpuBefore := time.Now(), cpuTime()
	t.Logf("the first seed is %d", r.first)
	played, failures, counts := 0, 0, map[string]int{}
	for ; !r.ended(played, time.Since(began)) && failures < maxFailures; played++ {
		seed := r.first + uint64(played)
		result := play(seed)
		for name, n := range result.counts {
			counts[name] += n
		}
		if r.histories == 1 {
			t.Logf("the trace of seed %d:\n%s", seed, strings.Join(result.lines(), "\n"))
		}
		if v := result.broken; v != nil {
			t.Errorf("seed %d breaks the rule %s after %s: %s", seed, v.rule, v.at.Round(time.Millisecond), v.text)
			if failures++; failures == 1 {
				t.Logf("%s\nFor all of it, run\nGRAFT_SIM_SEED=%d go test ./test/simulation -run '%s$'",
					result.ending(), seed, path.Base(t.Name()))
			}
		}
	}
	elapsed, cpu := time.Since(began), cpuTime()-cpuBefore
	t.Logf("%d histories in %.1f s: %.0f a minute, and %.0f for each minute of CPU time",
		played, elapsed.Seconds(), float64(played)/elapsed.Minutes(), float64(played)/cpu.Minutes())
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%7d %s", counts[name], name)
	}
}

func (o *outcome) ending() string {
	lines := o.lines()
	return "the trace ends with\n" + strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}

// cpuTime is what the process has used. Unlike the time on the clock, it hardly depends on what else the machine does.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// The trace has every call with its time to the nanosecond, so any difference between two runs shows in it.
func TestASeedGivesOneTrace(t *testing.T) {
	r, began := runFromEnvironment(t, 5), time.Now()
	for played := 0; !r.ended(played, time.Since(began)); played++ {
		seed := r.first + uint64(played)
		first, second := simulate(t, seed, (*world).play).lines(), simulate(t, seed, (*world).play).lines()
		same := 0
		for same < min(len(first), len(second)) && first[same] == second[same] {
			same++
		}
		around := func(lines []string) string {
			return strings.Join(lines[max(0, same-5):min(len(lines), same+3)], "\n")
		}
		if same < max(len(first), len(second)) {
			t.Errorf("seed %d gave\n%s\nand then\n%s", seed, around(first), around(second))
		}
	}
}
