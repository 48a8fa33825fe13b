// Package configstatus keeps the status of provider configurations: whether the provider takes each, and who uses it.
package configstatus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/loop"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

const (
	passPause = 500 * time.Millisecond
	// countPause is the least time between two writes that only count users anew.
	countPause = 5 * time.Second
)

// Reconciler writes the status of one provider's configurations. Request it when one of them or its users change.
type Reconciler struct {
	*loop.Loop
	cluster  *cluster.Cluster
	resolver *inputs.Resolver
	pool     plugin.Leaser
	// checkLogin is nil for a provider that refuses bad credentials when it is configured, or is not known not to.
	checkLogin lifecycle.LoginCheck

	// known belongs to the loop's goroutine.
	known map[types.UID]*configState
	// inputs holds each tracked.Input that a pass has read.
	inputs sync.Map
}

// New returns the reconciler of the resolver's provider.
func New(c *cluster.Cluster, resolver *inputs.Resolver, pool plugin.Leaser, log logr.Logger) *Reconciler {
	k := &Reconciler{cluster: c, resolver: resolver, pool: pool, known: map[types.UID]*configState{}}
	k.checkLogin = lifecycle.LoginCheckOf(pool.Schema())
	k.Loop = loop.New(k.pass, passPause, log.WithName("provider-configurations"))
	pool.OnStatusChange(k.Request)
	return k
}

// InputChanged asks for a pass if a configuration has read the input. It never blocks.
func (k *Reconciler) InputChanged(input tracked.Input) {
	if _, read := k.inputs.LoadAndDelete(input); read {
		k.Request()
	}
}

func (k *Reconciler) track(input tracked.Input) { k.inputs.Store(input, nil) }

func (k *Reconciler) pass(ctx context.Context) error {
	var errs []error
	present := map[types.UID]bool{}
	for _, configKind := range k.resolver.API.Configs {
		for _, obj := range mirror.Sorted(k.cluster.Configs(configKind).All()) {
			present[obj.UID] = true
			if err := k.update(ctx, configKind, obj); !apierrors.IsNotFound(err) {
				errs = append(errs, err)
			}
		}
	}
	maps.DeleteFunc(k.known, func(uid types.UID, _ *configState) bool { return !present[uid] })
	return errors.Join(errs...)
}

func (k *Reconciler) update(ctx context.Context, configKind *kind.ConfigKind, obj *managed.Config) (err error) {
	if k.known[obj.UID] == nil {
		k.known[obj.UID] = &configState{}
	}
	ref, memory := inputs.ConfigRef(configKind, mirror.Key(obj)), k.known[obj.UID]
	status, users := obj.Status, k.cluster.Records.Users(ref)
	status.ConfigStatus = &managed.ConfigStatus{Users: users}
	if configKind.Shared() && obj.Spec.Namespaces == nil {
		if status.InheritedNamespaces, err = k.resolver.Source.Inherited(ctx, ref, k.track); err != nil {
			return err
		}
	}

	var ready xpv2.Condition
	if obj.DeletionTimestamp == nil {
		ready = k.readiness(ctx, ref, obj, memory)
	} else if users > 0 {
		ready = xpv2.Deleting().WithMessage(fmt.Sprintf("Resources still use it, such as that of %s; "+
			"`graft records list` shows them all.", k.cluster.Records.FirstUser(ref)))
	}
	// Shards may disagree, so each writes only what is news to itself.
	if ready.ObservedGeneration = obj.Generation; ready.Type != "" && !ready.Equal(memory.published) {
		status.SetCondition(ready)
	}

	if wait := countPause - time.Since(memory.written); wait > 0 && onlyCountDiffers(status, obj.Status) {
		k.RequestIn(wait)
		return nil
	}
	if !status.Equal(obj.Status) {
		if _, err := k.cluster.Configs(configKind).SetStatus(ctx, obj, status); err != nil {
			return err
		}
		memory.written = time.Now()
	}
	memory.published = ready
	return nil
}

func onlyCountDiffers(next, stored managed.Status) bool {
	if stored.ConfigStatus == nil || next.Users == stored.Users {
		return false
	}
	next.ConfigStatus = &managed.ConfigStatus{Users: stored.Users, InheritedNamespaces: next.InheritedNamespaces}
	return next.Equal(stored)
}
