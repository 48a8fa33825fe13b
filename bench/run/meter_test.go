package run

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// pid is a process, read from /proc. One that has ended reads as zero.
type pid int

func (p pid) file(name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name))
	return string(data)
}

// stat returns the sum of fields of /proc/PID/stat, numbered as in proc(5).
func (p pid) stat(numbers ...int) (sum float64) {
	text := p.file("stat")
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	for _, n := range numbers {
		if n-3 < len(fields) {
			value, _ := strconv.ParseFloat(fields[n-3], 64)
			sum += value
		}
	}
	return sum
}

func (p pid) children() (found []pid) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		if n, _ := strconv.Atoi(filepath.Base(path)); p != 0 && pid(pid(n).stat(4)) == p {
			found = append(found, pid(n))
		}
	}
	return found
}

// ticks is how many units of /proc's times make a second.
const ticks = 100

// ownCPU returns the seconds that the process itself has used.
func (p pid) ownCPU() float64 { return p.stat(14, 15) / ticks }

// cpu returns the seconds that the process and its children, living or ended, have used.
func (p pid) cpu() float64 {
	seconds := p.stat(14, 15, 16, 17) / ticks
	for _, child := range p.children() {
		seconds += child.cpu()
	}
	return seconds
}

// memory returns a line of /proc/PID/status in MiB: VmRSS now, or VmHWM at its peak.
func (p pid) memory(line string) float64 { return p.mebibytes("status", line) }

func (p pid) mebibytes(file, line string) float64 {
	_, rest, _ := strings.Cut(p.file(file), line+":")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

func (p pid) childMemory(line string) (sum float64) {
	for _, child := range p.children() {
		sum += child.memory(line)
	}
	return sum
}

func controlPlaneCPU() (seconds float64) {
	for _, child := range pid(os.Getpid()).children() {
		if name := strings.TrimSpace(child.file("comm")); name == "etcd" || name == "kube-apiserver" {
			seconds += child.cpu()
		}
	}
	return seconds
}

// samples is a page of Prometheus metrics.
type samples string

func scrape(b testing.TB, client *http.Client, url string) samples {
	response, err := client.Get(strings.TrimSuffix(url, "/") + "/metrics")
	check(b, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		b.Fatalf("metrics of %s: %s", url, response.Status)
	}
	return samples(session.Must(io.ReadAll(response.Body))(b))
}

// sum adds up the series of a metric whose labels hold all of the given texts.
func (s samples) sum(metric string, labels ...string) (total float64) {
lines:
	for line := range strings.Lines(string(s)) {
		if !strings.HasPrefix(line, metric+"{") {
			continue
		}
		for _, label := range labels {
			if !strings.Contains(line, label) {
				continue lines
			}
		}
		value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		total += value
	}
	return total
}

// cost is what a stretch of work took. Writes leave out events, and a user's own creates and deletes.
// The API server cuts a watch whose client falls behind.
type cost struct{ seconds, cpu, serverCPU, writes, conflicts, reads, events, cutWatches float64 }

// requests reads the API server's own counts, so that no proxy slows anything down.
func (r *rig) requests(b testing.TB) (c cost) {
	const metric = "apiserver_request_total"
	page := scrape(b, r.http, r.Config.Host)
	for _, resource := range []string{r.resource.plural, "secrets"} {
		of := `resource="` + resource + `"`
		for _, verb := range []string{"PUT", "PATCH", "APPLY"} {
			c.writes += page.sum(metric, of, `verb="`+verb+`"`)
		}
		c.conflicts += page.sum(metric, of, `code="409"`)
		c.reads += page.sum(metric, of, `verb="GET"`) + page.sum(metric, of, `verb="LIST"`)
	}
	c.writes += page.sum(metric, `resource="secrets"`, `verb="POST"`) + page.sum(metric, `resource="secrets"`, `verb="DELETE"`)
	c.events = page.sum(metric, `resource="events"`, `verb="POST"`) + page.sum(metric, `resource="events"`, `verb="PATCH"`)
	c.cutWatches = page.sum("apiserver_terminated_watchers_total")
	return c
}

// measure times the work. The other counts run on until the controller has gone quiet, as events and
// late reconciles trail behind it.
func (c *controller) measure(b testing.TB, work func()) cost {
	c.awaitQuiet()
	before := c.requests(b)
	before.cpu, before.serverCPU = c.pid().cpu(), controlPlaneCPU()
	start := time.Now()
	work()
	seconds := time.Since(start).Seconds()
	c.awaitQuiet()
	cpu, serverCPU := c.pid().cpu(), controlPlaneCPU()
	after := c.requests(b)
	return cost{
		seconds, cpu - before.cpu, serverCPU - before.serverCPU,
		after.writes - before.writes, after.conflicts - before.conflicts, after.reads - before.reads, after.events - before.events,
		after.cutWatches - before.cutWatches,
	}
}

// awaitQuiet waits, for half a minute at most, for a second in which the controller and the control plane do next to nothing.
func (c *controller) awaitQuiet() {
	if c.poll > 0 {
		return
	}
	for range 30 {
		own, server := c.pid().cpu(), controlPlaneCPU()
		if time.Sleep(time.Second); c.pid().cpu()-own < 0.025 && controlPlaneCPU()-server < 0.1 {
			return
		}
	}
}

func (c cost) addTo(f figures, work string, objects int) {
	n := float64(objects)
	for unit, value := range (figures{
		"s": c.seconds, "cpu-s": c.cpu, "server-cpu-s": c.serverCPU, "cut-watches": c.cutWatches,
		"writes/obj": c.writes / n, "conflicts/obj": c.conflicts / n, "reads/obj": c.reads / n, "events/obj": c.events / n,
	}) {
		f[work+"-"+unit] = value
	}
}
