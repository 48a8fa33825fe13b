package converge

import (
	"cmp"
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// takeOver is the new object's side of a rename. Once the instance has another record, the reconcile begins again.
func (r *run) takeOver() error {
	from, wanted := r.MoveSource()
	if !wanted {
		return nil
	}
	p, err := r.observer.FindPredecessor(r.ctx, r.Observation, from)
	if err != nil {
		return err
	}
	switch step, err := r.NextMoveStep(p); {
	case r.write == nil && (step == decide.TakeRecord || decide.WouldBeOffered(p)):
		return r.observer.AssumeMoved(r.ctx, r.Observation, p.Stored.Record)
	case r.write == nil || step == decide.NoMove:
		return err
	case step == decide.TakeRecord:
		return cmp.Or(r.write.TakeRecord(r.ctx, p.Stored), problem.ErrAgain)
	case step == decide.EndMove:
		return cmp.Or(r.write.EndMove(r.ctx), problem.ErrAgain)
	}
	return cmp.Or(r.write.DiscardCopy(r.ctx), problem.ErrAgain)
}

// handOver is the old object's side. It ends the reconcile if the resource is to be another object's, or is already.
func (r *run) handOver() error {
	if r.Renames == nil {
		return nil
	}
	if to, moved := r.MovedTo(); moved && r.Deleted {
		return r.leaveTo(to)
	} else if moved {
		return r.CheckMoved()
	}
	if r.Deleted && r.Destroys() {
		defer time.AfterFunc(observe.SlowCall, r.Turn.Yield).Stop()
		if err := r.Renames.CatchUp(r.ctx); err != nil {
			return err
		}
	}
	return r.offer()
}

// offer makes or withdraws the offer of the record.
func (r *run) offer() error {
	if r.Renames == nil {
		return nil
	}
	to, blocked := r.ChooseSuccessor(r.observer.FindSuccessors(r.Observation))
	switch none := (record.Ref{}); {
	case to == none && r.Record.MovedTo == none:
		return blocked
	case to == none:
		return cmp.Or(r.save(record.WithdrawOffer(r.Record)), blocked)
	case to != r.Record.MovedTo:
		return cmp.Or(r.save(record.Offer(r.Record, to)), r.AwaitSuccessor(to))
	}
	return r.AwaitSuccessor(to)
}

// leaveTo lets a deleted instance go once its successor has the Secrets that would be deleted along with it.
func (r *run) leaveTo(to record.Ref) error {
	successor, err := r.observer.Cluster.Records.Fetch(r.ctx, to.RecordName())
	switch {
	case err != nil:
		return err
	case successor != nil && successor.Record.Moving:
		return r.AwaitSuccessor(to)
	}
	return r.letGo()
}
