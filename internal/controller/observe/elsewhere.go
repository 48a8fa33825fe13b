package observe

import (
	"context"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// This file is about the owners under other provider configurations. Two accounts may hold identical resources, so
// such an owner counts only where its configuration is known to lead to the same place.

// RivalsElsewhere returns the owners under other configurations that may own the resource that has been read.
// Such a configuration must have equal values, or lead to the same account. For a resource that the instance has
// created that takes proof; else an equal address will do.
func (w *Observer) RivalsElsewhere(ctx context.Context, o *Observation, created bool) ([]*record.Record, error) {
	return w.ownersElsewhere(ctx, o, keyOf(o, o.Current), func(other *record.Record) (bool, error) {
		if created && dialect.Of(o.Resource.Type).GlobalName == "" {
			if same, err := w.sameService(ctx, o, other); !same {
				return false, err
			}
		}
		return w.sharesAccount(ctx, o, o.Current, other)
	})
}

// ownersElsewhere asks sharesAccount, unless that is nil, about those whose configuration has other values.
func (w *Observer) ownersElsewhere(
	ctx context.Context, o *Observation, key resourceKey, sharesAccount func(*record.Record) (bool, error),
) (owners []*record.Record, _ error) {
	for _, config := range w.Cluster.Records.ConfigsInUse() {
		if config == o.Record.Config {
			continue
		}
		for _, other := range o.Rivals(w.Cluster.Records.Claimants(key.claim(config))) {
			level, err := w.Trust.Level(ctx, other.Config, o.ConfigHash, other.ConfigHash)
			counts := level == trust.Proven
			if !counts && err == nil && sharesAccount != nil {
				counts, err = sharesAccount(other)
			}
			if err != nil {
				return nil, errRivalUnknown
			}
			if counts {
				owners = append(owners, other)
			}
		}
	}
	return owners, nil
}

// sharesAccount says whether the object's own credentials have just read the other's resource. It leaves out namespaced
// configurations, whose author could have a server of their own pass for another's.
func (w *Observer) sharesAccount(
	ctx context.Context, o *Observation, found lifecycle.State, other *record.Record,
) (bool, error) {
	if other.State == nil || other.Config.Namespace != "" || o.Record.Config.Namespace != "" {
		return false, nil
	}
	if same, err := w.sameService(ctx, o, other); same || err != nil {
		return same, err
	}
	// A fault of somebody else's configuration must not hold this object up.
	config, unusable := w.Resolver.Config(ctx, other.Config, func(tracked.Input) {})
	if unusable != nil || !o.Resource.SameService(o.Config.Plugin.Value, config.Plugin.Value) {
		return false, nil //nolint:nilerr // see above
	}
	level, err := w.Trust.Level(ctx, other.Config, trust.ConfigHash(config.Plugin), other.ConfigHash)
	if err != nil || level == trust.Doubted {
		return false, err
	}
	return ask(ctx, o, "", func(ctx context.Context) (bool, error) {
		theirs, err := o.stateOf(ctx, o.Resource, other)
		return err == nil && o.Resource.SameAccount(theirs, found), err
	})
}
