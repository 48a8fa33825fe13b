//go:build e2e

// Suite: dist

package ship

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/replicas"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestRealProvidersGiveWorkingGoAndExamples(t *testing.T) {
	for _, name := range []string{"vault", "kubernetes", "aws"} {
		t.Run(name, func(t *testing.T) {
			module := newModule(t)
			graft(t, module, "generate", "--provider", tool.Provider(t, name), "--examples", "--reference", "--go")
			t.Run("examples", func(t *testing.T) { checkExamples(t, module) })
			t.Run("Go", func(t *testing.T) { checkGo(t, module) })
		})
	}
}

func TestGeneratedMainAnswersOnEveryReplica(t *testing.T) {
	module := newModule(t)
	write(t, filepath.Join(module, "graft.yaml"), "provider: {path: "+tool.Provider(t, "random")+"}"+replicas.Settings)
	graft(t, module, "generate", "--go")
	succeed(t, module, exec.Command("go", "build", "-ldflags=-s -w", "./cmd/provider"))
	replicas.Check(t, func(flags ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(module, "provider"), flags...)
		cmd.Dir, cmd.Env = module, testenv.Graft(t).Env
		return cmd
	})
}
