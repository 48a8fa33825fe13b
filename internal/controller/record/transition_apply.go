package record

import (
	"crypto/rand"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// begin is the intent to apply, under a new attempt. It uses up any approval, whatever comes of the apply.
func begin(r Record, phase Phase) Record {
	r.Operation = Operation{phase, rand.Text()}
	if phase == Creating || phase == Updating {
		// Even an apply that fails may have used them.
		r.Unapplied = nil
	}
	r.Proposal, r.SecondApplyDigest = Proposal{}, r.Proposal.SecondApplyDigest
	return r
}

// BeginCreate is the intent to create, with initial as the paths that apply to the create only.
// A state that the record still holds must have been set aside.
func BeginCreate(r Record, configHash string, initial ctypath.Set, now time.Time) Record {
	r.require(r.open(), "BeginCreate")
	r.Created, r.ConfigHash, r.InitialPaths, r.MissedSince = now.UTC(), configHash, initial, time.Time{}
	return begin(r, Creating)
}

// SetNameDigest notes the name under which a create is about to begin, or that an adopted resource has.
func SetNameDigest(r Record, digest string) Record {
	r.NameDigest = digest
	return r
}

// BeginChange is the intent to update, replace or destroy the resource, as phase says.
func BeginChange(r Record, phase Phase) Record {
	changes := phase == Updating || phase == Replacing || phase == Deleting
	r.require(changes && r.MayChange(), "BeginChange to "+string(phase))
	return begin(r, phase)
}

// MayChange says whether the record stands for a resource that is the object's to change or destroy.
func (r *Record) MayChange() bool { return r.open() && r.State != nil && r.Owner && r.Fitted }

// BeginDestroyDeposed is the intent to destroy the old resource of a create-first replacement.
func BeginDestroyDeposed(r Record) Record {
	r.require(r.open() && r.Deposed != nil, "BeginDestroyDeposed")
	return begin(r, Settled)
}

// Depose moves the state aside for a create-first replacement. A record has room for one old resource.
func Depose(r Record) Record {
	r.require(r.MayChange() && r.Deposed == nil, "Depose")
	r.State, r.Deposed = nil, r.State
	return r
}

// Withdraw takes an intent back, once it is certain that nothing came of it.
// The old resource of a create-first replacement is the object's again.
func Withdraw(r Record) Record {
	r.require(r.Phase != Finished, "Withdraw")
	r.Phase = Settled
	if r.State == nil {
		r.State, r.Deposed, r.MissedSince = r.Deposed, nil, time.Time{}
	}
	return r
}

// CreateRefused is the outcome of a create that made nothing: the record as it was before the intent.
func CreateRefused(before, intent Record) Record {
	intent.require(intent.Phase == Creating, "CreateRefused")
	before.Format, before.Operation, before.Displaced = intent.Format, Operation{Settled, intent.Attempt}, nil
	before.Proposal, before.SecondApplyDigest = Proposal{}, ""
	return before
}

// NoteRefusal keeps the first error for a create's values. One that only says that the resource exists takes the place
// of none, as that may be what an earlier try has left.
func NoteRefusal(r Record, refusal CreateError, onlyExists bool) Record {
	if r.FirstRefusal.For != refusal.For && !onlyExists {
		r.FirstRefusal = refusal
	}
	return r
}

// MarkPreexisting follows Created. The object may not change the resource again until a person accepts it.
func MarkPreexisting(r Record) Record {
	r.require(r.MayChange(), "MarkPreexisting")
	r.Fitted, r.Preexisting = false, true
	return r
}

// Created is the outcome of a create, whose state Refresh has put in. failure is the error of one that got only
// halfway. again says that it takes the place of a resource that had vanished.
func Created(r Record, now time.Time, failure string, again bool) Record {
	r.require(r.Phase == Creating && r.State != nil, "Created")
	if again || r.Deposed != nil {
		// Even the ignored fields have new values.
		r.FieldReferents = nil
	}
	r.Existence = Existence{ResourceUID: rand.Text(), Created: now.UTC(), Unseen: again, Tainted: failure}
	r.Phase, r.Fitted, r.Imported, r.AdoptedDiffs, r.migration = Settled, true, false, nil, migration{}
	return Claim(EndRequest(r), now)
}

// Updated is the outcome of an update, after Refresh. Success mends what a failed create had left.
func Updated(r Record, succeeded bool) Record {
	r.require(r.Phase == Updating, "Updated")
	r.Phase = Settled
	if succeeded {
		r.Tainted = ""
	}
	return r
}

// Destroyed is the outcome of the destroy with which a replacement begins.
func Destroyed(r Record) Record {
	r.require(r.Phase == Replacing, "Destroyed")
	r.Phase, r.State, r.Tainted, r.FieldReferents = Settled, nil, "", nil
	return r
}

// DropDeposed ends a create-first replacement whose old resource is no more.
func DropDeposed(r Record) Record {
	r.require(r.open() && r.Deposed != nil, "DropDeposed")
	r.Phase, r.Deposed = Settled, nil
	return r
}

// Finish empties the record of an object whose deletion lacks only its finalizer's removal.
func Finish(r Record) Record {
	r.require(r.Standing == Live && r.Deposed == nil, "Finish")
	return Record{Subject: r.Subject, Operation: Operation{Finished, r.Attempt}, Displaced: r.Displaced}
}
