package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
)

const (
	maxMessageSize = 256 << 20
	// A fixed flow-control window spares the pings with which gRPC would size it.
	windowSize          = 4 << 20
	defaultStartTimeout = time.Minute
)

var handshake = goplugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// launch says how to start a process.
type launch struct {
	binary  string
	env     []string
	sandbox Sandbox
	timeout time.Duration
	// log, if set, gets all that the process writes to its standard error.
	log *processLog
}

// findBinary returns the real path of a provider's executable, or says what is wrong with it.
func findBinary(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil, fmt.Errorf("provider binary %s does not exist", path)
	case err != nil:
		return "", nil, fmt.Errorf("provider binary: %w", err)
	case !info.Mode().IsRegular():
		return "", nil, fmt.Errorf(
			"provider binary %s is not a file; name the terraform-provider-… executable itself", path,
		)
	case info.Mode()&0o111 == 0:
		return "", nil, fmt.Errorf(
			"provider binary %s is not executable; if it is the provider and not an archive, run chmod +x on it", path,
		)
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	path, err = filepath.EvalSymlinks(path)
	return path, info, err
}

// start runs the provider and connects to it with mutual TLS. The context bounds the start only.
func (l launch) start(ctx context.Context) (*connection, error) {
	p := newProcess(l.sandbox)
	host := goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]goplugin.PluginSet{5: {}, 6: {}},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		AutoMTLS:         true,
		SkipHostEnv:      true,
		StartTimeout:     l.timeout,
		Logger:           hclog.NewNullLogger(),
		UnixSocketConfig: &goplugin.UnixSocketConfig{},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, scratch string) (runner.Runner, error) {
			p.define(ctx, l.binary, append(environment(l.binary, scratch, l.env), spec.Env...), scratch)
			if l.log != nil {
				p.cmd.Stderr = io.MultiWriter(p.cmd.Stderr, l.log)
			}
			return p, nil
		},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(
				grpc.MaxCallRecvMsgSize(maxMessageSize), grpc.MaxCallSendMsgSize(maxMessageSize),
			),
			grpc.WithStaticStreamWindowSize(windowSize), grpc.WithStaticConnWindowSize(windowSize),
			grpc.WithIdleTimeout(0), grpc.WithDisableRetry(),
		},
	})
	closeProcess := func() {
		if !p.ended() {
			p.closed.Store(true)
		}
		// A frozen process would never answer the request to shut down.
		force := time.AfterFunc(exitGrace, p.kill)
		host.Kill()
		force.Stop()
		_ = os.RemoveAll(p.scratch)
	}
	began := time.Now()
	rpc, err := host.Client()
	timedOut := time.Since(began) >= l.timeout
	if err != nil || !p.started() {
		// The start-up ends only once the process has, or some of its output could be missed.
		closeProcess()
		p.started()
		return nil, l.startError(ctx, p, err, timedOut)
	}
	conn := rpc.(*goplugin.GRPCClient).Conn
	return &connection{process: p, conn: conn, protocol: host.NegotiatedVersion(), close: closeProcess, log: l.log}, nil
}

// deniedAtStart matches what a shell, the dynamic loader or the provider says of a file that it may not use.
var deniedAtStart = regexp.MustCompile(`[Pp]ermission denied|cannot open shared object`)

// startError names the cause of a failed start. The process, if there was one, has ended.
func (l launch) startError(ctx context.Context, p *process, err error, timedOut bool) error {
	const question = "is it a Terraform or OpenTofu provider?"
	var cause string
	switch line := strings.TrimSpace(p.firstLine); {
	case ctx.Err() != nil:
		return fmt.Errorf("starting provider %s: %w", l.binary, context.Cause(ctx))
	case p.ID() == "":
		return fmt.Errorf("cannot run provider %s: %w", l.binary, err)
	case timedOut:
		cause = fmt.Sprintf("did not answer within %s of starting; %s", l.timeout, question)
	case line == "":
		cause = fmt.Sprintf("ended at start (%s) without the plugin handshake; %s", p.cmd.ProcessState, question)
	case strings.Count(line, "|") < 3:
		cause = fmt.Sprintf("printed %.80q in place of the plugin handshake; %s", line, question)
	default:
		cause = "does not speak plugin protocol 5 or 6: " + err.Error()
	}
	if output := p.stderr.startOutput(); output != "" {
		cause += " It said: " + output
		if !l.sandbox.Disabled && deniedAtStart.MatchString(output) {
			cause += " (" + sandboxHint("open") + ")"
		}
	}
	return fmt.Errorf("%s %s", l.binary, hideValues(cause, l.env))
}

// hideValues masks the values of the variables, but for those too short to be credentials.
func hideValues(text string, env []string) string {
	for _, variable := range env {
		if _, value, _ := strings.Cut(variable, "="); len(value) >= 8 {
			text = strings.ReplaceAll(text, value, "(hidden)")
		}
	}
	return text
}
