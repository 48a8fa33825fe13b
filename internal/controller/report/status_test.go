package report

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

type commands struct{ instance.Source }

func (commands) Command(verb, flags string) string { return "`graft " + verb + " " + flags + "`" }

// observed is an instance of a stored record, whose resource a read has missed.
func observed() *observe.Observation {
	o := &observe.Observation{Reading: observe.Missed, Screen: redact.NewScreen(nil, nil), Instance: &instance.Instance{
		Subject: record.Subject{Object: record.Ref{Group: "test", Kind: "Item", Namespace: "team", Name: "db"}},
		Kind:    &kind.Kind{Reconcile: &kind.Version{}}, Generation: 2, Source: commands{},
	}}
	o.Record.Format, o.Record.State = record.Format, &lifecycle.Stored{}
	return o
}

func wasReady() (status managed.Status) {
	status.AtProvider, status.ObservedGeneration = json.RawMessage(`{"id":"one"}`), 2
	status.SetCondition(xpv2.Available())
	return status
}

func TestOnlyAConfirmedReadChangesWhatIsShown(t *testing.T) {
	waiting := problem.New(managed.ReasonAwaitingResource, "wait")
	claimed := problem.New(managed.ReasonResourceClaimed, "theirs")
	for name, c := range map[string]struct {
		reading observe.Reading
		outcome decide.Outcome
		ready   xpv2.ConditionReason
	}{
		"a failed read":                {observe.NotRead, decide.Outcome{Err: errors.New("down")}, xpv2.ReasonAvailable},
		"a miss within the grace":      {observe.Missed, decide.Outcome{Err: waiting}, xpv2.ReasonAvailable},
		"a miss that is believed":      {observe.Missed, decide.Outcome{Err: waiting, Validity: decide.Confirmed}, xpv2.ReasonCreating},
		"another namespace's resource": {observe.Found, decide.Outcome{Err: claimed, Validity: decide.Foreign}, xpv2.ReasonUnavailable},
	} {
		o := observed()
		o.Reading = c.reading
		status, err := Status(o, c.outcome, wasReady())
		ready := status.Condition(xpv2.TypeReady).Reason
		if ready != c.ready || (status.AtProvider != nil) != (ready == xpv2.ReasonAvailable) || !errors.Is(err, c.outcome.Err) {
			t.Errorf("%s: Ready is %s, with %s and the error %v", name, ready, status.AtProvider, err)
		}
	}
}

func TestSyncedHidesSecretsAndSaysHowToLetGo(t *testing.T) {
	o := observed()
	o.Deleted = true
	o.Screen.Secrets.Add("correct-horse-battery")
	c := Synced(o, errors.New("bad password correct-horse-battery"))
	if strings.Contains(c.Message, "horse") || !strings.Contains(c.Message, "--forget") || c.ObservedGeneration != 2 {
		t.Errorf("got %+v", c)
	}
	if c := Synced(o, &problem.Problem{Message: "Said already.", NamesForget: true}); c.Message != "Said already." {
		t.Errorf("got %+v", c)
	}
}

func TestProviderCrashedIsThereOnlyWhileItIsTrue(t *testing.T) {
	failure := errors.New("down")
	crashed, _ := Status(observed(), decide.Outcome{Err: failure, ProviderCrashed: true}, wasReady())
	later, _ := Status(observed(), decide.Outcome{Err: failure}, crashed)
	if !crashed.Is(managed.TypeProviderCrashed) || later.Condition(managed.TypeProviderCrashed).Reason != "" {
		t.Errorf("the conditions are %+v, and later %+v", crashed.Conditions, later.Conditions)
	}
}

func TestAFailureKeepsAnApprovalOnlyForTheSameSpec(t *testing.T) {
	for generation, kept := range map[int64]bool{2: true, 3: false} {
		o, before := observed(), wasReady()
		o.Generation, o.Record.Proposal.Digest = generation, "digest"
		before.Plan = &managed.Plan{Digest: "digest", Approved: "digest"}
		if status, _ := Status(o, decide.Outcome{Err: errors.New("down")}, before); (status.Approval() != "") != kept {
			t.Errorf("at generation %d, the plan is %+v", generation, status.Plan)
		}
	}
}

func TestDependenciesInOtherNamespacesAreNotShown(t *testing.T) {
	o := observed()
	ref := func(namespace, name string) record.Ref {
		return record.Ref{Group: "test", Namespace: namespace, Name: name}
	}
	o.Record.DependsOn, o.Awaited = []record.Ref{ref("team", "b"), ref("other", "c")}, []record.Ref{ref("team", "b"), ref("", "a")}
	status, _ := Status(o, decide.Outcome{}, managed.Status{})
	if want := []managed.Dependency{managed.Dependency(ref("", "a")), managed.Dependency(ref("team", "b"))}; !slices.Equal(status.DependsOn, want) {
		t.Errorf("got %v, want %v", status.DependsOn, want)
	}
}

func TestProgressEndsAStopThatWasAnswered(t *testing.T) {
	var before managed.Status
	before.SetCondition(Synced(observed(), problem.New(managed.ReasonReplacementRequired, "replace?")))
	after := Progress(before, 2, managed.Creating.Running(metav1.Now(), "Creating."))
	if after.Condition(xpv2.TypeSynced).Reason != managed.ReasonApplying || after.Is(managed.TypeStalled) ||
		!after.Is(managed.TypeReconciling) || !before.Is(managed.TypeStalled) {
		t.Errorf("got %+v from %+v", after.Conditions, before.Conditions)
	}
}

func TestAFailureStaysWhileItsSpecIsTriedAgain(t *testing.T) {
	var before managed.Status
	before.SetCondition(Synced(observed(), errors.New("down")))
	for generation, want := range map[int64]xpv2.ConditionReason{2: xpv2.ReasonReconcileError, 3: managed.ReasonApplying} {
		during := Progress(before, generation, managed.Updating.Running(metav1.Now(), "Updating."))
		after, _ := Status(observed(), decide.Outcome{}, during)
		if during.Condition(xpv2.TypeSynced).Reason != want || !during.Is(managed.TypeApplying) || after.Is(managed.TypeApplying) {
			t.Errorf("at generation %d, got %+v and then %+v", generation, during.Conditions, after.Conditions)
		}
	}
}
