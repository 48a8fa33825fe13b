package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/command/controlplane"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// Process is a program that runs beside a test, and is ended with it. Its output is shown if the test fails.
type Process struct {
	*exec.Cmd
	t    testing.TB
	log  string
	done chan struct{}
}

// Graft returns the command for the graft binary, with a cache of the checkout's own.
func Graft(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(tool.Build(t, "./cmd/graft"), args...)
	// A test may itself run in a pod, whose cluster and defaults are none of its business.
	// The Makefile's GOGC is for the servers and tools: graft is tested with its own defaults.
	cache := filepath.Join(tool.Root(), "bin", "test", "cache")
	cmd.Env = append(os.Environ(), "GRAFT_CACHE_DIR="+cache, "KUBERNETES_SERVICE_HOST=", "GOGC=")
	return cmd
}

// RunGraft runs the graft binary against the cluster to its end, and returns all that it printed.
func (c *Cluster) RunGraft(t testing.TB, args ...string) (string, error) {
	t.Helper()
	out, err := Graft(t, append(args, "--kubeconfig", c.Kubeconfig)...).CombinedOutput()
	return string(out), err
}

// StartGraft starts `graft run` on the cluster with further arguments, and returns once it reconciles.
func (c *Cluster) StartGraft(t testing.TB, args ...string) *Process {
	t.Helper()
	p := Start(t, Graft(t, append([]string{"run", "--kubeconfig", c.Kubeconfig}, args...)...))
	p.AwaitOutput(Reconciling)
	return p
}

// Reconciling is what graft logs when it has begun to reconcile.
const Reconciling = "msg=reconciling"

// Start starts a program.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "output")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &Process{Cmd: cmd, t: t, log: log.Name(), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Wait reports the exit code
		close(p.done)
	}()
	t.Cleanup(func() {
		p.Signal(syscall.SIGTERM)
		select {
		case <-p.done:
		case <-time.After(5 * time.Second):
			p.Kill()
		}
		out := p.Output()
		// The race detector also sets the exit code, but that of a killed program says nothing.
		if _, report, raced := strings.Cut(out, "WARNING: DATA RACE"); raced {
			t.Errorf("%s has a data race:%s", filepath.Base(cmd.Path), report[:min(len(report), 8000)])
		}
		if t.Failed() {
			t.Logf("output of %s:\n%s", filepath.Base(cmd.Path), out[max(0, len(out)-6000):])
		}
	})
	return p
}

// Background runs a function until the test ends, and fails the test if it returns an error.
func Background(t testing.TB, run func(context.Context) error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := run(t.Context()); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-done })
}

// Output returns all that the program has printed.
func (p *Process) Output() string {
	out, err := os.ReadFile(p.log)
	if err != nil {
		p.t.Error(err)
	}
	return string(out)
}

// AwaitOutput waits for the program to print text, and fails the test if it ends without.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	Eventually(p.t, func() error {
		ended := p.Ended()
		if strings.Contains(p.Output(), text) {
			return nil
		}
		if ended {
			p.t.Fatalf("%s ended without printing %q", filepath.Base(p.Path), text)
		}
		return fmt.Errorf("%s has not printed %q", filepath.Base(p.Path), text)
	})
}

// Ended says whether the program has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(s syscall.Signal) {
	if err := p.Process.Signal(s); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Error(err)
	}
}

// Wait waits for the program to end, and returns its exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s has not ended", filepath.Base(p.Path))
	}
	return p.ProcessState.ExitCode()
}

// Kill ends the program at once.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop sends SIGTERM, and fails the test unless the program exits cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 0 {
		p.t.Fatalf("%s exited with %d after SIGTERM", filepath.Base(p.Path), code)
	}
}

// FreeAddress returns a loopback address on which nothing listens, and keeps it for this test.
func FreeAddress(t testing.TB) string {
	t.Helper()
	address, err := controlplane.ReserveAddress()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(address.Release)
	return address.String()
}

// StartControllerManager runs the controllers that delete namespaces and collect garbage, and any others.
func (c *Cluster) StartControllerManager(t testing.TB, others ...string) {
	t.Helper()
	controllers := append([]string{"namespace-controller", "garbage-collector-controller"}, others...)
	Start(t, exec.Command(tool.Path(t, "kube-controller-manager"), "--kubeconfig", c.Kubeconfig, "--leader-elect=false",
		"--controllers="+strings.Join(controllers, ","), "--bind-address=127.0.0.1", "--secure-port=0"))
}
