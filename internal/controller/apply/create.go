package apply

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// create is the intent, the apply and the outcome. base is the record to start from.
func (r *Run) create(ctx context.Context, p *observe.Plan, base record.Record, op managed.Operation) error {
	if err := r.checkSize(p, base); err != nil {
		return err
	}
	before := r.Record
	intent := record.BeginCreate(record.SetNameDigest(base, p.NameDigest), r.ConfigHash, p.Inherited.InitialPaths, time.Now())
	if err := r.announce(ctx, intent); err != nil {
		return err
	}
	made, failure := r.applyPlan(ctx, p, op, r.Kind.Settings.Timeouts.Create)
	switch {
	case made.Exists():
		return r.concludeCreate(ctx, made, failure, p.Unchecked && r.Resource.Predates(made, intent.Created))
	case !r.madeNothing(failure):
		r.Log.Error(errors.New(r.Explain(failure)), "a create ended without an outcome",
			"object", r.Object.String(), "type", r.TerraformName)
		return fmt.Errorf("%w: %w", problem.ErrOutcomeUnknown, failure)
	}
	refusal := record.CreateError{Text: r.Explain(failure), For: record.Hash(r.ConfigHash, strconv.Itoa(r.Inputs.Initial.Hash()))}
	refused := record.NoteRefusal(record.CreateRefused(before, r.Record), refusal, lifecycle.OnlyExists(failure))
	if err := r.conclude(ctx, refused); err != nil {
		return err
	}
	return fmt.Errorf("%w: %w", problem.ErrCreateRefused, failure)
}

// madeNothing says whether a create that returned no state is known to have made nothing:
// it was never sent, or the provider itself refused it, and not because it was told to stop.
func (a *Applier) madeNothing(err error) bool {
	_, panicked := errors.AsType[*problem.Bug](err)
	return !errors.Is(err, plugin.ErrNoAnswer) && !panicked && (!problem.Refused(err) || !a.Stopped.Load())
}

// concludeCreate keeps the failure of a create that got only halfway in the record, and does not return it.
func (r *Run) concludeCreate(ctx context.Context, made lifecycle.State, failure error, preexisting bool) error {
	again := r.Record.State != nil
	if err := r.SetState(made); err != nil {
		return err
	}
	taint := ""
	if failure != nil {
		taint = r.Explain(failure)
	}
	r.markApplied()
	created := record.Created(r.Record, time.Now(), taint, again)
	if preexisting {
		created = record.MarkPreexisting(created)
	}
	if err := r.conclude(ctx, created); err != nil || failure != nil || preexisting {
		return err
	}
	r.source.Inform(instance.EventCreated, strings.TrimSpace("Created the resource "+r.Record.StateID()))
	return nil
}
