package run

import (
	"flag"
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var commit = flag.String("commit", "cffefca", "the commit whose graft BenchmarkBesideCommit compares with")

// BenchmarkBesideCommit creates objects with this checkout's graft and with that of another commit. They take turns
// at going first, and each run has an API server of its own, so that no graft meets what the other has stored.
func BenchmarkBesideCommit(b *testing.B) {
	binaries := [2]string{tool.BuildCommit(b, *commit, "./cmd/graft"), tool.Build(b, "./cmd/graft")}
	names := [2]string{*commit, "checkout"}
	var results [2]series
	for run := range *runs {
		for _, i := range []int{run % 2, 1 - run%2} {
			b.Run(fmt.Sprint("run", run+1, "/", names[i]), func(b *testing.B) {
				f := createWith(b, binaries[i])
				report(b, f)
				results[i].add(f)
			})
		}
	}
	for i, name := range names {
		b.Run("median/"+name, results[i].report)
	}
}

// createWith gives the costs of creating objects. Of the CPU, "own" leaves out the provider's.
func createWith(b *testing.B, binary string) figures {
	r := newRig(b, resources[0])
	r.binary = binary
	c, f := r.graft(b, 0), figures{}
	before := c.pid().ownCPU()
	c.measure(b, func() { c.createAll(b, "new", *objects) }).addTo(f, "create", *objects)
	f["create-own-cpu-s"] = c.pid().ownCPU() - before
	return f
}
