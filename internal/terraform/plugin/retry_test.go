package plugin_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// as leases the configuration "a" for an object.
func (f *fixture) as(name string) *plugin.Lease {
	f.t.Helper()
	l := session.Must(f.AcquireFor(f.t.Context(), f.config("a", "a"), plugin.User{Namespace: "team", Name: name}))(f.t)
	f.t.Cleanup(l.Release)
	return l
}

func (f *fixture) made(name string) lifecycle.State {
	l := f.as(name)
	defer l.Release()
	return session.Converge(f.t, f.resource(l, "ledger_item"), lifecycle.State{}, fmt.Sprintf(`{"name": %q}`, name))
}

func (f *fixture) read(name string, state lifecycle.State) error {
	l := f.as(name)
	defer l.Release()
	_, err := f.resource(l, "ledger_item").Read(f.t.Context(), state)
	return err
}

// revokeLogins revokes every token but the root token. The provider logs in by making a child of that.
func revokeLogins(t *testing.T, vault *service.Vault) {
	var answer struct {
		Data struct {
			Accessor string
			Keys     []string
		}
	}
	for _, path := range []string{"lookup-self", "accessors?list=true"} {
		_, text := vault.Do(t, http.MethodGet, "auth/token/"+path, "")
		session.Must(0, json.Unmarshal([]byte(text), &answer))(t)
	}
	for _, accessor := range answer.Data.Keys {
		if accessor != answer.Data.Accessor {
			vault.Do(t, http.MethodPost, "auth/token/revoke-accessor", fmt.Sprintf(`{"accessor": %q}`, accessor))
		}
	}
}

func TestExpiredLoginIsRenewedByANewProcess(t *testing.T) {
	t.Parallel()
	vault, binary := service.StartVault(t), tool.Provider(t, "vault")
	schema := session.Must(plugin.LoadSchema(t.Context(), binary))(t)
	pool := session.Must(plugin.NewPool(binary, schema, plugin.PoolOptions{MinRetryAge: time.Nanosecond}))(t)
	t.Cleanup(pool.Close)
	config := plugin.Config{Value: session.Value(t, schema.Config(), string(vault.ProviderConfig))}
	l := session.Must(pool.Acquire(t.Context(), config))(t)
	r := (&session.Session{Schema: schema, Provider: l.Provider}).Resource(t, "vault_policy")

	first := session.Converge(t, r, lifecycle.State{}, `{"name": "first", "policy": "# one"}`)
	revokeLogins(t, vault)
	session.Converge(t, r, lifecycle.State{}, `{"name": "second", "policy": "# two"}`)
	revokeLogins(t, vault)
	if !session.Must(r.Read(t.Context(), first))(t).Exists() {
		t.Error("the policy is gone")
	}
	if starts := pool.Stats().Starts; starts < 3 {
		t.Errorf("%d processes were started, so no login ended", starts)
	}
}

func TestApplyIsRepeatedOnlyIfItChangedNothing(t *testing.T) {
	for _, c := range []struct {
		op       ledger.Op
		fault    ledger.Fault
		succeeds bool
	}{
		{ledger.Create, ledger.Fail, true}, {ledger.Create, ledger.FailAfter, false}, {ledger.Create, ledger.CrashAfter, false},
		{ledger.Update, ledger.Fail, true}, {ledger.Update, ledger.FailAfter, false}, {ledger.Update, ledger.CrashAfter, false},
		{ledger.Destroy, ledger.Fail, true}, {ledger.Destroy, ledger.FailAfter, false}, {ledger.Destroy, ledger.CrashAfter, false},
	} {
		t.Run(fmt.Sprint(c.op, " ", c.fault), func(t *testing.T) {
			f := newFixture(t, plugin.PoolOptions{MinRetryAge: time.Nanosecond})
			var state lifecycle.State
			if c.op != ledger.Create {
				state = f.made("a")
			}
			f.ledger.InjectOnce(c.op, "a", c.fault)
			r := f.resource(f.as("a"), "ledger_item")
			var err error
			if c.op == ledger.Destroy {
				_, err = r.Destroy(t.Context(), state)
			} else {
				config := session.Value(t, r.Schema, `{"name": "a", "value": "new"}`)
				_, err = r.Apply(t.Context(), session.Must(r.Plan(t.Context(), state, config))(t))
			}
			if n := f.ledger.Count(c.op, "a"); n != 1 || (err == nil) != c.succeeds {
				t.Errorf("it took effect %d times, with the error %v", n, err)
			}
		})
	}
}

func TestObjectThatCrashedHasItsOwnProcessUntilItBehaves(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	poison, bystander := f.made("poison"), f.made("bystander")
	f.ledger.Inject(ledger.Read, "bystander", ledger.Hang)
	var reading sync.WaitGroup
	reading.Go(func() {
		if err := f.read("bystander", bystander); err != nil {
			t.Errorf("a read that was in flight at another's crash: %v", err)
		}
	})
	eventually(t, "the read hangs", func() bool { return len(f.ledger.Hanging(ledger.Read, "bystander")) == 1 })
	f.ledger.Inject(ledger.Read, "poison", ledger.Crash)
	reading.Go(func() { _ = f.read("poison", poison) })
	eventually(t, "the process crashes", func() bool { return f.Stats().Crashes > 0 })
	f.ledger.Clear(ledger.Read, "bystander")
	reading.Wait()

	shared := f.pid(f.as("bystander"))
	for range 3 {
		err := f.read("poison", poison)
		if crash, ok := errors.AsType[*plugin.Crash](err); !ok || !crash.InFlight || !errors.Is(err, plugin.ErrNoAnswer) {
			t.Fatalf("got %v", err)
		}
	}
	if !f.Isolates(plugin.User{Name: "poison"}) || f.Isolates(plugin.User{Name: "bystander"}) {
		t.Error("only the object whose calls still crash must be isolated")
	}
	remembered := session.Must(f.AcquireFor(t.Context(), f.config("a", "a"), plugin.User{Name: "earlier", Crashed: true}))(t)
	if f.pid(remembered) == shared {
		t.Error("an object that is known to have crashed a provider got the shared process")
	}
	remembered.Release()
	if !alive(shared) {
		t.Fatal("the shared process crashed again")
	}
	f.ledger.Clear(ledger.Read, "poison")
	session.Must(0, f.read("poison", poison))(t)
	if f.pid(f.as("poison")) != shared {
		t.Error("the object has behaved, and is still kept apart")
	}
}

func TestExpectedRefusalStartsNoProcess(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{MinRetryAge: time.Nanosecond})
	state := f.made("a")
	f.ledger.Inject(ledger.Read, "a", ledger.Fail)
	ctx := plugin.Expecting(t.Context(), func(error) bool { return true })
	if _, err := f.resource(f.as("a"), "ledger_item").Read(ctx, state); err == nil || f.Stats().Starts != 1 {
		t.Errorf("the error is %v after %d starts", err, f.Stats().Starts)
	}
}

func TestCrashOfACallMadeAloneDisturbsNobody(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	poison, bystander := f.made("poison"), f.as("bystander")
	shared := f.pid(bystander)
	f.ledger.Inject(ledger.Read, "poison", ledger.Crash)
	_, err := f.resource(f.as("poison"), "ledger_item").Read(plugin.Alone(t.Context()), poison)
	if _, crashed := errors.AsType[*plugin.Crash](err); !crashed || f.pid(bystander) != shared {
		t.Errorf("the error is %v, and the shared process has gone from %v to %v", err, shared, f.pid(bystander))
	}
}

func TestRepeatedApplyReportsBothErrors(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{MinRetryAge: time.Nanosecond})
	f.ledger.InjectOnce(ledger.Create, "a", ledger.EchoSecrets)
	f.ledger.Inject(ledger.Create, ledger.Any, ledger.Fail)
	r := f.resource(f.as("a"), "ledger_item")
	create := session.Must(r.Plan(t.Context(), lifecycle.State{}, session.Value(t, r.Schema, `{"name": "a"}`)))(t)
	_, err := r.Apply(t.Context(), create)
	expect.Contains(t, fmt.Sprint(err), "rejected", "injected failure")
}
