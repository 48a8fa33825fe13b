package observe

import (
	"context"
	"errors"

	goversion "github.com/hashicorp/go-version"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// decodeStates makes Current what the record holds. The provider upgrades the states first if another binary wrote them.
func (o *Observation) decodeStates(ctx context.Context, running record.Provider) (err error) {
	states, foreign := o.Record.States, o.Record.Provider.Fingerprint != running.Fingerprint
	if foreign {
		if states, err = upgradeAll(ctx, o, running.Version, states); err != nil {
			return err
		}
	}
	// An accepted downgrade has cleared the version.
	if foreign || o.Record.Provider.Version == "" {
		o.Record = record.Upgrade(o.Record, running, states)
	}
	baseline, err := o.Decode(states.Baseline)
	if err != nil {
		return err
	}
	o.baseline = baseline.Value
	if o.Current, err = o.Decode(states.State); err != nil || !foreign {
		return err
	}
	if o.Current, err = carry(ctx, o); err != nil {
		return err
	}
	if states.State, err = o.Encode(o.Current); err == nil {
		o.Record = record.Upgrade(o.Record, running, states)
	}
	return err
}

func upgradeAll(ctx context.Context, o *Observation, running string, old record.States) (next record.States, err error) {
	if wrote := o.Record.Provider.Version; o.Record.Holds() && older(running, wrote) {
		return old, problem.New(managed.ReasonProviderDowngraded,
			"Provider %s wrote the state, and %s, which runs now, could drop parts of it. "+
				"Run %[1]s or later again, or run %[3]s to try all the same.", wrote, running, o.ResolveCommand("--accept"))
	}
	if next.State, err = upgrade(ctx, o, old.State); err != nil {
		return old, err
	}
	if next.Deposed, err = upgrade(ctx, o, old.Deposed); err != nil {
		return old, err
	}
	next.Baseline, err = upgrade(ctx, o, old.Baseline)
	if problem.Refused(err) {
		// A baseline is a part of a state, which an upgrader may refuse. The whole state then serves.
		next.Baseline, err = next.State, nil
	}
	return next, err
}

func upgrade(ctx context.Context, o *Observation, stored *lifecycle.Stored) (*lifecycle.Stored, error) {
	if stored == nil {
		return nil, nil
	}
	upgraded, err := ask(ctx, o, "upgrading the state", func(ctx context.Context) (lifecycle.State, error) {
		return o.Resource.Upgrade(ctx, *stored)
	})
	if errors.Is(err, lifecycle.ErrNewerState) {
		return nil, problem.New(managed.ReasonProviderDowngraded,
			"The state has a newer schema than this provider knows. Run the newer provider again; the state is intact.")
	}
	if err != nil {
		return nil, err
	}
	return o.Encode(upgraded)
}

// carry fits an upgraded state to the spec. A spec that the provider refuses is reported by a later step.
func carry(ctx context.Context, o *Observation) (lifecycle.State, error) {
	if !o.Current.Exists() || o.Deleted || !o.Configures() || o.Record.Imported {
		return o.Current, nil
	}
	carried, err := ask(ctx, o, "upgrading the state", func(ctx context.Context) (lifecycle.State, error) {
		config, _ := desired(o, o.Current, o.baseline)
		return o.Resource.FillAfterUpgrade(ctx, o.Current, config)
	})
	if problem.Refused(err) {
		err = nil
	}
	return carried, err
}

// older is false where either version is not known.
func older(a, b string) bool {
	first, firstErr := goversion.NewSemver(a)
	second, secondErr := goversion.NewSemver(b)
	return firstErr == nil && secondErr == nil && first.LessThan(second)
}
