package lease

import (
	"context"
	"encoding/json"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcoordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// lock is client-go's LeaseLock for a Lease that Find names. One goroutine uses it at a time.
type lock struct {
	client typedcoordinationv1.LeasesGetter
	id     ID
	holder string
	// last is the Lease as it was last read or written.
	last *coordinationv1.Lease

	// onOtherHolder is told of each read that finds another holder, and onError of each request that fails.
	onOtherHolder func(holder string)
	onError       func(error)
	// onHeld is told of each write, and of when the Lease was last taken over.
	onHeld func(takenOver time.Time)
}

func (l *lock) Identity() string   { return l.holder }
func (l *lock) Describe() string   { return l.id.Namespace + "/" + l.name() }
func (l *lock) RecordEvent(string) {}

func (l *lock) name() string {
	if l.last != nil {
		return l.last.Name
	}
	return Name(l.id.Provider, l.id.Shard)
}

// otherHolder returns who else holds the Lease as last seen, or "".
func (l *lock) otherHolder() string {
	holder := l.last.Spec.HolderIdentity
	if holder == nil || *holder == l.holder || hasEnded(*holder) {
		return ""
	}
	return *holder
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	found, err := Find(ctx, l.client.Leases(l.id.Namespace), l.id)
	if err != nil {
		l.onError(err)
		return nil, nil, err
	}
	l.last = found
	if found.ResourceVersion == "" {
		return nil, nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), found.Name)
	}
	record := resourcelock.LeaseSpecToLeaderElectionRecord(&found.Spec)
	if otherHolder := l.otherHolder(); otherHolder != "" {
		l.onOtherHolder(otherHolder)
	} else if record.HolderIdentity != l.holder {
		record.HolderIdentity = ""
	}
	// The elector compares these bytes, so they must change with every renewal.
	raw, err := json.Marshal([]string{record.HolderIdentity, found.ResourceVersion})
	return record, raw, err
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Update(ctx, record)
}

// Update fails unless the Lease is as it was last seen.
func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) (err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	next := l.last.DeepCopy()
	metav1.SetMetaDataLabel(&next.ObjectMeta, labelGroup, l.id.digest())
	if l.otherHolder() != "" {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, annotationTakenOver, time.Now().UTC().Format(time.RFC3339Nano))
	}
	next.Spec = resourcelock.LeaderElectionRecordToLeaseSpec(&record)
	leases := l.client.Leases(l.id.Namespace)
	if next.ResourceVersion == "" {
		next, err = leases.Create(ctx, next, metav1.CreateOptions{})
	} else {
		next, err = leases.Update(ctx, next, metav1.UpdateOptions{})
	}
	if err != nil {
		l.onError(err)
		return err
	}
	l.last = next
	l.onHeld(l.takenOver())
	return nil
}

// takenOver returns when the Lease was last taken from a holder that may have been at work, or the zero time.
func (l *lock) takenOver() time.Time {
	when, _ := time.Parse(time.RFC3339Nano, l.last.Annotations[annotationTakenOver]) // most have none
	return when
}

// release lets the next graft begin at once.
func (l *lock) release(ctx context.Context) error {
	record, _, err := l.Get(ctx)
	if err != nil || record.HolderIdentity != l.holder {
		return err
	}
	record.HolderIdentity, record.LeaseDurationSeconds = "", 1
	return l.Update(ctx, *record)
}
