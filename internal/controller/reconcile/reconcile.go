// Package reconcile is the controller: one loop, for all kinds, that makes each resource match its object.
//
// This file is one whole reconcile of an object. Package object makes it an instance, package converge runs the
// stages for that, and the rest shows how they went.
package reconcile

import (
	"cmp"
	"context"
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
)

// reconcile brings one object as far as it can go now. It returns the error to retry for.
func (c *Controller) reconcile(ctx context.Context, source *object.Source, t *turn) error {
	if err := source.NoteRestoredConnection(ctx); err != nil {
		return err
	}
	o, err := c.observer.Load(ctx, source.Instance(), t.Memory.instance, t)
	defer func() { t.Memory.instance, t.Memory.seen.record = o.Memory, o.Stored.Version() }()
	write := c.applier.NewRun(o, source, t.TakePermit)

	outcome := decide.Outcome{Err: err, RecordLost: o.History.RecordLost}
	if err == nil {
		outcome = c.converge(ctx, source, write, t)
		source.PassOnWarnings(o)
	}
	if problem.Interrupts(outcome.Err) {
		return outcome.Err
	}
	if err = write.SaveLearnt(ctx, outcome); err == nil {
		err = publish(ctx, source, o, outcome, t)
	}
	if problem.Interrupts(err) {
		return err
	}
	if o.Overtaken {
		c.scheduler.Wake(t.Key)
	}
	outcome.Err = cmp.Or(c.waitFor(t, o.Object, o.Awaited), outcome.Err, err)
	outcome.ProviderCrashed = outcome.Err != nil && c.Pool.Isolates(inputs.UserOf(o.Object))
	if err := source.WriteStatus(ctx, o, outcome); err != nil {
		return err
	}
	if err != nil && problem.In(err) == nil {
		// An object that waits for a person gets no retries, but a failed write needs one.
		return err
	}
	return outcome.Err
}

// publish makes the annotations and the connection Secret show how the reconcile has ended.
func publish(ctx context.Context, source *object.Source, o *observe.Observation, outcome decide.Outcome, t *turn) error {
	if o.Recorded() && !o.Record.Moving {
		if err := source.Annotate(ctx, &o.Stored.Record, outcome.CreateRefused); err != nil {
			return err
		}
	}
	write := source.PublishConnection
	if o.Deleted {
		write = source.KeepConnection
	} else if o.Reading != observe.Found || outcome.Validity != decide.Confirmed {
		return nil
	}
	version, err := write(ctx, o)
	t.Memory.seen.connection = cmp.Or(version, t.Memory.seen.connection)
	return err
}

// waitFor tells the scheduler which referents an object waits for. It returns an error if that wait can never end.
func (c *Controller) waitFor(t *turn, ref record.Ref, referents []record.Ref) error {
	var keys []schedule.Key
	for _, referent := range referents {
		keys = append(keys, schedule.ObjectKey(referent))
	}
	cycle := t.WaitFor(keys)
	if cycle == nil {
		return nil
	}
	names := []string{c.nameOf(ref)}
	for _, member := range cycle {
		if object, ok := member.(schedule.ObjectKey); ok {
			names = append(names, c.nameOf(record.Ref(object)))
		}
	}
	return problem.New(managed.ReasonReferenceCycle,
		"These objects wait for each other: %s. Remove one of the references.", strings.Join(names, " → "))
}

// nameOf adds the Terraform type to an object of the controller's own provider.
func (c *Controller) nameOf(ref record.Ref) string {
	if w := c.watches.of(ref); w != nil {
		return ref.WithType(w.kind.TerraformName)
	}
	return ref.String()
}
