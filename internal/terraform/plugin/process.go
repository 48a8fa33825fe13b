package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// process is a provider's operating-system process. It is go-plugin's runner, so that graft decides
// how it is started and what becomes of its output.
type process struct {
	cmd     *exec.Cmd
	sandbox Sandbox
	scratch string
	// startCtx kills the process if it ends before started is called.
	startCtx context.Context
	detach   func() bool

	stdout    *os.File
	firstLine string
	stderr    stderrFilter
	exited    chan struct{}
	// closed is set if graft began to end the process while it was still running.
	closed atomic.Bool
}

func newProcess(s Sandbox) *process { return &process{sandbox: s, exited: make(chan struct{})} }

func (p *process) define(ctx context.Context, binary string, env []string, scratch string) {
	p.startCtx, p.scratch = ctx, scratch
	// In a session of its own it gets none of the terminal's signals.
	p.cmd = &exec.Cmd{
		Path: binary, Args: []string{binary}, Env: env, Stderr: &p.stderr, WaitDelay: time.Second,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// Start runs the process.
func (p *process) Start(context.Context) error {
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childEnd.Close()
	p.cmd.Stdout, p.stdout = childEnd, stdout
	spawned := make(chan error)
	go p.supervise(spawned)
	if err := <-spawned; err != nil {
		_ = stdout.Close()
		return explainExec(err)
	}
	p.detach = context.AfterFunc(p.startCtx, p.kill)
	return nil
}

func explainExec(err error) error {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return errors.New("it is not an executable for this operating system and processor")
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("%w; is it a Terraform or OpenTofu provider? "+
			"A script needs --sandbox-read for its interpreter and for what it runs", err)
	}
	return err
}

// supervise owns the process from its start to its end, on a goroutine that ends with it.
func (p *process) supervise(spawned chan<- error) {
	release, err := spawn(p.cmd, p.sandbox, p.scratch)
	spawned <- err
	if err != nil {
		return
	}
	_ = p.cmd.Wait()
	p.kill() // whatever it started
	release()
	close(p.exited)
}

// started ends the start-up, and reports whether the process has outlived it: its context may have killed it.
func (p *process) started() bool {
	p.stderr.endStart()
	return p.detach != nil && p.detach()
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	if !p.ended() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	}
}

// memory returns the resident bytes that no file backs, or zero where there is no /proc.
func (p *process) memory() int64 {
	statm, _ := os.ReadFile("/proc/" + p.ID() + "/statm")
	var size, resident, shared int64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

// Stdout gives go-plugin the first line, which is the handshake, and drops the rest.
func (p *process) Stdout() io.ReadCloser {
	line, _ := bufio.NewReader(p.stdout).ReadSlice('\n')
	p.firstLine = string(line)
	go func() {
		_, _ = io.Copy(io.Discard, p.stdout)
		_ = p.stdout.Close()
	}()
	return io.NopCloser(strings.NewReader(p.firstLine))
}

// Stderr is empty: go-plugin would parse every line and log it.
func (p *process) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

// Wait returns once the process has ended.
func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

// Kill ends the process and its group.
func (p *process) Kill(context.Context) error {
	p.kill()
	return nil
}

// ID is the process ID, or "" if it never ran.
func (p *process) ID() string {
	if p.cmd == nil || p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

// Name is the binary.
func (p *process) Name() string { return p.cmd.Path }

// Diagnose adds nothing: startError words the failure.
func (p *process) Diagnose(context.Context) string { return "" }

// PluginToHost returns the address as it is.
func (p *process) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

// HostToPlugin returns the address as it is.
func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
