//go:build e2e

// Suite: versions

package versions

import (
	"os/exec"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/replicas"
)

func TestTwoReplicas(t *testing.T) {
	p := newProject(t, "random", replicas.Settings)
	replicas.Check(t, func(flags ...string) *exec.Cmd {
		return testenv.Graft(t, append([]string{"run", "--config", p.file()}, flags...)...)
	})
}
