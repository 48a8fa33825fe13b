package reconcile

import (
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/lifecycle"
	"github.com/graft-k8s/graft/internal/managed"
	"github.com/graft-k8s/graft/internal/state"
)

// finalize destroys or orphans the resource of an object that is being deleted, and lets the object go.
func (r *run) finalize() error {
	if !meta.FinalizerExists(r.obj, managed.Finalizer) {
		return r.dropFinished()
	}
	if r.obj.Spec.Allows(xpv2.ManagementActionDelete) && !r.kind.DataSource && r.mayHaveResource() {
		if err := perform(r.checkRecord, r.resolveConfig, r.connect, r.loadState, r.locate, r.destroyAll); err != nil {
			return err
		}
	}
	return r.letGo()
}

func (r *run) mayHaveResource() bool {
	if r.recorded() {
		return r.record.Holds() && !r.record.Denied || r.record.Deposed != nil || r.record.Phase != state.Finished && r.adoptsByAnnotation()
	}
	return r.recordLost() || r.upjetCreating() || r.foreignEntry() && r.entry.Err != nil || !r.foreignEntry() && r.adoptsByAnnotation()
}

func (r *run) adoptsByAnnotation() bool {
	named := meta.GetExternalName(r.obj) != "" || r.obj.Annotations[managed.AnnotationIdentity] != ""
	return named && r.record.State == nil && r.adopts()
}

// locate makes sure of what there is to destroy. A settled record says so by itself.
func (r *run) locate() error {
	if r.record.State == nil || r.record.Phase != state.Settled {
		if r.resolveInputs() != nil {
			// Its referents and Secrets may be gone by now; only an import ID's template needs them.
			r.inputs.Initial = r.kind.Schema.Block.Empty()
		}
		if err := r.observe(); err != nil && !hasReason(err, managed.ReasonResourceNotFound) {
			return err
		}
	}
	if r.record.Denied {
		return nil
	}
	if err := r.checkClaim(); !hasReason(err, managed.ReasonResourceClaimed) {
		return err
	}
	return nil
}

func (r *run) destroyAll() error {
	deposed, err := r.decode(r.record.Deposed)
	if err != nil {
		return err
	}
	targets := []lifecycle.State{deposed}
	if r.record.Owner {
		targets = append(targets, r.current)
	}
	if targets = slices.DeleteFunc(targets, func(s lifecycle.State) bool { return !s.Exists() }); len(targets) == 0 {
		return nil
	}
	if err := perform(r.permit, r.confirm, r.confirmRecord); err != nil {
		return err
	}
	for _, target := range targets {
		if err := r.destroy(target, xpv2.Deleting()); err != nil {
			return err
		}
	}
	r.destroyed = true
	r.event(normal, "DeletedExternalResource", "Destroyed the resource")
	return nil
}

func (r *run) confirmRecord() error {
	live, err := r.cluster.Records.Fetch(r.ctx, r.recordName)
	if err == nil && version(live) != version(r.entry) {
		return errStale
	}
	return err
}

// letGo removes the finalizer and the record. The record is emptied first and deleted last, so that after
// a crash between any two writes it is clear that nothing is left to do.
func (r *run) letGo() error {
	if r.recorded() && r.record.Phase != state.Finished {
		if !r.destroyed {
			if err := r.confirm(); err != nil {
				return err
			}
		}
		finished := state.Record{Object: r.ref, UID: r.obj.UID, Token: r.record.Token, TerraformName: r.kind.TerraformName, Phase: state.Finished}
		if err := r.save(finished); err != nil {
			return err
		}
	} else if !r.recorded() {
		if err := r.confirmRecord(); err != nil {
			return err
		}
	}
	others := slices.DeleteFunc(slices.Clone(r.obj.Finalizers), func(f string) bool { return f == managed.Finalizer })
	if err := r.edit(managed.Edit{Finalizers: others}); err != nil {
		return err
	}
	if len(others) == 0 {
		r.client.Mirror.Remove(r.obj)
	}
	deletionSeconds.WithLabelValues(gvkLabel(r.kind)).Observe(time.Since(r.obj.DeletionTimestamp.Time).Seconds())
	return r.dropFinished()
}

func (r *run) dropFinished() error {
	if r.recorded() && r.record.Phase == state.Finished {
		if err := r.cluster.Records.Delete(r.ctx, r.entry); err != nil {
			// The object may be gone, and with it the place to report this; the sweep tries again.
			r.Log.Error(err, "deleting a finished record", "object", r.ref.String())
		}
	}
	return errDone
}
