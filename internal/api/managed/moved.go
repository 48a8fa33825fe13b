package managed

import (
	"context"
	"slices"
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"
)

// The reasons of a Synced condition that tell of a rename.
const (
	// ReasonMoved means that another object has taken the resource over with spec.movedFrom. Delete this object, which
	// destroys nothing.
	ReasonMoved xpv2.ConditionReason = "Moved"
	// ReasonAwaitingMove means that the object is one of the two in a rename with spec.movedFrom, and waits for the
	// other. If it lasts, check that the other is not paused.
	ReasonAwaitingMove xpv2.ConditionReason = "AwaitingMove"
	// ReasonMoveBlocked means that a spec.movedFrom cannot be carried out. The message says why. Correct or remove
	// that field.
	ReasonMoveBlocked xpv2.ConditionReason = "MoveBlocked"
)

// successors holds the names of the objects that have a spec.movedFrom, by the object that it names.
type successors struct {
	mu sync.Mutex
	of map[types.NamespacedName][]string
}

// movedFrom returns the object that spec.movedFrom names. The name is empty if there is none.
func movedFrom(h cachedObject) types.NamespacedName {
	switch h := h.(type) {
	case *Object:
		return types.NamespacedName{Namespace: h.Namespace, Name: h.Spec.MovedFrom}
	case *partialObject:
		return types.NamespacedName{Namespace: h.Namespace, Name: h.movedFrom}
	}
	return types.NamespacedName{}
}

func (s *successors) update(before, after cachedObject) {
	was, is := movedFrom(before), movedFrom(after)
	if was.Name == is.Name {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if was.Name != "" {
		s.of[was] = slices.DeleteFunc(s.of[was], func(name string) bool { return name == before.GetName() })
		if len(s.of[was]) == 0 {
			delete(s.of, was)
		}
	}
	if is.Name != "" {
		if s.of == nil {
			s.of = map[types.NamespacedName][]string{}
		}
		s.of[is] = append(s.of[is], after.GetName())
	}
}

// Successors returns the sorted names of the objects whose spec.movedFrom names this one, and that are not being
// deleted. It has only what Run has seen.
func (c *Client[S]) Successors(key types.NamespacedName) []string {
	c.successors.mu.Lock()
	names := slices.Sorted(slices.Values(c.successors.of[key]))
	c.successors.mu.Unlock()
	return slices.DeleteFunc(names, func(name string) bool {
		obj := c.Cached(types.NamespacedName{Namespace: key.Namespace, Name: name})
		return obj == nil || obj.DeletionTimestamp != nil
	})
}

// CatchUp returns once Run has seen every change that came before this version of an object.
func (c *Client[S]) CatchUp(ctx context.Context, obj *Of[S]) error {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	return c.mirror.Await(ctx, obj.ResourceVersion)
}
