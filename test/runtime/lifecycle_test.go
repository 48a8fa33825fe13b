package runtime

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestLifecycle(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "  ledger_item: {connectionKeys: {username: name}}\n", "--creation-grace", "1ms")

	for _, kind := range []string{"Item", "Entry"} {
		l.each("create, update, repair and delete an "+kind, func(t *testing.T) {
			name := strings.ToLower(kind)
			o := l.create(kind, name, fmt.Sprintf("forProvider: {name: %s, value: one, tags: {a: b}}, writeConnectionSecretToRef: {name: %[1]s}", name)).AwaitReady()
			made := l.only(name)
			expect.Equal(t, "the external name", externalName(o), made.ID)
			expect.Equal(t, "the default in status", o.Field("status.atProvider.retries"), "3")
			expect.Equal(t, "the generation", o.GetGeneration(), 1)
			expect.Equal(t, "the published secret", l.cluster.Secret(t, l.ns, name).Data("attribute.secret"), made.Secret)

			o.Patch("spec: {forProvider: {value: two}}").AwaitReady()
			expect.Equal(t, "the value", l.only(name).Value, "two")
			expect.Contains(t, o.AwaitEvent("UpdatedExternalResource"), `value: "one" → "two"`)

			made.Value = "drifted"
			l.ledger.Put(made)
			o.Reconcile()
			expect.Equal(t, "the repaired value", l.only(name).Value, "two")

			l.ledger.Remove(made.ID)
			o.Reconcile().AwaitReady()
			expect.Equal(t, "the new external name", externalName(o), l.only(name).ID)
			expect.Equal(t, "the new secret", l.cluster.Secret(t, l.ns, name).Data("attribute.secret"), l.only(name).Secret)

			o.Delete().AwaitGone()
			l.did(name, 2, 2, 1)
			l.awaitRecords(0)
		})
	}

	l.each("the connection Secret has extra keys and is put back", func(t *testing.T) {
		l.item("keys", "", "writeConnectionSecretToRef: {name: keys}").AwaitReady()
		expect.Equal(t, "the extra key", l.cluster.Secret(t, l.ns, "keys").Data("username"), "keys")
		expect.Equal(t, "the restored key", l.cluster.Secret(t, l.ns, "keys").Delete().Data("username"), "keys")
	})

	l.each("a failed create is tried again", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, "refused", ledger.Fail)
		o := l.item("refused", "", "")
		expect.Contains(t, o.AwaitReason("ReconcileError"), "creating the resource")
		l.ledger.Clear(ledger.Create, "refused")
		o.AwaitReady()
		l.did("refused", 1, 0, 0)
	})

	l.each("a failed update of what no read sees stays unsynced until an apply succeeds", func(t *testing.T) {
		o := l.item("blind", "", "").AwaitReady()
		l.ledger.Inject(ledger.Update, "blind", ledger.Fail)
		o.Patch("spec: {forProvider: {retries: 9}}").AwaitReason("ReconcileError")
		expect.Equal(t, "the reason after another look", o.Reconcile().Reason(), "ReconcileError")
		l.ledger.Clear(ledger.Update, "blind")
		o.AwaitReady()
		l.did("blind", 1, 1, 0)
	})

	l.each("an object whose destroy is refused can still be edited, or forgotten", func(t *testing.T) {
		o := l.item("protected", "value: locked", "").AwaitReady()
		l.ledger.Inject(ledger.Destroy, "protected", ledger.Fail)
		o.Delete().AwaitReason("ReconcileError")
		o.Patch("spec: {forProvider: {value: unlocked}}")
		l.awaitValue("protected", "unlocked")
		l.follow(o.Reconcile().AwaitReason("ReconcileError"), "--forget", "")
		o.AwaitGone()
		l.did("protected", 1, 1, 0)
	})

	l.each("a resource that no read finds is not created at every poll", func(t *testing.T) {
		l.ledger.Inject(ledger.Read, "unseen", ledger.Miss)
		o := l.item("unseen", "", "").AwaitReady().Reconcile().AwaitReady()
		message := o.Reconcile().AwaitReason("CreateUnconfirmed")
		l.restart()
		// A new process has to miss the resource twice itself, and says AwaitingResource in between.
		o.Reconcile().AwaitReason("CreateUnconfirmed")
		l.did("unseen", 2, 0, 0)
		l.follow(message, "--create", "")
		o.Await("to be Ready", func() bool { return l.ledger.Count(ledger.Create, "unseen") == 3 })
		l.ledger.Clear(ledger.Read, "unseen")
		o.Reconcile().AwaitReason("ResourceReturned")
		l.did("unseen", 3, 0, 0)
	})

	l.each("a slow apply shows Creating and holds up nothing", func(t *testing.T) {
		var slow []*testenv.Object
		for i := range 40 {
			name := fmt.Sprintf("slow-%d", i)
			l.ledger.Inject(ledger.Create, name, ledger.Hang)
			slow = append(slow, l.item(name, "", ""))
		}
		l.awaitHanging(ledger.Create, ledger.Any, len(slow))
		l.item("quick", "", "").AwaitReady()
		slow[0].Await("to be Creating", func() bool { return slow[0].Condition("Ready").Reason == "Creating" })
		for _, o := range slow {
			l.ledger.Clear(ledger.Create, o.GetName())
		}
		for _, o := range slow {
			l.only(o.AwaitReady().GetName())
		}
	})

	l.each("a provider that is killed is restarted", func(t *testing.T) {
		o := l.item("survivor", "value: one", "").AwaitReady()
		entries := l.ledger.Entries()
		if err := syscall.Kill(entries[len(entries)-1].PID, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		o.Patch("spec: {forProvider: {value: two}}").AwaitReady()
		l.did("survivor", 1, 1, 0)
	})

	l.each("a diff that survives its apply is backed off", func(t *testing.T) {
		o := l.item("skewed", "value: v", "").AwaitReady()
		l.ledger.Inject(ledger.Read, "skewed", ledger.Skew)
		expect.Contains(t, o.Reconcile().AwaitReason("PersistentDiff"), "spec.forProvider.value")
		o.Reconcile().Reconcile()
		expect.Equal(t, "what the provider reports", o.Field("status.pendingChanges[0].from"), `"v!"`)
		l.did("skewed", 1, 1, 0)
		l.ledger.Clear(ledger.Read, "skewed")
		o.Reconcile().AwaitReady()
	})

	l.each("a write-only value reaches the provider and is not stored", func(t *testing.T) {
		l.secret(l.ns, "wo", "value", canary+"-wo")
		o := l.item("wo", "passwordWoSecretRef: {name: wo, key: value}, passwordWoVersion: 1", "writeConnectionSecretToRef: {name: wo-out}").AwaitReady()
		expect.Equal(t, "the value", l.only("wo").PasswordWO, canary+"-wo")
		if stored := unpack(t, l.recordOf(o).Data("record.json.gz")); strings.Contains(stored, canary) {
			t.Fatalf("the record holds the write-only value: %s", stored)
		}
	})

	l.each("a data source is read and never written", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "found", Name: "found", Value: "here", Secret: canary + "-data"})
		o := l.create("Lookup", "found", "forProvider: {id: found}, writeConnectionSecretToRef: {name: found}").AwaitReady()
		expect.Equal(t, "the value", o.Field("status.atProvider.value"), "here")
		expect.Equal(t, "the secret", l.cluster.Secret(t, l.ns, "found").Data("attribute.secret"), canary+"-data")
		l.item("user", "", "valuesFrom: [{field: value, terraformName: data.ledger_item, name: found, attribute: value}]").AwaitReady()
		expect.Equal(t, "the dependant's value", l.only("user").Value, "here")
		o.Delete().AwaitGone()
		l.did("found", 0, 0, 0)
	})
}

// writes names the requests that change something, by method and resource.
func writes(requests []testenv.Request) (names []string) {
	for _, r := range requests {
		for _, resource := range []string{"/status", "/secrets", "/events", "/items", ""} {
			if r.Method != http.MethodGet && strings.Contains(r.Path, resource) {
				names = append(names, fmt.Sprint(r.Method, " ", resource, " ", r.Status))
				break
			}
		}
	}
	return names
}

func TestRequests(t *testing.T) {
	t.Parallel()
	metrics, probes := testenv.FreeAddress(t), testenv.FreeAddress(t)
	l := startItems(t, "--metrics-bind-address", metrics, "--health-probe-bind-address", probes)
	l.secret(l.ns, "password", "value", canary+"-password")
	first := l.item("first", "passwordSecretRef: {name: password, key: value}", "writeConnectionSecretToRef: {name: first}").AwaitReady()
	first.AwaitEvent("CreatedExternalResource")

	l.each("a create is five writes and an event", func(t *testing.T) {
		// A machine so busy that the apply takes a second gets a sixth, for Creating.
		testenv.Eventually(t, func() error {
			l.proxy.Take()
			l.item(fmt.Sprint("counted-", len(l.records())), "", "").AwaitReady().AwaitEvent("CreatedExternalResource")
			requests := l.proxy.Take()
			got := slices.DeleteFunc(writes(requests), func(w string) bool { return w == "POST /events 201" })
			want := []string{"PATCH /items 200", "POST /secrets 201", "PUT /secrets 200", "PATCH /items 200", "PATCH /status 200"}
			if !slices.Equal(got, want) || len(requests) != len(want)+1 {
				return fmt.Errorf("%d requests with the writes %q, want %q and an event", len(requests), got, want)
			}
			return nil
		})
	})

	polls := func(t *testing.T, n int) {
		t.Helper()
		reads := func() (count int) {
			_, after, _ := strings.Cut(get(t, metrics, "/metrics"), `graft_provider_calls_total{call="ReadResource",failed="false",type="ledger_item"} `)
			_, _ = fmt.Sscan(after, &count) // no such line is no call yet
			return count
		}
		want := reads() + n
		testenv.Eventually(t, func() error {
			if got := reads(); got < want {
				return fmt.Errorf("%d reads, want %d", got, want)
			}
			return nil
		})
	}

	l.each("a poll that finds nothing sends no request", func(t *testing.T) {
		first.Annotate("crossplane.io/poll-interval", "1s")
		l.config.Await("to count its users", func() bool { return l.config.Field("status.users") == fmt.Sprint(len(l.records())) })
		polls(t, 2)
		l.proxy.Take()
		polls(t, 2)
		expect.Equal(t, "the requests", fmt.Sprint(l.proxy.Take()), "[]")
	})

	l.each("probes answer, and metrics have Crossplane's names", func(t *testing.T) {
		expect.Equal(t, "liveness", get(t, probes, "/healthz"), "ok")
		expect.Equal(t, "readiness", get(t, probes, "/readyz"), "ok")
		gvk, text := fmt.Sprintf(`{gvk="ledger.ledger.m.%s/v1alpha1, Kind=Item"} %d`, l.domain, len(l.records())), get(t, metrics, "/metrics")
		for _, name := range []string{"exists", "ready", "synced", "first_time_to_readiness_seconds_count", "first_time_to_reconcile_seconds_count"} {
			expect.Contains(t, text, "crossplane_managed_resource_"+name+gvk)
		}
		expect.Contains(t, text, `graft_provider_call_duration_seconds_count{call="ApplyResourceChange"}`)
		l.checkOutput("the metrics", []byte(text))
	})

	l.proxy.Take()
	l.restart()
	polls(t, len(l.records())+1)
	expect.Equal(t, "the writes of a restart", fmt.Sprint(writes(l.proxy.Take())), "[]")
}

func get(t *testing.T, address, path string) string {
	t.Helper()
	response, err := http.Get("http://" + address + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestAppliesAreBounded(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "  ledger_item: {timeouts: {create: 1s}}\n", "--max-applies", "3") // one is kept for others
	l.ledger.Inject(ledger.Create, ledger.Any, ledger.Hang)
	var objects []*testenv.Object
	for i := range 7 {
		objects = append(objects, l.item(fmt.Sprint("queued-", i), "", ""))
	}
	hanging := l.awaitHanging(ledger.Create, ledger.Any, 2)
	late := objects[slices.IndexFunc(objects, func(o *testenv.Object) bool { return o.GetName() == hanging[0].Name })]
	expect.Contains(t, late.AwaitReason("ReconcileError"), "overrun the timeout of 1s")
	expect.Equal(t, "the applies in flight", len(l.ledger.Hanging(ledger.Create, ledger.Any)), 2)
	l.ledger.Clear(ledger.Create, ledger.Any)
	for _, o := range objects {
		l.only(o.AwaitReady().GetName())
	}
}
