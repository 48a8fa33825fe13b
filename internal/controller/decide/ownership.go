package decide

import (
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// claimSettles is how long after a claim an earlier one, under another configuration, may still be on its way.
const claimSettles = time.Minute

// OwnerSearch says whom an instance has to give way to.
type OwnerSearch struct {
	// OnlyEarlier is set for an established owner, which gives way only to one that claimed the resource before it.
	OnlyEarlier bool
	// Elsewhere is set if owners under other provider configurations count.
	Elsewhere bool
	// Created is set for the resource's creator. Two accounts may hold identical resources, and if graft cannot tell,
	// the object that created one keeps it.
	Created bool
	// Settled says that no owner elsewhere can turn up later, if there is none now.
	Settled bool
}

// OwnerSearch returns the search to make. An instance that has claimed the resource just now gives way to any owner.
func (s *Situation) OwnerSearch(justClaimed bool, now time.Time) OwnerSearch {
	r := &s.Record
	search := OwnerSearch{OnlyEarlier: r.Owner && s.Recorded() && !justClaimed}
	search.Settled = search.OnlyEarlier && !s.Deleted && now.Sub(r.Claimed) > claimSettles
	search.Elsewhere = s.Writes() && (!search.Settled || !s.Memory.Unshared)
	search.Created = !r.Created.IsZero()
	return search
}

// Outranks says whether a rival would be the owner, if its resource is the instance's.
func (s *Situation) Outranks(rival *record.Record, search OwnerSearch) bool {
	return !search.OnlyEarlier || record.CompareClaims(rival, &s.Record) <= 0
}

// SharesResource says whether a rival's resource counts as the instance's. If reads cannot tell, the object that
// created the resource keeps it, and an adopter stays out.
func (s *Situation) SharesResource(likeness lifecycle.Likeness) bool {
	created := !s.Record.Created.IsZero() && s.Recorded()
	return likeness == lifecycle.Same || likeness == lifecycle.Undecided && !created
}

// MustFit says whether a resource with no other owner has yet to be compared with the spec. An instance changes
// only one that graft has created, or that fitted the spec at its adoption.
func (s *Situation) MustFit() bool { return !s.Record.Fitted && s.Writes() }

// CheckMismatch is for a resource that does not fit. It passes only if graft has guessed the name, and has found
// something in another place under it, which a create cannot overwrite.
func (s *Situation) CheckMismatch(fit lifecycle.Fit) error {
	if err := s.CheckPreexisting(); err != nil {
		if takingBack(s) {
			return stop(recordConflict(s, "that object's create found the resource there"))
		}
		return err
	}
	difference := observe.Describe(observe.Forcing(s.Plan.Changes))
	guessed := s.Kind.NamedByUser() && s.ExternalName == "" && s.Identity == "" && !s.Inherits()
	switch {
	case takingBack(s):
		return stop(recordConflict(s, "its resource differs from the spec in what cannot be changed ("+difference+")"))
	case guessed && fit.Elsewhere && !s.Record.Owner && s.Allows(xpv2.ManagementActionCreate):
		return nil
	}
	return stop(problem.New(managed.ReasonResourceMismatch, "The resource that was found differs from the spec in what "+
		"cannot be changed (%s), so it may be somebody else's. Correct the spec or %s; or run %s if it is "+
		"this object's all the same.", difference,
		s.Advice("the external name", "name another with --adopt --external-name"), s.ResolveCommand("--accept")))
}

// Claim returns the record for a resource that has no other owner. An instance that may write becomes the owner.
func (s *Situation) Claim(now time.Time) record.Record {
	switch {
	case s.Record.Owner:
		return s.Record
	case s.Writes():
		return record.Claim(s.Record, now)
	}
	return record.GiveUpClaim(s.Record, false)
}

// AfterClaimMoved returns the record with its claim dated anew, if a read has changed that from what it was before.
// Another object may have created what the read has found, and the earlier date would take it from that object.
func (s *Situation) AfterClaimMoved(before string, now time.Time) record.Record {
	if before == "" || s.Record.OwnedClaim() == "" || before == s.Record.Claim {
		return s.Record
	}
	return record.Claim(s.Record, now)
}

// GiveWay returns the record for a resource that another object owns, and whether that ends a stored claim.
func (s *Situation) GiveWay() (_ record.Record, wasOwner bool, _ error) {
	if takingBack(s) {
		return s.Record, false, stop(recordConflict(s, "another object owns its resource now"))
	}
	return record.GiveUpClaim(s.Record, s.Writes()), s.Record.Owner && s.Recorded(), nil
}

// ClaimUnsaved says whether the instance has become the owner in this reconcile.
func (s *Situation) ClaimUnsaved() bool {
	return s.Reading == observe.Found && s.Record.OwnedClaim() != "" && (!s.Recorded() || !s.Stored.Record.Owner)
}

// MayObserve says whether the instance may learn anything of another object or its resource.
func (s *Situation) MayObserve(other record.Ref) bool {
	return s.Object.Namespace == "" || s.Object.Namespace == other.Namespace
}

// CheckOwner stops an instance that would change, or may not even see, the resource of that owner.
func (s *Situation) CheckOwner(owner record.Ref) error {
	switch {
	case owner == record.Ref{}:
		return nil
	case !s.MayObserve(owner):
		return stop(claimedBy(s, owner))
	case s.Record.Denied:
		return hold(claimedBy(s, owner))
	}
	return nil
}

func claimedBy(s *Situation, owner record.Ref) *problem.Problem {
	if !s.MayObserve(owner) {
		return problem.New(managed.ReasonResourceClaimed, "An object outside this namespace owns the resource. "+
			"Name another resource, or delete this object; the resource stays. "+
			"If that object is gone, `graft records list --orphans --namespace %s` shows the record that it left.", s.Namespace)
	}
	advice := s.Advice(", so this object may only observe it. Give this one the resource's external name and "+
		"managementPolicies [Observe], or delete it", ". Have this object name another, or delete it")
	return problem.New(managed.ReasonResourceClaimed, "%s owns the resource%s; the resource stays. "+
		"If the owner is gone but has left its record, run `graft records delete %s --namespace %s`.",
		owner, advice, owner.RecordName(), s.Namespace)
}
