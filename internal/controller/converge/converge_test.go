package converge_test

import (
	"errors"
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestAnInstanceNeedsNoObject(t *testing.T) {
	b := newWorld(t).declare("db", `{"name": "db", "zone": "a"}`)
	b.expect(nil, ledger.Create)
	b.expect(nil)
	b.values = `{"name": "db", "zone": "a", "value": "new"}`
	b.expect(nil, ledger.Update)
	b.values = `{"name": "db", "zone": "b"}`
	b.expect(stopsWith(managed.ReasonReplacementRequired))
	b.in.ReplacementPolicy = managed.CreateFirst
	b.expect(nil, ledger.Create, ledger.Destroy)
	b.values, b.in.ReplacementPolicy = `{"name": "db", "zone": "c"}`, managed.DestroyFirst
	b.expect(nil, ledger.Destroy, ledger.Create)
	b.in.Deleted = true
	b.expect(problem.ErrDone, ledger.Destroy)
	if b.in.Finalizer || b.stored() != nil || len(b.Ledger.Items()) > 0 {
		t.Errorf("the finalizer (%t), the record or %v is left", b.in.Finalizer, b.Ledger.Items())
	}
}

func TestOneInstanceOwnsAResource(t *testing.T) {
	w := newWorld(t)
	first, second := w.declare("first", `{"name": "db"}`), w.declare("second", `{"name": "db", "value": "mine"}`)
	first.expect(nil, ledger.Create)
	second.in.ExternalName = w.Ledger.Items()[0].ID
	second.expect(stopsWith(managed.ReasonResourceClaimed))

	first.in.Deleted, first.in.DeletionPolicy = true, xpv2.DeletionOrphan
	first.expect(problem.ErrDone)
	expect.Equal(t, "the first one's record", first.stored().Record.Standing, record.Released)
	second.expect(nil, ledger.Update)
}

func TestObservingWritesNothing(t *testing.T) {
	b := newWorld(t).declare("db", `{"name": "db"}`)
	b.expect(nil, ledger.Create)
	b.loseAnswer = func() error {
		t.Error("a dry run has written")
		return nil
	}
	id := b.Ledger.Items()[0].ID
	for _, c := range []struct {
		change  func()
		reading observe.Reading
		differs bool
	}{
		{func() {}, observe.Found, false},
		{func() { b.values = `{"name": "db", "value": "new"}` }, observe.Found, true},
		{func() { b.Ledger.Remove(id) }, observe.Missed, false},
	} {
		c.change()
		b.observe(func(s decide.Situation) {
			converge.DryRun(t.Context(), s, b.applier.Observer)
			if s.Reading != c.reading || s.Plan.Differs() != c.differs {
				t.Errorf("the reading is %d, with the plan %+v; want %+v", s.Reading, s.Plan, c)
			}
		})
	}
	expect.Equal(t, "the provider's changes", len(b.Ledger.Entries()), 1)
}

func TestNothingIsAppliedForAnOutdatedSource(t *testing.T) {
	b := newWorld(t).declare("db", `{"name": "db"}`)
	b.edited = true
	b.expect(problem.ErrStale)
	expect.Equal(t, "the record", b.stored(), nil)
}

func TestAnIntentThatSeemedToFailIsWithdrawn(t *testing.T) {
	b := newWorld(t).declare("db", `{"name": "db"}`)
	lost := errors.New("the answer was lost")
	b.loseAnswer = func() error {
		b.loseAnswer = func() error { return nil }
		return lost
	}
	b.expect(lost)
	expect.Equal(t, "the phase", b.stored().Record.Phase, record.Settled)
	b.expect(nil, ledger.Create)
}

func TestAnOutcomeIsSavedAlthoughAnswersAreLost(t *testing.T) {
	b, writes := newWorld(t).declare("db", `{"name": "db"}`), 0
	b.loseAnswer = func() error {
		if writes++; writes == 2 || writes == 3 {
			return errors.New("the answer was lost")
		}
		return nil
	}
	b.expect(nil, ledger.Create)
	expect.Equal(t, "the recorded ID", b.stored().Record.StateID(), b.Ledger.Items()[0].ID)
}

func TestACreateWithNoAnswerIsNotRepeated(t *testing.T) {
	b := newWorld(t).declare("db", `{"name": "db"}`)
	b.Ledger.InjectOnce(ledger.Create, "db", ledger.CrashAfter)
	b.expect(stopsWith(managed.ReasonCreateUnconfirmed), ledger.Create)
	b.expect(stopsWith(managed.ReasonCreateUnconfirmed))
	b.in.Review.Answer, b.in.ExternalName = managed.Adopt, b.Ledger.Items()[0].ID
	b.expect(nil)
	expect.Equal(t, "the events", fmt.Sprint(b.events), "[Resolved AdoptedExternalResource]")
}
