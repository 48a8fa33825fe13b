//go:build e2e

// Suite: neighbours

package runtime

import (
	"context"
	"flag"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// These run at graft's default limits. They log the neighbour's times, and assert only what holds at any speed.
func TestNeighboursAtFullSize(t *testing.T) {
	for name, misbehave := range map[string]func(s *street, beside func()){
		"300 hung applies": func(s *street, beside func()) { s.hangApplies(300, 224, beside) },
		"600 hung reads":   func(s *street, beside func()) { s.hangReads(600, 476, beside) },
		"3000 queued creates": func(s *street, beside func()) {
			s.graft.Stop()
			s.crowd("queued-", 3000, "")
			s.start()
			s.awaitMetric("graft_in_flight", "workers", 32)
			if beside(); s.bad.Count(ledger.Create, ledger.Any) == 3000 {
				s.t.Error("the neighbour waited for all of them")
			}
		},
		"a crash at every read": func(s *street, beside func()) {
			poison := s.item("poison", "", "").AwaitReady().Annotate("crossplane.io/poll-interval", "1s")
			s.ledger.Inject(ledger.Read, "poison", ledger.Crash)
			poison.AwaitReason("ReconcileError")
			beside()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startStreet(t)
			s.visit()
			idle := []time.Duration{s.visit(), s.visit(), s.visit()}
			misbehave(s, func() { t.Logf("idle: %v; beside it: %v", idle, []time.Duration{s.visit(), s.visit(), s.visit()}) })
		})
	}
}

var tokenFor = flag.Duration("token-for", 90*time.Second, "how long TestShortChildToken goes on")

func TestShortChildToken(t *testing.T) {
	vault, metrics := service.StartVault(t), testenv.FreeAddress(t)
	block := fmt.Appendf(nil, `{"address": %q, "token": %q, "max_lease_ttl_seconds": 15}`, vault.Address, vault.Token)
	l := startReal(t, "vault", "include: [vault_policy]\n", block)
	l.restart("--poll", "5s", "--metrics-bind-address", metrics)
	ctx, cancel := context.WithTimeout(t.Context(), *tokenFor)
	defer cancel()
	var live []*testenv.Object
	made := 0
	for ; ctx.Err() == nil; made++ {
		name := fmt.Sprint("p", made)
		live = append(live, l.create("Policy", name, "forProvider: {name: "+name+", policy: '# one'}").AwaitReady())
		live[made%len(live)].Patch(fmt.Sprintf("spec: {forProvider: {policy: '# %d'}}", made)).AwaitReady()
		if len(live) > 10 {
			live[0].Delete().AwaitGone()
			live = live[1:]
		}
		time.Sleep(500 * time.Millisecond)
	}
	failed := regexp.MustCompile(`"type":"Synced","status":"False"`)
	for _, r := range l.proxy.All() {
		if failed.Match(r.Body) {
			t.Errorf("a condition failed: %s", r.Body)
		}
	}
	starts := testenv.Metric(t, metrics, "graft_provider_starts_total", "")
	t.Logf("%d creates, %v process starts", made, starts)
	if perMinute := starts / tokenFor.Minutes(); perMinute < 3 || perMinute > 20 {
		t.Errorf("%v processes were started", starts)
	}
}

func TestPollsOfManyConfigurationsStartEachProcessOnce(t *testing.T) {
	const configs, each, poll = 50, 20, time.Minute
	s := startStreet(t, "--poll", poll.String())
	var objects []*testenv.Object
	for c := range configs {
		config := fmt.Sprint("account-", c)
		s.clusterConfig(config, fmt.Sprintf("config: {dir: %q, token: %s}", s.bad.Dir, config))
		for i := range each {
			objects = append(objects, s.item(fmt.Sprint(config, "-", i), "", under(config)))
		}
	}
	awaitAllReady(objects)
	count := func() (starts, reads float64) {
		return testenv.Metric(t, s.metrics, "graft_provider_starts_total", ""),
			testenv.Metric(t, s.metrics, "graft_provider_calls_total", `call="ReadResource"`)
	}
	time.Sleep(poll / 5)
	startsBefore, readsBefore := count()
	time.Sleep(poll)
	starts, reads := count()
	t.Logf("one period: %v starts, %v reads", starts-startsBefore, reads-readsBefore)
	if starts-startsBefore > 60 || reads-readsBefore < 0.9*configs*each {
		t.Fail()
	}
}

func TestHungProcessesHoldUpNoOtherConfiguration(t *testing.T) {
	t.Parallel()
	s := startStreet(t, "--max-provider-processes", "2")
	s.bad.Inject(ledger.Create, ledger.Any, ledger.Hang)
	var objects []*testenv.Object
	for i := range 5 {
		name := fmt.Sprint("hung-", i)
		s.clusterConfig(name, fmt.Sprintf("config: {dir: %q, token: %s}", s.bad.Dir, name))
		objects = append(objects, s.item(name, "", under(name)))
	}
	s.awaitMetric("graft_provider_processes", "stalled", 3)
	s.awaitTold(objects, "--max-provider-processes")
	s.visit()
	s.bad.Clear(ledger.Create, ledger.Any)
	awaitAllReady(objects)
}

func TestRateLimitIsSharedAndNamed(t *testing.T) {
	t.Parallel()
	s := startStreet(t, "--max-provider-rate", "1")
	s.awaitTold(s.crowd("queued-", 30, ""), "--max-provider-rate")
	before := s.bad.Count(ledger.Create, ledger.Any)
	if s.visit(); before < 15 && s.bad.Count(ledger.Create, ledger.Any) == 30 {
		t.Error("the neighbour waited for the whole of another namespace's line")
	}
}

func TestCrashingObjectStrandsNoNeighbour(t *testing.T) {
	t.Parallel()
	s := startStreet(t)
	poison := s.item("poison", "", "").AwaitReady()
	s.ledger.Inject(ledger.Read, "poison", ledger.Crash)
	expect.Contains(t, poison.Reconcile().AwaitReason("ReconcileError"), "the provider process ended")
	expect.Equal(t, "ProviderCrashed", poison.Condition("ProviderCrashed").Status, "True")

	besideCreates := func(prefix string, first func()) {
		s.ledger.Inject(ledger.Create, ledger.Any, ledger.HangAfter)
		var objects []*testenv.Object
		for i := range 10 {
			objects = append(objects, s.createIn(s.neighbour, "Item", fmt.Sprint(prefix, i), "forProvider: {}"))
		}
		first()
		s.awaitHanging(ledger.Create, ledger.Any, 10)
		poison.Reconcile().Reconcile()
		s.ledger.Clear(ledger.Create, ledger.Any)
		awaitAllReady(objects)
	}
	besideCreates("running-", func() {})
	s.graft.Stop()
	besideCreates("restarted-", func() { s.start() })
	expect.Equal(t, "the creates", s.ledger.Count(ledger.Create, ledger.Any), 21)
	s.ledger.Clear(ledger.Read, "poison")
	poison.Reconcile().Await("to recover", func() bool { return poison.Condition("ProviderCrashed").Reason == "" })
}

func TestUndecodableObjectFailsAlone(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	misfit := l.item("misfit", "", "").AwaitReady()
	l.graft.Stop()
	crd := l.cluster.Get(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: items.ledger.ledger.m."+l.domain+"}}")
	crd.Exists()
	versions := crd.Field("spec.versions")
	crd.Patch("spec: {versions: [{name: v1alpha1, served: true, storage: true, subresources: {status: {}}, " +
		"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}")
	testenv.Eventually(t, func() error {
		_, err := l.cluster.Kubectl(t, "", "patch", crd.GetName(), "misfit", "-n", l.ns, "--type=merge", "-p", `{"spec": {"managementPolicies": "Observe"}}`)
		return err
	})
	crd.Patch("spec: {versions: " + versions + "}")
	l.start()

	l.item("neighbour", "", "").AwaitReady()
	expect.Contains(t, misfit.AwaitReason("InvalidSpec"), "spec.managementPolicies")
	expect.Contains(t, misfit.Delete().AwaitReason("InvalidSpec"), "spec.managementPolicies")
	l.did("misfit", 1, 0, 0)
	misfit.Patch("spec: {managementPolicies: ['*']}").AwaitGone()
}
