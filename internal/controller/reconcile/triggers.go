package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/controller/trust"
)

// triggers turns changes in the cluster into turns. Its methods run under a mirror's lock, and never block.
type triggers struct {
	cluster   *cluster.Cluster
	scheduler *schedule.Scheduler[memory]
	configs   configControllers
	resolver  *inputs.Resolver
	trust     *trust.Store
}

// listen follows the watches that all providers share, until ctx ends.
func (t triggers) listen(ctx context.Context) {
	t.cluster.RecordChanges.Add(ctx, t.recordChanged)
	t.cluster.ObjectChanges.Add(ctx, func(ref record.Ref) {
		t.scheduler.InputChanged(tracked.Object(ref))
		t.scheduler.InputChanged(tracked.List{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace})
	})
	t.cluster.ConfigMapChanges.Add(ctx, func(key types.NamespacedName) {
		t.scheduler.InputChanged(tracked.Object(inputs.ConfigMapRef(key)))
	})
	t.cluster.SecretChanges.Add(ctx, func(key types.NamespacedName) {
		t.scheduler.InputChanged(tracked.Object(inputs.SecretRef(key)))
		t.configs.inputChanged(tracked.Object(inputs.SecretRef(key)))
		t.scheduler.OutputChanged(tracked.ConnectionSecret(key))
	})
}

// watchConfigs follows the provider's configurations until ctx ends.
func (t triggers) watchConfigs(ctx context.Context) {
	for _, k := range t.resolver.API.Configs {
		client := t.cluster.Configs(k)
		client.OnChange = func(before, after *managed.Config) { t.configChanged(k, before, after) }
		go client.Run(ctx)
	}
}

func (t triggers) configChanged(k *kind.ConfigKind, before, after *managed.Config) {
	ref := inputs.ConfigRef(k, mirror.ChangedKey(before, after))
	t.configs.configChanged(k, ref, after)
	if after == nil {
		t.resolver.Forget(ref)
		// A statement that stays behind does no harm.
		go func() { _ = t.trust.Forget(context.Background(), ref) }()
	}
	if before == nil || after == nil || before.Generation != after.Generation {
		// The objects of modules have schedulers of their own.
		t.cluster.ObjectChanges.Notify(ref)
	}
}

func (t triggers) objectChanged(w *watch, before, after *managed.Object) {
	ref := inputs.ObjectRef(w.kind, mirror.ChangedKey(before, after))
	t.wakePredecessors(ref, before, after)
	if !w.client.HasSynced() && after != nil {
		t.add(w, ref, after, startingPriority(after))
		return
	}
	if markedLost(before) != markedLost(after) && t.configs.protector != nil {
		t.configs.protector.Request()
	}
	if managed.Digest(before) == managed.Digest(after) {
		return
	}
	t.add(w, ref, cmp.Or(after, before), schedule.Urgent)
	if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) ||
		!before.DeletionTimestamp.Equal(after.DeletionTimestamp) {
		t.cluster.ObjectChanges.Notify(ref)
	}
}

func (t triggers) add(w *watch, ref record.Ref, obj *managed.Object, p schedule.Priority) {
	if foreign := w.client.Foreign; foreign != nil && foreign(obj) {
		return
	}
	config, _ := t.resolver.ConfigOf(w.kind, obj) // the object's turn reports that
	t.scheduler.AddWithConfig(schedule.ObjectKey(ref), config, p)
}

func startingPriority(obj *managed.Object) schedule.Priority {
	status := &obj.Status
	settled := status.Is(xpv2.TypeSynced) && status.Is(xpv2.TypeReady) && status.ObservedGeneration == obj.Generation
	if settled && obj.DeletionTimestamp == nil {
		return schedule.Routine
	}
	return schedule.Soon
}

func (t triggers) recordChanged(change cluster.RecordChange) {
	var old, now record.Record
	if change.Before != nil {
		old = change.Before.Record
		if change.Before.Err != nil {
			t.scheduler.InputChanged(tracked.UnreadableRecord(change.Before.Name))
		}
	}
	if change.After != nil {
		now = change.After.Record
		t.queueRecord(change.After)
	}
	ref, declarer := cmp.Or(now.Object, old.Object), cmp.Or(now.Declarer(), old.Declarer())
	if old.Standing == record.SetAside || now.Standing == record.SetAside {
		if old.Returned != now.Returned {
			t.scheduler.Wake(schedule.ObjectKey(declarer))
		}
		return
	}
	t.scheduler.Add(schedule.ObjectKey(declarer), schedule.Urgent)
	if ref.IsInstance() && now.Phase == record.Finished {
		t.scheduler.Add(schedule.ObjectKey(ref), schedule.Routine)
	}
	t.moveChanged(&old, &now)
	t.progressChanged(&old, &now)
	if offersOtherValues(&old, &now) || offersOtherChange(old.Change, now.Change) {
		t.scheduler.InputChanged(tracked.Object(ref))
		t.scheduler.InputChanged(tracked.Address(cmp.Or(now.Address(), old.Address())))
	}
	if old.OwnedClaim() != now.OwnedClaim() {
		t.claimChanged(&old, &now)
	}
	t.configs.recordChanged(&old, &now, t.cluster.Records.Users)
	if old.Depends() != now.Depends() || old.Active() != now.Active() || old.WaitingForDependants != now.WaitingForDependants || old.Manages() != now.Manages() ||
		!slices.Equal(old.DependsOn, now.DependsOn) {
		t.dependenceChanged(&old, &now)
	}
}

// queueRecord gives a record of this provider a turn of its own, if it needs one.
func (t triggers) queueRecord(e *record.Entry) {
	if e.Provider == t.resolver.API.Name && (e.Unprotected() || e.NeedsPutBack() || e.Record.Standing == record.SetAside) {
		t.scheduler.Add(schedule.RecordKey(e.Name), schedule.Soon)
	}
}

func offersOtherValues(old, now *record.Record) bool {
	if !old.Usable() || !now.Usable() {
		// A record that goes lets an optional value go too.
		return old.Usable() != now.Usable() || old.Owner && !now.Owner
	}
	sameSecrets := slices.Equal(old.Hidden, now.Hidden) && slices.Equal(old.Shape.Sensitive, now.Shape.Sensitive)
	return old.UID != now.UID || old.ResourceUID != now.ResourceUID || !old.State.Equal(now.State) || !sameSecrets ||
		old.Shape.Type != now.Shape.Type || !old.ModuleOutputs().Equal(now.ModuleOutputs())
}

func (t triggers) claimChanged(old, now *record.Record) {
	t.scheduler.InputChanged(tracked.Ownership(cmp.Or(now.Object, old.Object)))
	t.scheduler.InputChanged(tracked.Claimants(now.Claim))
	for _, other := range t.cluster.Records.Claimants(now.Claim) {
		// A later owner may have to give way. One that has been given way to may have had its resource overwritten.
		later := now.Owner && record.CompareClaims(&other.Record, now) > 0
		if other.Record.OwnedClaim() != "" && (later || now.Denied) {
			t.scheduler.Wake(schedule.ObjectKey(other.Record.Declarer()))
		}
	}
}

// manyDependants is the number from which a deletion that waits for them is not woken as each one goes.
const manyDependants = 16

func (t triggers) dependenceChanged(old, now *record.Record) {
	for _, referent := range slices.Concat(old.DependsOn, now.DependsOn) {
		if now.WaitingForDependants || t.cluster.Records.CountDependants(referent) < manyDependants {
			for _, ref := range append(t.cluster.Records.Successors(referent), referent) {
				t.scheduler.InputChanged(tracked.Dependants(ref))
			}
		}
	}
}
