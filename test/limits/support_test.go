package limits

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	defaultCapMiB = 512
	// capSeconds is of CPU time, which a busy machine does not stretch.
	capSeconds = 30
	// maxMessage keeps an error from repeating its input.
	maxMessage = 64 << 10
)

// file writes itself to a path.
type file func(path string) error

type files map[string]file

func text(parts ...string) file {
	return func(path string) error { return os.WriteFile(path, []byte(strings.Join(parts, "")), 0o600) }
}

// huge is a file of 8 GiB that takes no room on disk.
func huge(path string) error { return cmp.Or(text()(path), os.Truncate(path, 8<<30)) }

// endless has no size to go by, as with a pipe.
func endless(path string) error { return os.Symlink("/dev/zero", path) }

func nested(open, inner, end string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

// numbered repeats a format with each number from 1 to n, and the one before it.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, format, i, i-1)
	}
	return b.String()
}

// input is one run of a command in a folder of its own.
type input struct {
	files files
	// refusal is part of the error. It is empty for an input that must work.
	refusal string
	// success is the exit code of a run that works.
	success int
	capMiB  int
}

func (in input) run(t *testing.T, command *exec.Cmd) {
	t.Helper()
	dir := t.TempDir()
	for name, write := range in.files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), write(path)); err != nil {
			t.Fatal(err)
		}
	}
	in.runIn(t, dir, command)
}

func (in input) runIn(t *testing.T, dir string, command *exec.Cmd) {
	t.Helper()
	// Go reserves far more addresses than it uses, so the cap is on data.
	caps := fmt.Sprintf(`ulimit -d %d; ulimit -t %d; exec "$@"`, cmp.Or(in.capMiB, defaultCapMiB)<<10, capSeconds)
	cmd := exec.Command("sh", append([]string{"-c", caps, "sh"}, command.Args...)...)
	cmd.Dir, cmd.Stdin = dir, command.Stdin
	cmd.Env = append(command.Environ(), "PWD="+dir, "GOMAXPROCS=2", "GOGC=",
		"TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	output := string(out)
	code := in.success
	if in.refusal != "" {
		code = 1
	}
	// Go's runtime ends with 2 when it has no memory.
	crashed := strings.Contains(output, "\ngoroutine ")
	if cmd.ProcessState.ExitCode() != code || crashed || !strings.Contains(output, in.refusal) || len(output) > maxMessage {
		t.Errorf("want the refusal %q, got %s and %d bytes:\n%.500s", in.refusal, cmd.ProcessState, len(output), output)
	}
}

// try runs graft with the same arguments on each input.
func try(t *testing.T, arguments string, inputs map[string]input) {
	for name, in := range inputs {
		t.Run(name, func(t *testing.T) { in.run(t, testenv.Graft(t, strings.Fields(arguments)...)) })
	}
}
