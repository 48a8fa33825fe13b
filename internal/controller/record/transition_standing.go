package record

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Release leaves the resource of a deleted object as it is, and keeps its state for a later object of that name.
func Release(r Record, namespace types.UID, now time.Time) Record {
	r.require(r.Holds(), "Release")
	r.Retention, r.Review = Retention{Standing: Released, Since: now.UTC(), NamespaceUID: namespace}, Review{}
	r.WaitingForDependants, r.SkipDeletionOrder, r.MissedSince = false, false, time.Time{}
	r.Progress, r.Change = Progress{}, nil
	return r
}

// MarkVanished notes that the object went despite its finalizer, and what is to become of its resource.
func MarkVanished(r Record, v Vanished) Record {
	r.require(r.Standing == Live, "MarkVanished")
	r.Vanished = &v
	return r
}

// TakeBack makes a released record that of the object whose new, empty record is fresh. The object does not own the
// resource yet. Unless a person has given it the record, the resource has to fit its spec first.
func TakeBack(released, fresh Record, given bool) Record {
	released.require(released.Standing == Released, "TakeBack")
	r := released
	r.Retention, r.MovedTo = Retention{}, Ref{}
	r.Format, r.UID, r.Token = fresh.Format, fresh.UID, fresh.Token
	r.Fitted, r.Selections = given, nil
	return r
}

// External is a resource that comes from outside graft, as from a Terraform state.
type External struct {
	Subject
	Config   Ref
	Provider Provider
	Source   string
	// ConfigHash is that of the configuration's values, if a read under them has found the resource.
	ConfigHash string
	// NamespaceUID is that of the object's namespace, which must exist.
	NamespaceUID types.UID

	State *lifecycle.Stored
	Shape Shape
	// Deposed are old resources that are still to be destroyed. graft destroys the first, and sets the others aside.
	Deposed      []*lifecycle.Stored
	Tainted      string
	ExternalName string
	Hidden       []string
	DependsOn    []Ref
}

// FromExternal returns the released record of such a resource. No miss has it created again before a read has found it.
func FromExternal(a External, now time.Time) Record {
	r := New(a.Subject)
	r.Config, r.Provider, r.Source, r.ConfigHash = a.Config, a.Provider, a.Source, a.ConfigHash
	r.State, r.Shape, r.ResourceUID, r.Tainted = a.State, a.Shape, rand.Text(), a.Tainted
	r.ExternalName, r.Hidden, r.DependsOn = a.ExternalName, a.Hidden, a.DependsOn
	r.Owner, r.Unseen = true, true
	for _, old := range slices.Backward(a.Deposed) {
		if r.Deposed != nil {
			r = SetDeposedAside(r, now)
		}
		r.Deposed = old
	}
	return Release(r, a.NamespaceUID, now)
}

// SetStateAside keeps a copy of the state, before something takes its place. That of an observer is not worth one.
func SetStateAside(r Record, now time.Time) Record { return displaceState(r, SetAside, now) }

func displaceState(r Record, standing Standing, now time.Time) Record {
	if r.State == nil || !r.Owner {
		return r
	}
	side := sideRecord(r, r.State, standing, now)
	side.ExternalName, side.ResourceUID = r.ExternalName, cmp.Or(r.ResourceUID, side.ResourceUID)
	r.ResourceUID, r.Displaced = side.ResourceUID, append(slices.Clip(r.Displaced), side)
	return r
}

// SetDeposedAside gives up on the old resource of a replacement, which cannot be found or told from the new one.
func SetDeposedAside(r Record, now time.Time) Record {
	r.require(r.Deposed != nil, "SetDeposedAside")
	r.Displaced = append(slices.Clip(r.Displaced), sideRecord(r, r.Deposed, SetAside, now))
	r.Deposed = nil
	return r
}

func sideRecord(r Record, state *lifecycle.Stored, standing Standing, now time.Time) Record {
	return Record{
		Subject: r.Subject, Retention: Retention{Standing: standing, Since: now.UTC()}, Redaction: r.Redaction,
		Location:  Location{Config: r.Config, ConfigHash: r.ConfigHash, Service: r.Service},
		Existence: Existence{ResourceUID: Hash(string(state.Attributes))},
		Adoption:  Adoption{Source: r.Source},
		Snapshot:  Snapshot{r.Provider, States{State: state}, Shape{Sensitive: r.Shape.Sensitive}},
	}
}

// SideName names the Secret of a record that stands beside its object's own.
func (r *Record) SideName() string { return r.Object.RecordName() + "-" + Hash(r.ResourceUID)[:16] }

// NoteSetAsideRead notes what a read of a set-aside state has shown: whether it may have found its resource, and
// whether that is known to exist beside the object's own.
func NoteSetAsideRead(r Record, seen, returned bool, now time.Time) Record {
	r.require(r.Standing == SetAside, "NoteSetAsideRead")
	if seen {
		r.LastSeen = now.UTC()
	}
	r.Returned = returned
	return r
}

// Reinstate makes a state that stood beside its object's record the released record of that name, at a person's word.
func Reinstate(r Record, namespace types.UID, now time.Time) Record {
	r.Owner = true
	return Release(r, namespace, now)
}

// LateCreate is the outcome of a create that finished after another had begun. It is kept beside the object's record.
func LateCreate(r Record, now time.Time) Record {
	r.Owner = false
	return Release(r, "", now)
}
