package observe

import (
	"context"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/controller/trust"
)

// This file is about the owners under other provider configurations. Two accounts may hold identical resources, so
// such an owner counts only where its configuration is known to lead to the same place.

// RivalsElsewhere returns the owners under other configurations that may own the resource that has been read.
// Such a configuration must have equal values or, if byAccount is set, be shown by a read to lead to the same account.
func (w *Observer) RivalsElsewhere(ctx context.Context, o *Observation, byAccount bool) ([]*record.Record, error) {
	return w.ownersElsewhere(ctx, o, keyOf(o, o.Current), byAccount)
}

func (w *Observer) ownersElsewhere(
	ctx context.Context, o *Observation, key resourceKey, byAccount bool,
) (owners []*record.Record, _ error) {
	for _, config := range w.Cluster.Records.ConfigsInUse() {
		if config == o.Record.Config {
			continue
		}
		for _, other := range o.Rivals(w.Cluster.Records.Claimants(key.claim(config))) {
			level, err := w.Trust.Level(ctx, other.Config, o.ConfigHash, other.ConfigHash)
			counts := level == trust.Proven
			if !counts && err == nil && byAccount {
				counts, err = w.sharesAccount(ctx, o, other)
			}
			if err != nil {
				return nil, errRivalUnknown
			}
			if counts && len(owners) < maxRivals {
				owners = append(owners, other)
			}
		}
	}
	return owners, nil
}

// sharesAccount says whether the object's own credentials have just read the other's resource. It leaves out namespaced
// configurations, whose author could have a server of their own pass for another's.
func (w *Observer) sharesAccount(ctx context.Context, o *Observation, other *record.Record) (bool, error) {
	if other.State == nil || other.Config.Namespace != "" || o.Record.Config.Namespace != "" {
		return false, nil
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
		return err == nil && o.Resource.SameAccount(theirs, o.Current), err
	})
}
