package decide

import (
	"errors"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

type checkCase struct {
	given []edit
	want  xpv2.ConditionReason
}

func testCheck(t *testing.T, check func(*Situation) error, cases map[string]checkCase) {
	t.Helper()
	for name, c := range cases {
		if err := check(situation(c.given...)); reasonOf(t, err) != c.want {
			t.Errorf("%s: got %s (%v), want %q", name, reasonOf(t, err), err, c.want)
		}
	}
}

func TestCheckRecord(t *testing.T) {
	const conflict = managed.ReasonRecordConflict
	creating := phase(record.Creating)
	takeBack := func(s *Situation) { s.Record = s.TakeBack(noon) }
	newNamespace := func(uid types.UID) edit { return func(s *Situation) { s.NamespaceUID = uid } }
	otherConfig := func(s *Situation) { s.ConfigRef.Name = "other" }
	otherName := func(s *Situation) { s.ExternalName = "two" }
	restored := func(s *Situation) { s.UID = "new" }
	testCheck(t, (*Situation).CheckRecord, map[string]checkCase{
		"a new instance":              {},
		"an intent with no outcome":   {[]edit{made, creating}, managed.ReasonCreateUnconfirmed},
		"unless the name can find it": {[]edit{made, creating, namedByUsers}, ""},
		"another controller's create": {[]edit{func(s *Situation) { s.History.CreateBegun = true }}, managed.ReasonCreateUnconfirmed},
		"a lost record":               {[]edit{func(s *Situation) { s.History.CreatedByGraft = true }}, managed.ReasonRecordMissing},
		"a backup from mid-create":    {[]edit{restored}, managed.ReasonRecordMissing},
		"an edited name":              {[]edit{made, otherName}, managed.ReasonExternalNameChanged},
		"another configuration":       {[]edit{made, otherConfig}, managed.ReasonConfigChanged},
		"a damaged record": {
			[]edit{func(s *Situation) { s.Stored = &record.Entry{Err: errors.New("damaged")} }}, managed.ReasonRecordUnreadable,
		},

		"a released record is taken back": {[]edit{released, takeBack}, ""},
		"but not in a new namespace":      {[]edit{released, newNamespace("new"), takeBack}, conflict},
		"nor if graft cannot tell":        {[]edit{released, newNamespace(""), takeBack}, conflict},
		"nor under another configuration": {[]edit{released, otherConfig, takeBack}, conflict},
		"nor under another external name": {[]edit{released, otherName, takeBack}, conflict},
	})
}

func TestCheckMiss(t *testing.T) {
	seenFor := func(d time.Duration) edit { return func(s *Situation) { s.Memory.MissedSince = noon.Add(-d) } }
	testCheck(t, (*Situation).CheckMiss, map[string]checkCase{
		"within the grace":           {[]edit{made, missedFor(29 * time.Second)}, managed.ReasonAwaitingResource},
		"for all of it":              {[]edit{made, missedFor(30 * time.Second)}, ""},
		"not seen by this process":   {[]edit{made, missedFor(time.Hour), seenFor(time.Second)}, managed.ReasonAwaitingResource},
		"under a clock set back":     {[]edit{made, missedFor(-time.Hour), seenFor(time.Second)}, managed.ReasonAwaitingResource},
		"which prolongs nothing":     {[]edit{made, missedFor(-time.Hour), seenFor(30 * time.Second)}, ""},
		"after an unfinished update": {[]edit{made, missedFor(time.Hour), phase(record.Updating)}, managed.ReasonUpdateUnconfirmed},
	})
}

func TestCheckCreate(t *testing.T) {
	unseen := func(s *Situation) { s.Record.Unseen = true }
	testCheck(t, func(s *Situation) error { return s.CheckCreate(s.NamesResource()) }, map[string]checkCase{
		"nothing on record":             {},
		"an observer":                   {[]edit{observes}, managed.ReasonResourceNotFound},
		"a name that finds nothing":     {[]edit{func(s *Situation) { s.ExternalName = "x" }}, managed.ReasonResourceNotFound},
		"unless users choose the names": {[]edit{namedByUsers}, ""},
		"a vanished resource":           {[]edit{made}, ""},
		"but only once":                 {[]edit{made, unseen}, managed.ReasonCreateUnconfirmed},
		"and only the instance's own":   {[]edit{imported}, managed.ReasonResourceNotFound},
	})
}

func TestCheckPredecessor(t *testing.T) {
	leaving := func(s *Situation) { s.PredecessorEnds = noon.Add(time.Second) }
	own := func(s *Situation) { s.Memory.Attempt = s.Record.Attempt }
	testCheck(t, func(s *Situation) error { return s.CheckPredecessor(noon) }, map[string]checkCase{
		"its destroy may still run": {[]edit{made, phase(record.Replacing), leaving}, managed.ReasonAwaitingResource},
		"it has ended":              {[]edit{made, phase(record.Replacing)}, ""},
		"it had begun nothing":      {[]edit{made, leaving}, ""},
		"the intent is our own":     {[]edit{made, phase(record.Updating), leaving, own}, ""},
	})
}

func TestCheckMismatch(t *testing.T) {
	for elsewhere, guessed := range map[bool]xpv2.ConditionReason{true: "", false: managed.ReasonResourceMismatch} {
		testCheck(t, func(s *Situation) error { return s.CheckMismatch(lifecycle.Fit{Elsewhere: elsewhere}) }, map[string]checkCase{
			"a name that a person gave": {[]edit{imported, plansReplace}, managed.ReasonResourceMismatch},
			"one that graft guessed":    {[]edit{namedByUsers, imported, plansReplace}, guessed},
		})
	}
}

func TestChange(t *testing.T) {
	const required = managed.ReasonReplacementRequired
	pinned := func(s *Situation) { s.Record = record.PinDiffs(s.Record, []string{"zone"}) }
	leftOver := func(s *Situation) { _, s.Memory.PersistentDiff = s.AfterReadBack(noon.Add(-time.Second)) }
	for name, c := range map[string]struct {
		given  []edit
		want   Action
		reason xpv2.ConditionReason
	}{
		"a create":                   {[]edit{plansCreate}, Create, ""},
		"over another's resource":    {[]edit{plansCreate, func(s *Situation) { s.Plan.Owner = other }}, None, managed.ReasonResourceClaimed},
		"over a namesake":            {[]edit{plansCreate, func(s *Situation) { s.Plan.Taken = "id" }}, None, managed.ReasonResourceExists},
		"a match":                    {[]edit{made, plansNothing}, None, ""},
		"a difference":               {[]edit{made, plansUpdate}, Update, ""},
		"for an observer":            {[]edit{made, plansUpdate, observes}, None, ""},
		"that its apply has left":    {[]edit{made, plansUpdate, leftOver}, Update, managed.ReasonPersistentDiff},
		"a replacement":              {[]edit{made, plansReplace}, Replace, required},
		"with DestroyFirst":          {[]edit{made, plansReplace, destroysFirst}, DestroyThenCreate, ""},
		"with CreateFirst":           {[]edit{made, plansReplace, createsFirst}, CreateThenDestroy, ""},
		"without Delete":             {[]edit{made, plansReplace, createsFirst, neverDeletes}, Replace, required},
		"for a pinned difference":    {[]edit{made, plansReplace, createsFirst, pinned}, Replace, required},
		"of what is protected":       {[]edit{made, plansReplace, createsFirst, protected}, Replace, managed.ReasonDestroyPrevented},
		"on request":                 {[]edit{made, plansNothing, requested}, DestroyThenCreate, ""},
		"whose successor is claimed": {[]edit{made, plansReplace, destroysFirst, func(s *Situation) { s.Successor.Owner = other }}, DestroyThenCreate, managed.ReasonResourceClaimed},
	} {
		s := situation(c.given...)
		got, err := s.Change(noon)
		if got == Replace && err == nil {
			got, err = s.ReplacementOrder(Following{}, false), s.CheckSuccessor()
		}
		if got != c.want || reasonOf(t, err) != c.reason {
			t.Errorf("%s: got action %d (%v), want %d %s", name, got, err, c.want, c.reason)
		}
	}
}

func TestMessagesNameNothingInAnotherNamespace(t *testing.T) {
	s := situation(made)
	for _, err := range []error{s.CheckOwner(outsider), s.CheckDependants(observe.Dependants{Objects: []record.Ref{outsider}})} {
		if err == nil || strings.Contains(err.Error(), outsider.Name) || strings.Contains(err.Error(), outsider.Namespace) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOnlyAnOldResourceThatIsAnotherIsDestroyed(t *testing.T) {
	found := lifecycle.State{Value: cty.EmptyObjectVal}
	for name, c := range map[string]struct {
		old            observe.Deposed
		destroys, kept bool
	}{
		"another":         {observe.Deposed{State: found, Likeness: lifecycle.Distinct}, true, true},
		"overwritten":     {observe.Deposed{State: found, Likeness: lifecycle.Same}, false, false},
		"left open":       {observe.Deposed{State: found, Likeness: lifecycle.Undecided}, false, true},
		"missed by reads": {observe.Deposed{Likeness: lifecycle.Distinct}, false, true},
	} {
		s := situation(made, func(s *Situation) { s.Record.Deposed = stateOf("old") })
		destroys, _ := s.DestroysDeposed(c.old)
		without, _ := s.WithoutDeposed(c.old, noon)
		if kept := len(without.Displaced) == 1; destroys != c.destroys || kept != c.kept || without.Deposed != nil {
			t.Errorf("%s: destroys %t and sets aside %t", name, destroys, kept)
		}
	}
}

func TestAfterSetAsideRead(t *testing.T) {
	const day = 24 * time.Hour
	found := func(l lifecycle.Likeness) observe.SetAsideRead {
		return observe.SetAsideRead{Trusted: true, Found: true, Likeness: l}
	}
	for name, c := range map[string]struct {
		age               time.Duration
		read              observe.SetAsideRead
		deletes, returned bool
	}{
		"missed for 29 days":               {29 * day, observe.SetAsideRead{Trusted: true}, false, false},
		"missed for 31 days":               {31 * day, observe.SetAsideRead{Trusted: true}, true, false},
		"not looked for in its account":    {400 * day, observe.SetAsideRead{}, false, false},
		"found after 31 days":              {31 * day, found(lifecycle.Distinct), false, true},
		"its successor found in its name":  {31 * day, found(lifecycle.Same), true, false},
		"found, and perhaps its successor": {31 * day, found(lifecycle.Undecided), false, false},
	} {
		aside := record.Record{Retention: record.Retention{Standing: record.SetAside, Since: noon.Add(-c.age)}}
		got := AfterSetAsideRead(&aside, c.read, noon)
		if returned := got.Save != nil && got.Save.Returned; got.Delete != c.deletes || returned != c.returned {
			t.Errorf("%s: deletes %t and returned %t, want %t and %t", name, got.Delete, returned, c.deletes, c.returned)
		}
	}
}
