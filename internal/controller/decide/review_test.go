package decide

import (
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

func manual(s *Situation) { s.ApprovalPolicy = managed.Manual }

func approved(a Action) edit {
	return func(s *Situation) {
		manual(s)
		s.Record, _ = s.CheckApproval(a)
		s.Review.Approval = s.Record.Proposal.Digest
	}
}

func requested(s *Situation) {
	s.Record = record.RequestReplacement(s.Record, managed.PendingDigest(s.Generation, s.Plan.Changes), false)
}

func TestAnApprovalCoversOnePlanOnce(t *testing.T) {
	updating := func(s *Situation) { s.Record = record.BeginChange(s.Record, record.Updating) }
	destroyed := func(s *Situation) { s.Record = record.Destroyed(record.BeginChange(s.Record, record.Replacing)) }
	createdBeside := func(s *Situation) {
		r := record.Refresh(record.BeginCreate(record.Depose(s.Record), "", nil, noon), record.Refreshed{State: stateOf("new")})
		s.Record = record.Created(r, noon, "", false)
	}
	destroying := func(s *Situation) { s.Record = record.BeginDestroyDeposed(s.Record) }
	kindManual := func(s *Situation) {
		s.Kind.Settings.ApprovalPolicy, s.ApprovalPolicy = config.ApprovalManual, "Automatic"
	}
	update, replace := []edit{made, plansUpdate, approved(Update)}, []edit{made, plansReplace, approved(DestroyThenCreate)}
	beside := []edit{made, plansReplace, approved(CreateThenDestroy), createdBeside}
	for name, c := range map[string]struct {
		given  []edit
		then   edit
		action Action
		passes bool
	}{
		"no policy":                      {[]edit{made}, plansUpdate, Update, true},
		"no approval":                    {[]edit{plansCreate}, manual, Create, false},
		"no object lowers its kind's":    {[]edit{plansCreate}, kindManual, Create, false},
		"the approved plan":              {update, plansUpdate, Update, true},
		"with a volatile state":          {update, func(s *Situation) { s.Record.State = stateOf("later") }, Update, true},
		"another plan":                   {update, planned(lifecycle.Update, "b"), Update, false},
		"another resource":               {update, func(s *Situation) { s.Record.ResourceUID = "new" }, Update, false},
		"another account":                {update, func(s *Situation) { s.ConfigHash = "new" }, Update, false},
		"another ephemeral value":        {update, func(s *Situation) { s.Inputs.EphemeralDigest = "new" }, Update, false},
		"a destroy":                      {update, deleted, Destroy, false},
		"an intent uses it up":           {update, updating, Update, false},
		"another order":                  {replace, plansReplace, CreateThenDestroy, false},
		"the create after the destroy":   {append(slices.Clip(replace), destroyed), plansCreate, Create, true},
		"unless it is another":           {append(slices.Clip(replace), destroyed), planned(lifecycle.Create, "b"), Create, false},
		"the destroy after the create":   {beside, plansNothing, DestroyDeposed, true},
		"but not a second try":           {beside, destroying, DestroyDeposed, false},
		"the destroy after the update":   {[]edit{made, deleted, plansUpdate, approved(Update)}, updating, Destroy, true},
		"an old resource from an import": {[]edit{made, manual}, func(s *Situation) { s.Record.Deposed = stateOf("old") }, DestroyDeposed, false},
	} {
		s := situation(c.given...)
		c.then(s)
		next, err := s.CheckApproval(c.action)
		if passes := err == nil; passes != c.passes || !passes && next.Proposal.Digest == s.Review.Approval {
			t.Errorf("%s: got %v, with the digest %q after the approval of %q", name, err, next.Proposal.Digest, s.Review.Approval)
		}
	}
}

func TestResolve(t *testing.T) {
	answered := func(reason xpv2.ConditionReason, given managed.Resolution) edit {
		return func(s *Situation) { s.History.Reason, s.Review.Answer = reason, given }
	}
	create := answered(managed.ReasonCreateUnconfirmed, managed.Create)
	replace := answered(xpv2.ReasonReconcileSuccess, managed.Replace)
	seen := func(s *Situation) { s.Review.AnswerFor, s.History.Replaceable = "digest", true }
	for name, c := range map[string]struct {
		given []edit
		want  AnswerAction
	}{
		"an answer to the stop":              {[]edit{made, phase(record.Creating), create}, TakeAnswer},
		"but not once the outcome has come":  {[]edit{made, create}, IgnoreAnswer},
		"nor an adoption without a name":     {[]edit{made, phase(record.Creating), answered("", managed.Adopt)}, IgnoreAnswer},
		"new values of a configuration":      {[]edit{made, answered(managed.ReasonAccountUnconfirmed, managed.Accept)}, AcceptConfig},
		"a healthy resource can be replaced": {[]edit{made, replace, seen}, TakeAnswer},
		"but not by a late answer to a stop": {[]edit{made, replace}, IgnoreAnswer},
		"nor if it is protected":             {[]edit{made, replace, seen, protected}, DeclineAnswer},
		"nor without Delete":                 {[]edit{made, replace, seen, neverDeletes}, DeclineAnswer},
	} {
		if got := situation(c.given...).Resolve(noon); got.Action != c.want {
			t.Errorf("%s: got %d (%s), want %d", name, got.Action, got.Why, c.want)
		}
	}
}

func TestARequestHoldsOnlyForItsPlan(t *testing.T) {
	format1 := func(s *Situation) { s.Record.ReplaceFor = "" }
	for name, c := range map[string]struct {
		then     []edit
		outdated bool
	}{
		"the same plan":                       {},
		"other changes":                       {[]edit{planned(lifecycle.Replace, "b")}, true},
		"another spec":                        {[]edit{func(s *Situation) { s.Generation++ }}, true},
		"one of format 1 holds for any":       {[]edit{format1, planned(lifecycle.Replace, "b")}, false},
		"as long as that calls for replacing": {[]edit{format1, plansNothing}, true},
	} {
		if got := situation(append([]edit{made, plansReplace, requested}, c.then...)...).RequestOutdated(); got != c.outdated {
			t.Errorf("%s: outdated is %t", name, got)
		}
	}
}
