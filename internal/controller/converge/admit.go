package converge

import (
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// admit does all that comes before any look at the resource.
func (r *run) admit() error {
	if err := inOrder(r.CheckPaused, r.takeOver); err != nil {
		return err
	}
	r.Record = r.TakeBack(time.Now())
	if err := r.answer(); err != nil {
		return err
	}
	if r.IntentUnsent() {
		if err := r.save(record.Withdraw(r.Record)); err != nil {
			return err
		}
	}
	if err := r.CheckPredecessor(time.Now()); err != nil {
		return err
	}
	return r.handOver()
}

// answer acts on what a person has answered to a stop.
func (r *run) answer() error {
	switch {
	case r.Review.Answer == "":
		return nil
	case r.Forgotten():
		return r.leave()
	case r.ConfigErr != nil:
		return r.CheckConfigRef()
	}
	d := r.Resolve(time.Now())
	if d.MustExist {
		hash, err := r.observer.Locate(r.ctx, r.Observation, record.SetConfig(d.Record, r.ConfigRef))
		if err != nil {
			d = decide.Decline(r.Review.Answer, r.Explain(err))
		} else if d.Record.State != nil {
			d.Record = record.SetConfigHash(d.Record, hash)
		}
	}
	return r.write.Resolve(r.ctx, d)
}
