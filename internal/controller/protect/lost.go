package protect

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// lostFinalizer holds a configuration for the objects whose records are lost. Only an object's own shard knows of
// that, so each shard has a finalizer of its own, which tells the others.
const lostFinalizer = "graft.dev/lost-records"

func isLostFinalizer(name string) bool { return strings.HasPrefix(name, lostFinalizer) }

func (p *Protector) lostUsers() (configs sets.Set[record.Ref], complete bool) {
	if p.LostUsers == nil {
		return nil, true
	}
	return p.LostUsers()
}

// markLost gives a configuration this shard's finalizer, or takes that away.
func (p *Protector) markLost(
	ctx context.Context, k *kind.ConfigKind, obj *managed.Config, lost bool,
) (*managed.Config, error) {
	own := lostFinalizer
	if p.Shard != "" {
		own += "-" + record.Hash(p.Shard)[:8]
	}
	// No finalizer can be added once a deletion has begun.
	if lost == slices.Contains(obj.Finalizers, own) || lost && obj.DeletionTimestamp != nil {
		return obj, nil
	}
	finalizers := slices.DeleteFunc(append([]string{}, obj.Finalizers...), func(f string) bool { return f == own })
	if lost {
		finalizers = append(finalizers, own)
	}
	return p.cluster.Configs(k).Edit(ctx, obj, managed.Edit{Finalizers: finalizers})
}
