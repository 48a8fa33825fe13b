// Package importing measures graft import beside tofu plan on the same state, and the commands that follow it.
package importing

import (
	"flag"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var most = flag.Int("most", 10_000, "resources in the largest state")

// Half of the resources each refer to one of the other half.
const config = `
resource "random_string" "a" {
  count   = %[1]d
  length  = 16
  special = false
}
resource "random_id" "b" {
  count       = %[1]d
  byte_length = 8
  keepers     = { of = random_string.a[count.index].result }
}`

func BenchmarkImport(b *testing.B) {
	for n := 1000; n <= *most; n *= 10 {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			e := estate.New(b, testenv.StartCluster(b), "bench", map[string]string{"random": tool.Provider(b, "random")})
			writeState(b, e, n/2)
			e.Import("--dry-run", "--include", "random_string.a[0]") // builds graft, and caches the schema
			b.ReportMetric(0, "ns/op")
			if n == 1000 {
				measure(b, "tofu-", e.Command("plan", "-detailed-exitcode"))
			}
			source := []string{"import", "--state", e.StateFile(), "--source", e.Dir, "--out", b.TempDir()}
			measure(b, "source-", testenv.Graft(b, append(source, e.Arguments()...)...))
			e.Kubectl("", "delete", "--raw", "/api/v1/namespaces/"+estate.GraftNamespace+"/secrets")
			measure(b, "", testenv.Graft(b, append([]string{"import", "--state", e.StateFile(), "--out", e.Out}, e.Arguments()...)...))
			if got := len(e.Manifests()); got != n {
				b.Fatalf("there are %d manifests", got)
			}
		})
	}
}

// measure reports the wall time, and the CPU time and peak memory with the provider's.
func measure(b *testing.B, prefix string, cmd *exec.Cmd) {
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %.2000s", err, out)
	}
	b.ReportMetric(time.Since(began).Seconds(), prefix+"s")
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), prefix+"cpu-s")
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	b.ReportMetric(peak, prefix+"MiB")
}
