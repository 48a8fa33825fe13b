package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"time"
)

// Any stands for every name.
const Any = "*"

// Fault is a way for an operation to go wrong.
type Fault string

// The faults. Those that end in After strike once the change has taken effect.
const (
	// Fail returns an error.
	Fail Fault = "fail"
	// FailAfter returns an error; from a create, with the state so far.
	FailAfter Fault = "fail after"
	// Hang waits until the fault is cleared, and then carries on. If the provider is stopped meanwhile, it is Fail.
	Hang Fault = "hang"
	// HangAfter waits likewise. If the provider is stopped meanwhile, it is FailAfter.
	HangAfter Fault = "hang after"
	// Crash panics, with the resource's secrets in the message.
	Crash      Fault = "crash"
	CrashAfter Fault = "crash after"
	// CrashOnMiss, injected into Read for Any, panics in each read that finds nothing.
	CrashOnMiss Fault = "crash on a miss"
	// EchoSecrets returns an error that quotes the token and all the resource's values.
	EchoSecrets Fault = "echo secrets"
	// Warn has ledger_entry add a warning that quotes the password. Injected into Update, it also does so in each plan.
	Warn Fault = "warn"
	// Miss makes a read say that the resource is gone.
	Miss Fault = "miss"
	// Hide, injected into Read, makes every call act as if the resource did not exist, as behind a proxy
	// that answers 404: reads miss, updates fail, and destroys succeed and do nothing.
	Hide Fault = "hide"
	// HideFromRead becomes Hide at the next read. A Hide that begins between a read and the destroy that follows
	// it cannot be told from that destroy's success.
	HideFromRead Fault = "hide from the next read"
	// Lag, injected into Create, hides the new resource likewise for LagTime.
	Lag Fault = "lag"
	// Skew makes a read add "!" to the value, which is a diff that no apply removes.
	Skew Fault = "skew"
	// SkewZone does the same to the zone, which is a diff that no replacement removes.
	SkewZone Fault = "skew zone"
)

// LagTime is how long Lag lasts.
const LagTime = 1500 * time.Millisecond

type injection struct {
	Fault Fault
	Once  bool
}

// Waiter is a call that has reached a Hang or HangAfter.
type Waiter struct {
	Op   Op
	Name string
	PID  int
}

func faultName(op Op, name string) string { return string(op) + "." + name }

// Inject makes the operation go wrong for resources of that name, or of Any, until Clear.
func (l *Ledger) Inject(op Op, name string, f Fault) {
	l.check(folder(l.Dir).write("fault", faultName(op, name), injection{Fault: f}))
}

// InjectOnce makes it go wrong the next time only. A hang still lasts until Clear.
func (l *Ledger) InjectOnce(op Op, name string, f Fault) {
	l.check(folder(l.Dir).write("fault", faultName(op, name), injection{f, f != Hang && f != HangAfter}))
}

// Clear removes a fault, if it is still there, and so releases the calls that hang on it.
func (l *Ledger) Clear(op Op, name string) {
	l.check(os.RemoveAll(folder(l.Dir).path("fault", faultName(op, name))))
}

// Hanging returns the calls that hang in the operation for that name, or for Any. One whose process was killed stays listed.
func (l *Ledger) Hanging(op Op, name string) []Waiter {
	return slices.DeleteFunc(readAll[Waiter](l, "waiter"), func(w Waiter) bool { return w.Op != op || name != Any && w.Name != name })
}

// strike is the fault, if any, that meets one call.
type strike struct {
	Fault
	folder folder
	path   string
	op     Op
	item   Item
	token  string
}

func (s *Service) strike(op Op, item Item) strike {
	if f, ok := s.store.(folder); ok {
		for _, name := range []string{item.Name, Any} {
			path := f.path("fault", faultName(op, name))
			if in, found, _ := readJSON[injection](path); found && (!in.Once || os.Remove(path) == nil) {
				return strike{in.Fault, f, path, op, item, s.Token}
			}
		}
	}
	return strike{}
}

// find returns a resource unless it is hidden.
func (s *Service) find(known Item) (Item, bool, error) {
	item, found, err := s.store.get(known)
	if !found || time.Now().UnixNano() < item.VisibleAt {
		return Item{}, false, err
	}
	if f, ok := s.store.(folder); ok {
		for _, name := range []string{item.Name, Any} {
			path := f.path("fault", faultName(Read, name))
			if in, _, _ := readJSON[injection](path); in.Fault == Hide && (!in.Once || os.Remove(path) == nil) {
				return Item{}, false, nil
			}
		}
	}
	return item, true, nil
}

func (s strike) before(ctx context.Context) error {
	if s.Fault == EchoSecrets {
		return fmt.Errorf("rejected %s", s.secrets())
	}
	return s.act(ctx, Fail, Hang, Crash)
}

func (s strike) after(ctx context.Context) error { return s.act(ctx, FailAfter, HangAfter, CrashAfter) }

func (s strike) secrets() string { return fmt.Sprintf("%+v with token %s", s.item, s.token) }

func (s strike) act(ctx context.Context, fail, hang, crash Fault) error {
	switch s.Fault {
	case fail:
		return fmt.Errorf("injected failure of %s", s.op)
	case hang:
		return s.wait(ctx)
	case crash:
		panic("injected crash on " + s.secrets())
	}
	return nil
}

func (s strike) wait(ctx context.Context) error {
	id := rand.Text()
	if err := s.folder.write("waiter", id, Waiter{s.op, s.item.Name, os.Getpid()}); err != nil {
		return err
	}
	defer func() { _ = os.Remove(s.folder.path("waiter", id)) }()
	for {
		if in, _, _ := readJSON[injection](s.path); in.Fault != s.Fault {
			return nil
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("stopped: %w", ctx.Err())
	}
}

// Warns says whether Warn is injected into the operation for the resource.
func (s *Service) Warns(op Op, item Item) bool { return s.injected(op, item.Name, Warn) }

func (s *Service) injected(op Op, name string, fault Fault) bool {
	f, ok := s.store.(folder)
	if !ok {
		return false
	}
	in, _, _ := readJSON[injection](f.path("fault", faultName(op, name)))
	return in.Fault == fault
}
