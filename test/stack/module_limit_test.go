//go:build e2e

// Suite: modules

package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

const gridModule = `
variable "copies" { default = 1 }
variable "side" { default = 1 }
locals {
  line = range(var.side)
  grid = [for x in local.line : [for y in local.line : { sum = x + y }]]
}
resource "terraform_data" "copy" {
  count = var.copies
  input = length(local.grid)
}
`

// Each of the costly objects takes about 300 MiB before it is refused.
func TestObjectsPastAModulesLimitsHoldUpNoOther(t *testing.T) {
	const costly, capMiB = 12, 800
	w, dir := newWorld(t), t.TempDir()
	expect.Equal(t, "making a folder", os.Mkdir(filepath.Join(dir, "grid"), 0o700), nil)
	write(t, filepath.Join(dir, "grid", "main.tf"), gridModule)
	config := "--config=" + filepath.Join(dir, "graft.yaml")
	w.offline("init", config, "--module", filepath.Join(dir, "grid"), "--kind", "Grid", "--domain", w.domain)
	t.Setenv("GOGC", "100")
	graft := w.start(config)
	grid := func(name, variables string) *testenv.Object {
		return w.create(manifest("modules/Grid", name, "forProvider: {"+variables+"}"))
	}
	expect.Contains(t, grid("many", "copies: 1000000000").AwaitReason("InvalidSpec"), "main.tf:9:", "limit of 1000 instances")

	var refused []*testenv.Object
	for i := range costly {
		refused = append(refused, grid(fmt.Sprint("costly", i), "side: 1000"))
	}
	neighbour, waiting := grid("small", "side: 10").AwaitReady(), 0
	for _, o := range refused {
		if o.Reason() != "InvalidSpec" {
			waiting++
		}
	}
	if t.Logf("the neighbour was Ready before %d of %d", waiting, costly); waiting < costly/2 {
		t.Error("it has waited for the costly objects")
	}
	for _, o := range refused {
		expect.Contains(t, o.AwaitReason("InvalidSpec"), "main.tf:6:", "cost limit of 3000000 steps")
	}
	neighbour.Delete().AwaitGone()
	graft.Stop()
	peak := graft.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" {
		peak >>= 10 // it counts bytes
	}
	if t.Logf("graft has taken %d MiB", peak); peak > capMiB {
		t.Errorf("that is more than %d", capMiB)
	}
}
