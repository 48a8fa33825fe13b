package observe

import (
	"context"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// SetAsideRead is what a read of a set-aside state has shown.
type SetAsideRead struct {
	// Trusted is set where the configuration's values are known to lead to the state's account. Only then does it count.
	Trusted bool
	Found   bool
	// Likeness compares what was found with the resources of live objects. It is Distinct if it is none of them.
	Likeness lifecycle.Likeness
}

// ReadSetAside looks for the resource of a set-aside state. live is its object's record, or nil.
// An error may hold secrets.
func (w *Observer) ReadSetAside(
	ctx context.Context, k *kind.Kind, aside, live *record.Record, turn Turn,
) (read SetAsideRead, err error) {
	o := &Observation{Instance: &instance.Instance{Kind: k, Subject: aside.Subject}, Record: *aside, Turn: turn}
	o.Screen = redact.NewScreen(k.SensitivePaths, nil)
	if err = w.resolveConfig(ctx, o); err != nil {
		return read, err
	}
	if err = w.acquire(ctx, o); err != nil {
		return read, err
	}
	if read.Trusted, err = w.leadsToAccount(ctx, o, aside); err != nil || !read.Trusted {
		return read, err
	}
	old, err := ask(ctx, o, "", func(ctx context.Context) (lifecycle.State, error) { return o.stateOf(ctx, o.Resource, aside) })
	if err != nil {
		return read, err
	}
	found, err := o.ReadState(ctx, old)
	if read.Found, read.Likeness = found.Exists(), lifecycle.Distinct; err != nil || !read.Found {
		return read, err
	}
	var owners []*record.Record
	if live != nil && live.State != nil {
		owners = append(owners, live)
	}
	read.Likeness, err = w.compareWithOwners(ctx, o, old, found, owners...)
	return read, err
}

// leadsToAccount says whether the configuration's present values lead to the account of a set-aside state. They may
// have changed since, and the state may be all that is left to prove them by.
func (w *Observer) leadsToAccount(ctx context.Context, o *Observation, aside *record.Record) (bool, error) {
	level, err := w.Trust.Level(ctx, aside.Config, o.ConfigHash, aside.ConfigHash)
	if err != nil || level == trust.Proven {
		return err == nil, err
	}
	if same, err := w.sameService(ctx, o, aside); err != nil || same {
		return same, err
	}
	if evidence, err := w.examine(ctx, o, o.Resource, aside); err != nil || evidence != lifecycle.Confirms {
		return false, err
	}
	if level == trust.Accepted {
		return true, nil
	}
	if err := w.Trust.Prove(ctx, aside.Config, o.ConfigHash, aside.ConfigHash); err != nil {
		return false, err
	}
	return true, w.Trust.Save(ctx, aside.Config)
}
