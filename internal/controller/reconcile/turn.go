package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/shard"
)

type turn = schedule.Turn[memory]

// memory is what the controller keeps of an object between turns.
type memory struct {
	instance observe.Memory
	object   object.Memory
	module   modules.Memory
	// seen is what the last reconcile acted on or wrote, so that its own writes cause no further one.
	seen versions
	// vanished is nil unless an earlier object of the name is still to be deleted.
	vanished *vanishedMemory
	// deletedSince is for the turns of a record. It is when that was first seen to need putting back.
	deletedSince time.Time
}

// versions identifies an object, its record and its connection Secret as they were at one time.
type versions struct {
	object             uint64
	record, connection string
}

// minPoll bounds the poll interval from below.
const minPoll = time.Second

// takeTurn does the work that a key stands for, and says when its next turn is.
func (c *Controller) takeTurn(ctx context.Context, t *turn) schedule.Result {
	switch key := t.Key.(type) {
	case schedule.ObjectKey:
		return c.nameTurn(ctx, record.Ref(key), t)
	case schedule.RecordKey:
		return c.recordReconciler().takeTurn(ctx, string(key), t)
	}
	return schedule.Forget()
}

// nameTurn sees to what earlier objects of a name have left, and then to the present one.
func (c *Controller) nameTurn(ctx context.Context, ref record.Ref, t *turn) schedule.Result {
	w := c.watches.of(ref)
	if w == nil {
		return schedule.Forget()
	}
	if ref.IsInstance() {
		return c.instanceTurn(ctx, ref)
	}
	if err := c.noteDepartures(ctx, w, ref); err != nil {
		return schedule.Retry(c.Poll, 0)
	}
	err := c.deleteVanished(ctx, w, ref, t)
	if problem.Interrupts(err) {
		return nextTurn(err, c.Poll)
	}
	// While that deletion fails, the present object can only say that the record is not its own.
	if result := c.objectTurn(ctx, w, ref, t); err == nil {
		return result
	}
	return nextTurn(err, c.Poll)
}

// objectTurn reconciles an object if anything calls for it.
func (c *Controller) objectTurn(ctx context.Context, w *watch, ref record.Ref, t *turn) schedule.Result {
	obj := w.client.Cached(ref.Key())
	if obj == nil {
		return c.sweep(ctx, w, ref)
	}
	if c.member.Foreign(obj) {
		return schedule.Forget()
	}
	seen := c.versionsOf(ref, obj)
	if !t.Due && seen == t.Memory.seen && t.Memory.module.Current(c.cluster.Records) {
		return schedule.Skip()
	}
	if seen.object != t.Memory.seen.object {
		t.ResetBackoff()
		for _, aside := range c.cluster.Records.SetAsideFor(ref) {
			c.scheduler.Wake(schedule.RecordKey(aside.Name))
		}
	}
	t.Memory.seen = seen

	err := problem.Contain(func() (err error) {
		if obj, err = c.member.Take(ctx, w.client, obj); err != nil {
			return err
		}
		source := c.objects.Open(w.kind, w.client, obj, t.Memory.object)
		err = c.reconcile(ctx, source, t)
		obj, t.Memory.object, t.Memory.seen.object = source.Object, source.Memory, managed.Digest(source.Object)
		return err
	})
	if bug, ok := errors.AsType[*problem.Bug](err); ok {
		c.Log.Error(bug, "a reconcile panicked", "object", ref.String(), "type", w.kind.TerraformName,
			"stack", string(bug.Stack))
	}
	if errors.Is(err, problem.ErrStale) {
		err = c.refetch(ctx, w, ref, obj, t)
	}
	poll, _ := meta.GetPollInterval(obj)
	return nextTurn(err, max(minPoll, cmp.Or(poll, w.kind.Settings.PollInterval, c.Poll)))
}

func (c *Controller) versionsOf(ref record.Ref, obj *managed.Object) versions {
	v := versions{object: managed.Digest(obj), record: c.cluster.Records.Version(ref.RecordName())}
	if key, wanted := connection.Key(obj); wanted {
		v.connection = c.cluster.Secrets.Version(key)
	}
	return v
}

func nextTurn(err error, poll time.Duration) schedule.Result {
	switch p := problem.In(err); {
	case errors.Is(err, problem.ErrStale), errors.Is(err, problem.ErrAgain):
		return schedule.Requeue()
	case errors.Is(err, problem.ErrBusy):
		return schedule.WaitForPermit(poll)
	case errors.Is(err, problem.ErrForeign):
		return schedule.Poll(min(poll, shard.LeaseCheck))
	case err == nil, errors.Is(err, problem.ErrDone), p != nil && p.NeedsPerson():
		return schedule.Poll(poll)
	case p != nil:
		return schedule.Retry(poll, p.RetryWithin)
	}
	return schedule.Retry(poll, 0)
}

// refetch brings the object and its record up to date for the reconcile that follows a stale one.
func (c *Controller) refetch(ctx context.Context, w *watch, ref record.Ref, stale *managed.Object, t *turn) error {
	obj, objectErr := w.client.Fetch(ctx, ref.Key())
	entry, recordErr := c.cluster.Records.Fetch(ctx, ref.RecordName())
	if err := errors.Join(objectErr, recordErr); err != nil {
		return err
	}
	if obj != nil && obj.ResourceVersion == stale.ResourceVersion && entry.Version() == t.Memory.seen.record {
		return errors.New("a write conflicted although nothing has changed")
	}
	return problem.ErrStale
}

// sweep deletes the record of an object that has gone, if it only holds a proposal, or is a finished one that a
// crash left behind.
func (c *Controller) sweep(ctx context.Context, w *watch, ref record.Ref) schedule.Result {
	e := c.cluster.Records.Cached(ref.RecordName())
	if e == nil || e.Record.Phase != record.Finished && !e.Record.OnlyProposes() {
		return schedule.Forget()
	}
	obj, err := w.client.Fetch(ctx, ref.Key())
	if obj == nil && err == nil {
		err = c.cluster.Records.Delete(ctx, e)
	}
	if err != nil {
		return schedule.Retry(c.Poll, 0)
	}
	return schedule.Forget()
}
