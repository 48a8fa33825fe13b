package manual

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// Terminal is a reader's shell, with graft and the pinned tools on its PATH and no cluster or login of the machine's.
// A command's folder and exported variables hold for the next.
type Terminal struct {
	// Dir is the folder in which it starts.
	Dir string
	// Servers are the commands that have gone on running, each as if in a terminal of its own.
	Servers []*testenv.Process

	t     testing.TB
	env   []string
	state string
}

// servers has what each command that does not end prints once it is ready.
var servers = map[string]string{
	"graft dev ":    "graft is serving",
	"graft run ":    testenv.Reconciling,
	"vault server ": "Development mode should NOT",
}

// NewTerminal returns a terminal in an empty folder.
func NewTerminal(t testing.TB, mirror Mirror) *Terminal {
	t.Helper()
	home := t.TempDir()
	built := filepath.Dir(tool.Build(t, "./cmd/graft"))
	path := []string{built, filepath.Join(tool.Root(), ".tools", "bin"), os.Getenv("PATH")}
	term := &Terminal{t: t, Dir: t.TempDir(), state: filepath.Join(home, "state"), env: []string{
		"HOME=" + home, "PATH=" + strings.Join(path, ":"), "TMPDIR=" + os.TempDir(), "CHECKPOINT_DISABLE=1",
		"TF_CLI_CONFIG_FILE=" + mirror.Config(), "GRAFT_CACHE_DIR=" + filepath.Join(string(mirror), "cache"),
		"AWS_EC2_METADATA_DISABLED=true", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"),
	}}
	must(t, os.WriteFile(term.state, nil, 0o600))
	return term
}

func (term *Terminal) shell(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-c", fmt.Sprintf("source %q\nset -euo pipefail\n%s", term.state, script))
	cmd.Dir, cmd.Env, cmd.WaitDelay = term.Dir, term.env, time.Second
	return cmd
}

// Try runs a command to its end, and returns all that it printed.
func (term *Terminal) Try(command string) (string, error) {
	ctx, cancel := context.WithTimeout(term.t.Context(), 5*testenv.Patience)
	defer cancel()
	// In a list such as "a && b", set -e lets a failure of a pass.
	script := fmt.Sprintf("%s\n[ $? = 0 ]\n{ export -p; printf 'cd %%q\\n' \"$PWD\"; } >%q", command, term.state)
	out, err := term.shell(ctx, script).CombinedOutput()
	return string(out), err
}

// Run runs a command that has to succeed, and returns all that it printed. It leaves a server running once it is ready.
func (term *Terminal) Run(command string) string {
	term.t.Helper()
	for start, ready := range servers {
		if strings.HasPrefix(command, start) {
			server := testenv.Start(term.t, term.shell(context.Background(), "exec "+command))
			// graft dev needs time to stop its control plane.
			term.t.Cleanup(func() {
				server.Signal(syscall.SIGTERM)
				server.Wait()
			})
			term.Servers = append(term.Servers, server)
			server.AwaitOutput(ready)
			return server.Output()
		}
	}
	out, err := term.Try(command)
	if err != nil {
		term.t.Fatalf("%s: %v\n%s", strings.TrimSpace(command), err, out)
	}
	return out
}

// StopLast ends the newest server, as Ctrl-C would.
func (term *Terminal) StopLast() {
	term.t.Helper()
	last := len(term.Servers) - 1
	term.Servers[last].Stop()
	term.Servers = term.Servers[:last]
}

// Export sets a variable.
func (term *Terminal) Export(name, value string) {
	term.t.Helper()
	term.Run("export " + name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'")
}

// Save writes a file, whose path starts at the present folder.
func (term *Terminal) Save(name, content string) {
	term.t.Helper()
	path := filepath.Join(strings.TrimSpace(term.Run("pwd")), name)
	must(term.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(term.t, os.WriteFile(path, []byte(content), 0o644))
}

// Type runs a command of a page. One that is shown with its output may exit with any code. It is repeated until it
// prints that output, as a reader is slower than a test.
func (term *Terminal) Type(c Command) {
	term.t.Helper()
	if c.Output == "" {
		term.Run(c.Text)
		return
	}
	var first string
	testenv.Eventually(term.t, func() error {
		if out, _ := term.Try(c.Text); !Shows(c.Output, out) {
			first = cmp.Or(first, out)
			return fmt.Errorf("%sprinted first:\n%s\nand last:\n%s\nbut the page shows:\n%s", c.Text, first, out, c.Output)
		}
		return nil
	})
}
