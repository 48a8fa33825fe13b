// Package ship tests, from outside, the way from a provider's name to an installed provider.
package ship

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func write(t testing.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

// succeed runs a command in a folder, and returns its standard output.
func succeed(t testing.TB, dir string, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%.4000s%.4000s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// fail runs a command in a folder, and wants it to exit 1 with a message.
func fail(t testing.TB, dir string, cmd *exec.Cmd, want string) {
	t.Helper()
	cmd.Dir = dir
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
		t.Errorf("%s: want %q, got %s:\n%s", cmd, want, cmd.ProcessState, out)
	}
}

func graft(t testing.TB, dir string, args ...string) string {
	t.Helper()
	return succeed(t, dir, testenv.Graft(t, args...))
}

func kubectl(t testing.TB, cluster *testenv.Cluster, stdin string, args ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(t, stdin, args...)
	if err != nil {
		t.Fatalf("kubectl %s: %.4000s", args, out)
	}
	return out
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.4000s", part, text)
		}
	}
}

// newModule returns a Go module, example.org/provider, that uses this checkout and its dependencies.
func newModule(t testing.TB) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), read(t, tool.Root(), "go.mod")+tool.Replacements())
	write(t, filepath.Join(dir, "go.sum"), read(t, tool.Root(), "go.sum"))
	succeed(t, dir, exec.Command("go", "mod", "edit", "-module=example.org/provider", "-require="+tool.Module+"@v0.0.0"))
	return dir
}
