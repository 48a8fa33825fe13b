package status

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// passing are the reasons of waits that need nothing but time.
var passing = []xpv2.ConditionReason{
	managed.ReasonApplying, managed.ReasonWaiting, managed.ReasonAwaitingResource, "Approved", "Answered",
	xpv2.ReasonCreating, xpv2.ReasonDeleting, xpv2.UpdateRequested().Reason,
}

// OnlyAttention returns the report without the objects that are ready, that need only time, or that wait for another
// which is not ready. Each of the last counts for one object that holds it up.
func (r *Report) OnlyAttention() *Report {
	objects := slices.Clone(r.Objects)
	nodes := newNodes(objects)
	waiters, waits := waitersOf(nodes)
	// heldBy leads from each object that is reached to one that waits for no other.
	heldBy, queue := map[*node]*node{}, []*node(nil)
	for _, n := range nodes {
		if !waits[n] {
			heldBy[n], queue = n, append(queue, n)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, waiter := range waiters[queue[0]] {
			if root := heldBy[queue[0]]; heldBy[waiter] == nil {
				heldBy[waiter], queue = root, append(queue, waiter)
				root.HoldsUp++
			}
		}
	}
	only := &Report{Format: r.Format, Objects: []Object{}, Summary: r.Summary, Forbidden: r.Forbidden}
	only.onlyAttention = true
	for _, n := range nodes {
		// Objects that wait for each other were not reached.
		if heldBy[n] == nil || heldBy[n] == n && n.needsAttention() {
			only.Objects = append(only.Objects, *n.Object)
		}
	}
	only.group()
	return only
}

func (o *Object) needsAttention() bool {
	return o.State != Ready && (o.State != Waiting || !slices.Contains(passing, xpv2.ConditionReason(o.Reason)))
}

// waitersOf says who waits for each object, and which objects wait: for a referent that is not ready, or to be deleted
// after a dependant.
func waitersOf(nodes []*node) (waiters map[*node][]*node, waits map[*node]bool) {
	waiters, waits = map[*node][]*node{}, map[*node]bool{}
	for _, n := range nodes {
		for _, referent := range n.referents {
			if n.Reason == string(managed.ReasonInputUnavailable) && referent.State != Ready {
				waiters[referent], waits[n] = append(waiters[referent], n), true
			}
			if referent.Reason == string(managed.ReasonDependantsRemain) && n.Deleting {
				waiters[n], waits[referent] = append(waiters[n], referent), true
			}
		}
	}
	return waiters, waits
}
