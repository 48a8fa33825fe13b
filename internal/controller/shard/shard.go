// Package shard shares a provider's objects out among several controllers.
package shard

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// Shard is one of several controllers that share a provider's objects. The zero value takes them all.
type Shard struct {
	// Name tells the shard's lease from the others'.
	Name string
	// Selector, if not nil, limits the shard to objects with these labels.
	Selector labels.Selector
}

// nobody is the owner of an object that its shard has given up. It is not a valid name.
const nobody = "-"

// LeaseCheck is how often another shard's lease is looked at.
const LeaseCheck = 10 * time.Second

// Member is this process as one of a provider's shards. It is safe for concurrent use.
type Member struct {
	Shard
	// Provider and Group name the shards' leases.
	Provider, Group string
	Leases          coordinationv1.LeaseInterface
	// Grace is how long a shard that has lost its lease may go on applying.
	Grace time.Duration

	// aliveUntil spares asking for each object. That a shard has ended is never remembered.
	aliveUntil sync.Map // shard name to time.Time
}

// Take returns the object if this shard owns it, and else an error that interrupts the reconcile. Selectors can
// overlap and labels change, so they only say who may take an object. An annotation, changed by guarded writes,
// says who has it.
func (m *Member) Take(ctx context.Context, objects *managed.Client[managed.Spec], obj *managed.Object) (*managed.Object, error) {
	wanted := m.selects(obj)
	owner := obj.Annotations[managed.AnnotationShard]
	// An object without a token gets its owner along with it.
	owned := obj.Annotations[managed.AnnotationToken] != ""
	switch mine := m.owns(obj); {
	case wanted && (mine || !owned):
		return obj, nil
	case mine:
		obj, err := setOwner(ctx, objects, obj, nobody)
		return obj, cmp.Or(err, problem.ErrDone)
	case !wanted:
		return obj, problem.ErrDone
	case owner != nobody && m.Alive(ctx, owner):
		return obj, problem.ErrForeign
	}
	return setOwner(ctx, objects, obj, m.Name)
}

func (m *Member) owns(obj *managed.Object) bool {
	return obj.Annotations[managed.AnnotationToken] != "" && obj.Annotations[managed.AnnotationShard] == m.Name
}

func (m *Member) selects(obj *managed.Object) bool {
	return m.Selector == nil || m.Selector.Matches(labels.Set(obj.Labels))
}

// Has says whether Take would return the object as it is.
func (m *Member) Has(obj *managed.Object) bool {
	return m.selects(obj) && (obj.Annotations[managed.AnnotationToken] == "" || m.owns(obj))
}

// Foreign says whether Take would leave the object alone, whatever the other shards do.
func (m *Member) Foreign(obj *managed.Object) bool {
	return !m.owns(obj) && !m.selects(obj)
}

func setOwner(ctx context.Context, objects *managed.Client[managed.Spec], obj *managed.Object, owner string) (*managed.Object, error) {
	edited, err := objects.Edit(ctx, obj, managed.Edit{Annotations: map[string]string{managed.AnnotationShard: owner}})
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return obj, problem.ErrStale
	case err != nil:
		return obj, fmt.Errorf("changing the object's shard: %w", err)
	}
	return edited, nil
}

// Alive says whether a shard may still be applying: it holds its lease, or lost it too lately to have drained.
func (m *Member) Alive(ctx context.Context, shard string) bool {
	if until, known := m.aliveUntil.Load(shard); known && time.Now().Before(until.(time.Time)) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	found, err := lease.Find(ctx, m.Leases, lease.ID{Provider: m.Provider, Group: m.Group, Shard: shard})
	alive := err != nil || lease.Held(found, m.Grace)
	if alive {
		m.aliveUntil.Store(shard, time.Now().Add(LeaseCheck/2))
	}
	return alive
}
