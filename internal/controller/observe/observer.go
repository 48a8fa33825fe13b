package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Observer looks at the instances of one provider. It is safe for concurrent use.
type Observer struct {
	Cluster  *cluster.Cluster
	Resolver *inputs.Resolver
	Pool     plugin.Leaser
	Trust    *trust.Store
	// Provider identifies the binary that the pool runs.
	Provider record.Provider
	// Waiting, if set, is told of an object that one of the pool's limits holds up.
	Waiting func(record.Ref, plugin.Limit)

	createLocks createLocks
	// lookCrashes says for each type whether the first look for a name that was free has crashed the provider.
	lookCrashes sync.Map
	// services holds the answers of Service.
	services     *cache.LRUExpireCache
	servicesOnce sync.Once
}

// Load begins an observation with the instance's record. It calls no provider.
// With an error, the observation still serves to report that.
func (w *Observer) Load(ctx context.Context, in *instance.Instance, m Memory, turn Turn) (*Observation, error) {
	o := &Observation{Instance: in, RecordName: in.Object.RecordName(), Memory: m, Turn: turn, records: w.Cluster.Records}
	o.missedBefore, o.Memory.MissedSince = m.MissedSince, time.Time{}
	err := w.loadStored(ctx, o)
	w.begin(o)
	return o, err
}

// begin fills in what follows from the stored record.
func (w *Observer) begin(o *Observation) {
	in := o.Instance

	own := o.Stored != nil && !o.Released() && (o.Stored.Record.IsFor(in.Subject) || o.restoredForIt())
	if own && (o.Stored.Record.Phase != record.Finished || o.Deleted) {
		o.Record = w.withPresentNames(o, record.Bind(o.Stored.Record, in.Subject))
	} else {
		o.Record = record.New(in.Subject)
	}
	if !o.Recorded() && !o.Released() || o.Record.Accepted != "" {
		o.Shown = shownResource(in)
	}
	hidden := o.Record.Hidden
	if o.Released() {
		hidden = o.Stored.Record.Hidden
	}
	o.Screen = redact.NewScreen(in.Kind.SensitivePaths, hidden)
	for _, aside := range w.Cluster.Records.SetAsideFor(in.Object) {
		if aside.Record.Returned {
			o.Returned = append(o.Returned, aside.Name)
		}
	}
	slices.Sort(o.Returned)
}

// restoredForIt says whether the stored record has come from a backup, to a source that has no token. Applying a
// manifest after a restore removes the token, so then the name alone ties the two together.
func (o *Observation) restoredForIt() bool {
	return o.Token == "" && o.Stored.Record.Active() && (o.Stored.Restored() || o.History.RecordLost)
}

func (w *Observer) loadStored(ctx context.Context, o *Observation) (err error) {
	o.Stored, err = w.Cluster.Records.Get(ctx, o.RecordName)
	if err == nil && o.Stored == nil && o.Token != "" {
		// Much follows from a record's absence, so the cache's word is not enough.
		o.Stored, err = w.Cluster.Records.FetchOrLost(ctx, o.RecordName)
	}
	if o.Stored != nil && o.Stored.Err != nil {
		o.Turn.Track(tracked.UnreadableRecord(o.RecordName))
	}
	if o.Released() && !o.Deleted {
		o.NamespaceUID, err = w.NamespaceUID(ctx, o)
	}
	return err
}

// NamespaceUID returns that of the instance's namespace. It is empty without one, or without the right to read it.
func (w *Observer) NamespaceUID(ctx context.Context, o *Observation) (types.UID, error) {
	if o.Object.Namespace == "" {
		return "", nil
	}
	uid, err := w.Cluster.NamespaceUID(ctx, o.Object.Namespace)
	if errors.Is(err, cluster.ErrUnknowable) {
		return "", nil
	}
	return uid, err
}

func shownResource(in *instance.Instance) cty.Value {
	if len(in.History.Observed) == 0 {
		return cty.NilVal
	}
	shown, err := in.Kind.Reconcile.DecodeObserved(in.History.Observed)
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
