package converge

import (
	"cmp"
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// checkAccount makes sure that a provider configuration whose values have changed still leads to the resource.
func (r *run) checkAccount() (err error) {
	if !r.ConfigChanged() {
		return r.noteService()
	}
	r.trust, err = r.observer.Trust.Level(r.ctx, r.Record.Config, r.ConfigHash, r.Record.ConfigHash)
	if err == nil && r.trust == trust.Doubted {
		r.trust, err = r.proveAccount()
	}
	// A person may also have accepted the values during the search.
	namesake := false
	if err == nil && r.trust == trust.Accepted {
		namesake, err = r.FindsNamesake(r.ctx)
	}
	return cmp.Or(err, r.CheckAccount(r.trust, namesake))
}

// noteService keeps what the present values reach, so that later ones can be compared with them.
func (r *run) noteService() error {
	if r.StateOnly || r.Deleted || r.Record.Holds() && r.Record.ConfigHash != r.ConfigHash {
		return nil
	}
	service, err := r.observer.Service(r.ctx, r.Observation)
	r.Record = record.SetService(r.Record, r.ConfigHash, service)
	return err
}

// proveAccount looks for the instance's own resource first, and then for the account's others.
func (r *run) proveAccount() (_ trust.Level, err error) {
	store, own := r.observer.Trust, &r.Record
	examine := func(other *record.Record) (lifecycle.Evidence, error) {
		return r.observer.Examine(r.ctx, r.Observation, other)
	}
	r.Turn.Track(tracked.Object(inputs.SecretRef(store.SecretKey(own.Config))))
	// A create whose outcome is unknown has nothing to show.
	evidence := lifecycle.Contradicts
	if own.State != nil {
		if evidence, err = examine(own); err != nil {
			return trust.Doubted, err
		}
	}
	if evidence == lifecycle.Confirms {
		return trust.Proven, store.Prove(r.ctx, own.Config, r.ConfigHash, own.ConfigHash)
	}
	defer time.AfterFunc(observe.SlowCall, r.Turn.Yield).Stop()
	return store.Search(r.ctx, own, r.ConfigHash, func(others []*record.Entry) bool {
		return decide.ProvesAccount(evidence, others, examine)
	})
}

// migrate completes a record of format 1. That does not say under which values it was written, so any read that finds
// the resource will do, and the configuration's other such records are taken to be of the same account.
func (r *run) migrate() error {
	if !r.Record.Migrating() {
		return nil
	}
	read, err := r.Read(r.ctx)
	if err != nil || read.Reading != observe.Found {
		return err
	}
	if r.Record = record.CompleteMigration(r.Record, r.ConfigHash, r.InitialPaths()); r.StateOnly {
		return nil
	}
	return r.observer.Trust.Prove(r.ctx, r.Record.Config, r.ConfigHash, "")
}
