package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
)

// This file is about objects that go before graft lets them.

// departure is such an object as it was last stored, and the time at which the watch reported that.
type departure struct {
	last *managed.Object
	seen time.Time
}

// despiteFinalizer tells a race in the API server from a person's removal of the finalizer.
func (d *departure) despiteFinalizer() bool {
	return d.last.DeletionTimestamp == nil && meta.FinalizerExists(d.last, managed.Finalizer)
}

// departures holds each until the next turn of its name.
type departures struct {
	mu     sync.Mutex
	byName map[record.Ref][]departure
}

func (ds *departures) add(ref record.Ref, more ...departure) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.byName == nil {
		ds.byName = map[record.Ref][]departure{}
	}
	ds.byName[ref] = append(ds.byName[ref], more...)
}

func (ds *departures) take(ref record.Ref) []departure {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	defer delete(ds.byName, ref)
	return ds.byName[ref]
}

// objectDeleted is told of every object that the watch reports as gone.
func (c *Controller) objectDeleted(w *watch, last *managed.Object) {
	ref, d := inputs.ObjectRef(w.kind, mirror.Key(last)), departure{last, time.Now()}
	if c.member.Has(last) && (d.despiteFinalizer() || c.leftBehind(ref, last) != "") {
		c.departures.add(ref, d)
		c.scheduler.Wake(schedule.ObjectKey(ref))
	}
}

// leftBehind words what an object has left by going, if it was not graft that let it go.
func (c *Controller) leftBehind(ref record.Ref, last *managed.Object) string {
	const went = "The object was removed without graft handling its deletion, and "
	switch e := c.cluster.Records.Cached(ref.RecordName()); {
	case e != nil && e.Record.Active() && e.Record.Manages() && e.Record.BelongsTo(last):
		return went + "its resource stays. The state is in record " + e.Name
	case last.Status.Is(managed.TypeRecordLost) && e == nil && last.Spec.Allows(xpv2.ManagementActionDelete) &&
		last.Annotations[managed.AnnotationResolve] == "":
		return went + "any resource that it had is left in place, with no record"
	}
	return ""
}

// noteDepartures marks the record of an object that went despite its finalizer, and tells of any other departure.
func (c *Controller) noteDepartures(ctx context.Context, w *watch, ref record.Ref) error {
	all := c.departures.take(ref)
	for i, d := range all {
		if !d.despiteFinalizer() {
			if left := c.leftBehind(ref, d.last); left != "" {
				c.objects.Open(w.kind, nil, d.last, object.Memory{}).Warn(instance.EventResourceLeft, left)
			}
		} else if err := c.markVanished(ctx, ref, d); err != nil {
			c.departures.add(ref, all[i:]...)
			return err
		}
	}
	return nil
}

func (c *Controller) markVanished(ctx context.Context, ref record.Ref, d departure) error {
	e, err := c.cluster.Records.Fetch(ctx, ref.RecordName())
	if e == nil || e.Record.UID != d.last.UID || e.Record.Standing != record.Live {
		return err
	}
	v := record.Vanished{Shard: c.Shard.Name, Destroy: decide.DestroysVanished(d.last, &e.Record, d.seen)}
	_, err = c.cluster.Records.Save(ctx, e.Provider, e.Name, e, record.MarkVanished(e.Record, v))
	return err
}

// vanishedMemory is what the controller keeps between its tries to carry out the deletion of a vanished object.
type vanishedMemory struct {
	instance observe.Memory
	// version is the record's after the last try, err what that ended with, and told the last event about it.
	version string
	err     error
	told    string
}

// deleteVanished carries out the deletion of a vanished object, if the name's record is marked for that.
func (c *Controller) deleteVanished(ctx context.Context, w *watch, ref record.Ref, t *turn) error {
	name, m := ref.RecordName(), t.Memory.vanished
	t.Memory.vanished = nil
	if !c.cluster.Records.Summary(name).Vanished {
		return nil
	}
	e, obj := c.cluster.Records.Cached(name), w.client.Cached(ref.Key())
	switch {
	case e == nil || e.Record.Vanished == nil || e.Record.Vanished.Shard != c.Shard.Name:
		return nil
	case obj != nil && e.Record.BelongsTo(obj):
		return nil
	case m == nil:
		m = &vanishedMemory{}
	}
	if t.Memory.vanished = m; t.Due || m.version != e.Version() {
		source := c.objects.OpenVanished(w.kind, w.client, &e.Record)
		m.err = problem.Contain(func() error { return c.runDeletion(ctx, source, m, t) })
	}
	return m.err
}

func (c *Controller) runDeletion(ctx context.Context, source *object.Source, m *vanishedMemory, t *turn) error {
	o, err := c.observer.Load(ctx, source.Instance(), m.instance, t)
	if err == nil {
		err = c.converge(ctx, source, c.applier.NewRun(o, source, t.TakePermit), t).Err
		source.PassOnWarnings(o)
	}
	m.instance, m.version = o.Memory, o.Stored.Version()
	switch {
	case errors.Is(err, problem.ErrDone):
		return nil
	case errors.Is(err, problem.ErrStale):
		_, fetchErr := c.cluster.Records.Fetch(ctx, o.RecordName)
		return cmp.Or(fetchErr, err)
	case err == nil, problem.Interrupts(err), problem.Is(err, managed.ReasonAwaitingResource):
		return err
	}
	message := fmt.Sprintf("The object was removed before its finalizer took effect. Its resource is in record %s, "+
		"and graft keeps trying to carry out the deletion: %s", o.RecordName, o.Explain(err))
	if message != m.told {
		m.told = message
		source.Warn(instance.EventResourceLeft, message)
	}
	return err
}
