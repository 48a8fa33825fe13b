package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Observer looks at the objects of one provider. It is safe for concurrent use.
type Observer struct {
	Cluster  *cluster.Cluster
	Resolver *inputs.Resolver
	Pool     plugin.Leaser
	Trust    *trust.Book
	// Provider identifies the binary that the pool runs.
	Provider record.Provider
	// Waiting, if set, is told of an object that one of the pool's limits holds up.
	Waiting func(record.Ref, plugin.Limit)

	creators creators
}

// Load begins an observation with the object's record. It calls no provider.
// With an error, the observation still serves to report that.
func (w *Observer) Load(ctx context.Context, k *kind.Kind, obj *managed.Object, m Memory, turn Turn) (Observation, error) {
	ref := inputs.ObjectRef(k, mirror.Key(obj))
	subject := record.Subject{Ref: ref, UID: obj.UID, TerraformName: k.TerraformName}
	token := obj.Annotations[managed.AnnotationToken]
	o := Observation{Kind: k, Mode: ModeOf(k), Object: obj, Ref: ref, RecordName: ref.RecordName(), Memory: m, Turn: turn}
	o.missedBefore, o.Memory.MissedSince = m.MissedSince, time.Time{}
	o.ConfigRef, o.ConfigErr = w.Resolver.ConfigOf(k, obj)

	var err error
	o.Stored, err = w.Cluster.Records.Get(ctx, o.RecordName)
	if err == nil && o.Stored == nil && token != "" {
		// Much follows from a record's absence, so the cache's word is not enough.
		o.Stored, err = w.Cluster.Records.Fetch(ctx, o.RecordName)
	}
	if o.Stored != nil && o.Stored.Err != nil {
		turn.Track(UnreadableRecord(o.RecordName))
	}

	if err == nil && o.Released() && ref.Namespace != "" && !o.Deleted() {
		o.NamespaceUID, err = w.Cluster.NamespaceUID(ctx, ref.Namespace)
		if errors.Is(err, cluster.ErrUnknowable) {
			err = nil
		}
	}
	for _, aside := range w.Cluster.Records.SetAsideFor(ref) {
		if aside.Record.Returned {
			o.Returned = append(o.Returned, aside.Name)
		}
	}
	slices.Sort(o.Returned)

	own := o.Stored != nil && !o.Released() && o.Stored.Record.BelongsTo(obj)
	if own && (o.Stored.Record.Phase != record.Finished || o.Deleted()) {
		o.Record = record.Bind(o.Stored.Record, subject)
	} else {
		o.Record = record.New(subject, token)
	}
	if !o.Recorded() && !o.Released() || o.Record.Accepted != "" {
		o.Shown = shownResource(k, obj)
	}
	hidden := o.Record.Hidden
	if o.Released() {
		hidden = o.Stored.Record.Hidden
	}
	o.ConfiguresOthers = o.Deleted() && w.configuresOthers(&o)
	o.Screen = redact.NewScreen(k.SensitivePaths, hidden)
	return o, err
}

// UnreadableRecord stands for a record that does not say whose it is, as an input of the object whose name it has.
func UnreadableRecord(name string) record.Ref { return record.Ref{Kind: "record", Name: name} }

func shownResource(k *kind.Kind, obj *managed.Object) cty.Value {
	if len(obj.Status.AtProvider) == 0 {
		return cty.NilVal
	}
	shown, err := k.Reconcile.DecodeObserved(obj.Status.AtProvider)
	if err != nil {
		return cty.NilVal
	}
	return shown
}

// SlowCall is how long a reconcile keeps its worker's slot while it waits for the provider.
const SlowCall = 250 * time.Millisecond

// DefaultReadTimeout bounds a provider call that changes nothing, unless the kind has a timeout of its own.
const DefaultReadTimeout = 5 * time.Minute

// ask makes provider calls that change nothing, and so may be given up. doing begins any error.
func ask[T any](ctx context.Context, o *Observation, doing string, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Kind.Settings.Timeouts.Read, DefaultReadTimeout))
	defer cancel()
	defer time.AfterFunc(SlowCall, o.Turn.Yield).Stop()
	answer, err := call(ctx)
	if err != nil && doing != "" {
		err = fmt.Errorf("%s: %w", doing, err)
	}
	return answer, err
}
