package decide

import (
	"errors"
	"fmt"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

var (
	noon     = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	self     = record.Ref{Group: "test", Kind: "Item", Namespace: "team", Name: "db"}
	other    = record.Ref{Group: "test", Kind: "Item", Namespace: "team", Name: "other"}
	outsider = record.Ref{Group: "test", Kind: "Item", Namespace: "elsewhere", Name: "outsider"}
	usual    = record.Ref{Group: "test", Kind: "ClusterProviderConfig", Name: "default"}
)

// commands is all that a decision needs of a source.
type commands struct{ instance.Source }

func (commands) Command(verb, flags string) string { return "`graft " + verb + " " + flags + "`" }

// An edit is one way in which a situation differs from that of a new instance.
type edit func(*Situation)

func situation(edits ...edit) *Situation {
	in := &instance.Instance{
		Subject: record.Subject{Object: self, UID: "uid"}, ConfigRef: usual, Source: commands{},
		Kind: &kind.Kind{TerraformName: "test_item", Reconcile: &kind.Version{}},
	}
	s := &Situation{
		Settings: Settings{Namespace: "graft", CreationGrace: 30 * time.Second, ShutdownGrace: 25 * time.Second},
		Observation: &observe.Observation{
			Instance: in, Record: record.SetConfig(record.New(in.Subject), usual), ReadAt: noon,
			Screen: redact.NewScreen(nil, nil),
		},
	}
	s.Inputs.Initial = cty.EmptyObjectVal
	for _, e := range edits {
		e(s)
	}
	return s
}

func stateOf(id string) *lifecycle.Stored {
	return &lifecycle.Stored{Attributes: fmt.Appendf(nil, `{"id":%q}`, id)}
}

// made gives the instance a stored record of a resource that it has created.
func made(s *Situation) {
	r := record.Refresh(record.BeginCreate(s.Record, "", nil, noon), record.Refreshed{State: stateOf("one")})
	s.Record = record.Created(r, noon.Add(-time.Hour), "", false)
	s.Record.Format, s.Finalizer, s.Reading = record.Format, true, observe.Found
	s.Stored = &record.Entry{Record: s.Record}
}

// imported is a resource that was found by name.
func imported(s *Situation) {
	r := record.Import(s.Record, record.Name{ByUser: true}, "")
	s.Record, s.Reading = record.Refresh(r, record.Refreshed{State: stateOf("theirs")}), observe.Found
}

// released leaves the record of an earlier object under the name.
func released(s *Situation) {
	earlier := situation(made).Record
	earlier.UID = "earlier"
	s.Stored, s.NamespaceUID = &record.Entry{Record: record.Release(earlier, "namespace", noon)}, "namespace"
}

func phase(p record.Phase) edit { return func(s *Situation) { s.Record.Phase = p } }

func missedFor(d time.Duration) edit {
	return func(s *Situation) { s.Record, s.Reading = record.Miss(s.Record, noon.Add(-d)), observe.Missed }
}

func planned(a lifecycle.Action, value string) edit {
	plan := func(a lifecycle.Action) *observe.Plan {
		p := &observe.Plan{Action: a, Raw: &lifecycle.Plan{Action: a}}
		p.Raw.Changes = []lifecycle.Change{{Before: cty.StringVal(""), After: cty.StringVal(value)}}
		if a == lifecycle.Update || a == lifecycle.Replace {
			p.Changes = []managed.Change{{Field: "zone", To: value, ForcesReplacement: a == lifecycle.Replace}}
		}
		if a == lifecycle.Replace {
			p.Forcing = []string{"zone"}
		}
		return p
	}
	return func(s *Situation) { s.Plan, s.Successor = plan(a), plan(lifecycle.Create) }
}

func policies(p ...xpv2.ManagementAction) edit {
	return func(s *Situation) { s.ManagementPolicies = p }
}

func replacing(p managed.ReplacementPolicy) edit {
	return func(s *Situation) { s.ReplacementPolicy = p }
}

func namedByUsers(s *Situation) {
	s.Kind.Settings.ExternalName = &config.ExternalName{Attribute: "name"}
}

func deleted(s *Situation) { s.Deleted = true }

func protected(s *Situation) { s.PreventDestroy = true }

var (
	observes      = policies(xpv2.ManagementActionObserve)
	neverDeletes  = policies(xpv2.ManagementActionObserve, xpv2.ManagementActionCreate, xpv2.ManagementActionUpdate)
	plansNothing  = planned(lifecycle.None, "a")
	plansCreate   = planned(lifecycle.Create, "a")
	plansUpdate   = planned(lifecycle.Update, "a")
	plansReplace  = planned(lifecycle.Replace, "a")
	createsFirst  = replacing(managed.CreateFirst)
	destroysFirst = replacing(managed.DestroyFirst)
)

// reasonOf returns "" for nil, and "Held" for a stop that is no problem.
func reasonOf(t *testing.T, err error) xpv2.ConditionReason {
	t.Helper()
	stopped, ok := errors.AsType[*Stop](err)
	switch {
	case err == nil:
		return ""
	case !ok:
		t.Fatalf("%v is no stop", err)
	case stopped.Problem == nil:
		return "Held"
	}
	return problem.In(stopped.Problem).Reason
}
