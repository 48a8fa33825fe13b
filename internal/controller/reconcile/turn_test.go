package reconcile

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/shard"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

func TestNextTurn(t *testing.T) {
	const poll = time.Hour
	for _, c := range []struct {
		err  error
		want schedule.Result
	}{
		{nil, schedule.Poll(poll)},
		{errors.New("the provider has failed"), schedule.Retry(poll, 0)},
		{fmt.Errorf("saving: %w", problem.ErrStale), schedule.Requeue()},
		{problem.ErrBusy, schedule.WaitForPermit(poll)},
		{problem.ErrForeign, schedule.Poll(shard.LeaseCheck)},
		{problem.New(managed.ReasonApprovalRequired, "only a person can end this"), schedule.Poll(poll)},
		{problem.New(managed.ReasonAwaitingResource, "time ends this").Within(time.Second), schedule.Retry(poll, time.Second)},
	} {
		if got := nextTurn(c.err, poll); got != c.want {
			t.Errorf("after %v: got %+v, want %+v", c.err, got, c.want)
		}
	}
}

func TestDependantsWakeOnlyForWhatTheyCanRead(t *testing.T) {
	var old record.Record
	old.State = &lifecycle.Stored{Attributes: []byte(`{"id":"a"}`)}
	for name, c := range map[string]struct {
		change func(*record.Record)
		wakes  bool
	}{
		"a miss":          {func(r *record.Record) { r.MissedSince = time.Now() }, false},
		"another state":   {func(r *record.Record) { r.State = &lifecycle.Stored{Attributes: []byte(`{"id":"b"}`)} }, true},
		"a new secret":    {func(r *record.Record) { r.Hidden = []string{"id"} }, true},
		"a failed create": {func(r *record.Record) { r.Tainted = "failed" }, true},
		"a release":       {func(r *record.Record) { r.Standing = record.Released }, true},
	} {
		now := old
		if c.change(&now); offersOtherValues(&old, &now) != c.wakes {
			t.Errorf("%s: want %t", name, c.wakes)
		}
	}
}
