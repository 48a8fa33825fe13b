package apply

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// persist calls try until that reports that it is done. Neither a lost lease nor a shutdown ends it: it is for
// saving what only this process knows.
func (r *Run) persist(ctx context.Context, try func(context.Context) (done bool, err error)) error {
	ctx = context.WithoutCancel(ctx)
	complain := rate.Sometimes{Interval: time.Minute}
	backoff := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Cap: 2 * time.Second, Steps: math.MaxInt}
	for {
		done, err := try(ctx)
		if done {
			return err
		}
		if err != nil {
			r.Turn.Yield()
			complain.Do(func() {
				r.Log.Error(err, "the outcome of an apply is not saved yet; retrying until it is",
					"object", r.Object.String(), "type", r.TerraformName, "id", r.Record.StateID())
			})
			time.Sleep(backoff.Step())
		}
	}
}

// withdraw takes back an intent whose write seemed to fail, if it went through. No apply has followed it.
func (r *Run) withdraw(ctx context.Context, intent record.Record) {
	_ = r.persist(ctx, func(ctx context.Context) (bool, error) {
		live, err := r.Records.Fetch(ctx, r.RecordName)
		if err == nil && live != nil && live.Record.Attempt == intent.Attempt && live.Record.Phase != record.Finished {
			r.Stored = live
			err = r.store(ctx, record.Withdraw(live.Record))
		}
		return err == nil, err
	})
}

// conclude saves the outcome of an apply, trying until it is saved.
func (r *Run) conclude(ctx context.Context, outcome record.Record) error {
	var tooLarge error
	if outcome.State != nil && len(outcome.State.Attributes) > record.MaxSize/4 && outcome.Fits() != nil {
		tooLarge = r.Because(managed.ReasonStateTooLarge, record.ErrTooLarge)
		if err := outcome.Shrink(); err != nil {
			return err
		}
	}
	r.Record = outcome
	prior := r.Stored
	return r.persist(ctx, func(ctx context.Context) (bool, error) {
		entry, err := r.Records.Save(ctx, r.Provider, r.RecordName, prior, outcome)
		if err == nil {
			r.Stored, r.Record = entry, entry.Record
			return true, tooLarge
		}
		if errors.Is(err, record.ErrChanged) {
			prior, err = r.afterConflict(ctx, prior)
		}
		return errors.Is(err, problem.ErrStale) || errors.Is(err, record.ErrTooLarge), err
	})
}

// afterConflict returns the version of the record that an outcome may replace. If another apply has begun since,
// as a new leader can on a user's word, the outcome is stale; but a resource that it created is kept in a record of
// its own, which `graft records` lists.
func (r *Run) afterConflict(ctx context.Context, prior *record.Entry) (*record.Entry, error) {
	live, err := r.Records.FetchOrLost(ctx, r.RecordName)
	if err != nil {
		return prior, err
	}
	made := r.Stored.Record.Phase == record.Creating && r.Record.State != nil
	sameAttempt := live != nil && live.Err == nil && live.Record.Attempt == r.Record.Attempt
	vacant := live == nil || live.Err == nil && !live.Record.Holds()
	switch {
	case sameAttempt, made && vacant:
		return live, nil
	case !made:
		return prior, problem.ErrStale
	}
	name := r.Record.SideName()
	_, err = r.Records.Save(ctx, r.Provider, name, nil, record.LateCreate(r.Record, time.Now()))
	if err != nil && !errors.Is(err, record.ErrChanged) {
		return prior, err
	}
	r.source.Warn(instance.EventStrayResource,
		fmt.Sprintf("An earlier create finished late. Its resource is in record %s; see `graft records list`.", name))
	return prior, problem.ErrStale
}
