package record

import (
	"maps"
	"slices"
)

// Move tells of a record's way from one object to another. Store.Move has the writes.
type Move struct {
	// MovedTo is, while the record holds anything, the object that may take it. Its own does nothing with it
	// meanwhile, but may withdraw the offer. On a finished record it is the object that has taken it.
	MovedTo Ref `json:"movedTo,omitzero"`
	// MovedFrom is the object that had the record last. Moving is set until the move is known to be complete:
	// the record is only a copy before.
	MovedFrom Ref  `json:"movedFrom,omitzero"`
	Moving    bool `json:"moving,omitempty"`
	// FormerNames lead to this record, until another object takes one.
	FormerNames []string `json:"formerNames,omitempty"`
}

// maxFormerNames bounds FormerNames. The oldest are dropped.
const maxFormerNames = 8

// Named returns the object of that name, of the same kind and in the same namespace.
func (r Ref) Named(name string) Ref {
	r.Name = name
	return r
}

// OfferedTo says whether the object may take the record.
func (r *Record) OfferedTo(object Ref) bool { return r.Holds() && r.MovedTo == object }

// MovedAway says whether the record is what a move has left behind.
func (r *Record) MovedAway() bool { return r.Phase == Finished && r.MovedTo != Ref{} }

// Vacant says whether a move may overwrite the entry, which may be nil: nothing of a resource would be lost.
func (e *Entry) Vacant() bool {
	return e == nil || e.Err == nil && e.Record.Standing == Live && !e.Record.Manages()
}

// Offer lets an object take the record.
func Offer(r Record, to Ref) Record {
	r.require(r.Holds() && r.Standing != SetAside && !r.Moving, "Offer")
	r.MovedTo = to
	return r
}

// WithdrawOffer undoes Offer.
func WithdrawOffer(r Record) Record {
	r.require(r.Holds(), "WithdrawOffer")
	r.MovedTo = Ref{}
	return r
}

// BeginMove returns the copy of a record for another subject. What people have said of the old object stays behind.
// A released record keeps its token, so that the subject takes it back only as it would one of its own name.
func BeginMove(r Record, to Subject) Record {
	r.require(r.Holds() && r.Standing != SetAside, "BeginMove")
	var former []string
	if to.Object.Namespace == r.Object.Namespace {
		former = append(slices.Clone(r.FormerNames), r.Object.Name)
		former = slices.DeleteFunc(former, func(name string) bool { return name == to.Object.Name })
	}
	r.Move = Move{MovedFrom: r.Object, Moving: true, FormerNames: former[max(0, len(former)-maxFormerNames):]}
	if r.Object = to.Object; r.Standing == Live {
		r.Subject = to
	}
	r.Review, r.Vanished = Review{SecondApplyDigest: r.SecondApplyDigest}, nil
	r.WaitingForDependants, r.SkipDeletionOrder = false, false
	return r
}

// HandOver empties a record whose copy is saved.
func HandOver(r Record) Record {
	r.require(r.Holds() && r.MovedTo != Ref{}, "HandOver")
	return Record{Subject: r.Subject, Operation: Operation{Phase: Finished}, Move: Move{MovedTo: r.MovedTo}}
}

// EndMove makes a copy the record, once the original is emptied.
func EndMove(r Record) Record {
	r.require(r.Moving, "EndMove")
	r.Moving = false
	return r
}

// DropFormerName leaves a name to the object that has it now.
func DropFormerName(r Record, name string) Record {
	r.FormerNames = slices.DeleteFunc(slices.Clone(r.FormerNames), func(former string) bool { return former == name })
	return r
}

// FollowMoves names the record's referents as they are called now. present returns that for each.
func FollowMoves(r Record, present func(Ref) Ref) Record {
	if !slices.ContainsFunc(r.DependsOn, func(ref Ref) bool { return present(ref) != ref }) {
		return r
	}
	follow := func(refs []Ref) (followed []Ref) {
		for _, ref := range refs {
			followed = append(followed, present(ref))
		}
		return SortRefs(followed)
	}
	built := follow(without(r.DependsOn, r.Unapplied))
	r.DependsOn, r.ConfigReads, r.WholeModules = follow(r.DependsOn), follow(r.ConfigReads), follow(r.WholeModules)
	r.Unapplied, r.FieldReferents = SortRefs(without(r.DependsOn, built)), maps.Clone(r.FieldReferents)
	for field, referents := range r.FieldReferents {
		r.FieldReferents[field] = follow(referents)
	}
	return r
}
