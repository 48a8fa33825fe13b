package plugin

import (
	"errors"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// connectTo returns a connection whose server fails each call with a code, and whose process only sleeps.
func connectTo(t *testing.T, code codes.Code) *connection {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error {
		return status.Error(code, "from the handler")
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	p := newProcess(Sandbox{Disabled: true})
	p.cmd = exec.Command("sleep", "600")
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	spawned := make(chan error)
	go p.supervise(spawned)
	if err := <-spawned; err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.kill)
	return &connection{process: p, conn: conn}
}

func TestStatusFromTheProviderIsNotACrash(t *testing.T) {
	for _, code := range []codes.Code{codes.Unavailable, codes.Canceled} {
		c := connectTo(t, code)
		err := c.stop(t.Context())
		if c.ended() || !errors.Is(err, ErrNoAnswer) || !strings.HasSuffix(err.Error(), "from the handler") {
			t.Errorf("%s: got %v, and the process has ended: %t", code, err, c.ended())
		}
	}
}

func TestNothingIsSentOnceTheProcessHasEnded(t *testing.T) {
	c := connectTo(t, codes.Internal)
	c.kill()
	<-c.exited
	_, streamErr := c.openStream(t.Context(), listResource, nil)
	for _, err := range []error{c.stop(t.Context()), streamErr} {
		if _, crashed := errors.AsType[*Crash](err); !crashed || errors.Is(err, ErrNoAnswer) {
			t.Errorf("got %v", err)
		}
	}
}

// The pool may close the connection between a call's check of the process and its stream.
func TestClosedConnectionIsExplainedByTheCrash(t *testing.T) {
	c := connectTo(t, codes.Internal)
	c.kill()
	<-c.exited
	_ = c.conn.Close()
	closing := c.conn.Invoke(t.Context(), c.path(readResource), nil, nil)
	for _, sent := range []bool{false, true} {
		err := c.callError(t.Context(), readResource, sent, nil, closing)
		if _, crashed := errors.AsType[*Crash](err); !crashed || errors.Is(err, ErrNoAnswer) != sent {
			t.Errorf("sent=%t: got %v", sent, err)
		}
	}
}
