// Package gen_test measures graft-gen beside controller-gen.
//
// It imports little on purpose: a child's peak memory is never reported as less than this process's.
package gen_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// cost is what a run took, with its children: CPU seconds, and the peak memory of the largest process in MiB.
type cost struct{ cpu, memory float64 }

// measure returns the median of several runs. Each writes to an empty folder, so nothing is skipped as unchanged.
// One run before them warms the page cache and the go command's index.
func measure(b *testing.B, runs int, binary, dir, args string) cost {
	b.Helper()
	var cpu, memory []float64
	for range runs + 1 {
		out := b.TempDir()
		cmd := exec.Command(binary, append(strings.Fields(args), "output:dir="+out)...)
		cmd.Dir = dir
		if text, err := cmd.CombinedOutput(); err != nil || size(b, out) == 0 {
			b.Fatalf("%s wrote %d bytes: %v\n%s", cmd, size(b, out), err, text)
		}
		peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if runtime.GOOS == "darwin" {
			peak /= 1024
		}
		cpu, memory = append(cpu, (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()), append(memory, peak)
		if err := os.RemoveAll(out); err != nil {
			b.Fatal(err)
		}
	}
	return cost{median(cpu[1:]), median(memory[1:])}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func size(b *testing.B, dir string) (total int64) {
	if err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	}); err != nil {
		b.Fatal(err)
	}
	return total
}

func report(b *testing.B, graft, peer cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(graft.cpu, "cpu-s")
	b.ReportMetric(peer.cpu, "peer-cpu-s")
	b.ReportMetric(peer.cpu/graft.cpu, "x-less-cpu")
	b.ReportMetric(graft.memory, "MiB")
	b.ReportMetric(peer.memory, "peer-MiB")
}
