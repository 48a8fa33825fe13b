package runtime

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// terminal returns a terminal on which the text has been typed.
func terminal(t *testing.T, typed string) *os.File {
	keyboard := session.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))(t)
	t.Cleanup(func() { _ = keyboard.Close() })
	if err := unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number := session.Must(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))(t)
	screen := session.Must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0))(t)
	t.Cleanup(func() { _ = screen.Close() })
	session.Must(keyboard.WriteString(typed))(t)
	return screen
}

func TestResolvingAllCreatesAsks(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	l.ledger.Inject(ledger.Create, ledger.Any, ledger.Hang)
	objects := []*testenv.Object{l.item("one", "", ""), l.item("two", "", "")}
	waiters := l.awaitHanging(ledger.Create, ledger.Any, len(objects))
	l.graft.Kill()
	(&arena{lane: l}).awaitEnded([]int{waiters[0].PID})
	l.ledger.Clear(ledger.Create, ledger.Any)
	l.start()
	for _, o := range objects {
		o.AwaitReason("CreateUnconfirmed")
	}
	resolve := func(typed string) (string, error) {
		cmd := testenv.Graft(t, "resolve", "items.ledger.ledger.m."+l.domain, "--all", "--create", "-n", l.ns, "--kubeconfig", l.cluster.Kubeconfig)
		cmd.Stdin = terminal(t, typed)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := resolve("\n")
	expect.Contains(t, out, "2 objects", "duplicate", "[y/N]")
	expect.Equal(t, "whether a bare Enter fails", err != nil, true)
	objects[0].Reconcile().AwaitReason("CreateUnconfirmed")

	session.Must(resolve("y\n"))(t)
	for _, o := range objects {
		o.AwaitReady()
	}
	l.did(ledger.Any, 2, 0, 0)
}
