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
