package record

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Name is how an object names its resource.
type Name struct {
	External, Identity string
	// ByUser is set unless a controller chose the name.
	ByUser bool
}

func (n Name) key() string { return Hash(n.External, n.Identity) }

// SetName notes the name under which a resource was looked for, and may be created.
func SetName(r Record, n Name) Record {
	r.require(r.open() && r.State == nil, "SetName")
	r.ExternalName, r.Identity, r.UserNamed, r.Imported = n.External, n.Identity, n.ByUser, false
	return r
}

// Import makes the record stand for a resource that was found by name. The object does not own it yet.
func Import(r Record, n Name, configHash string) Record {
	r = SetName(r, n)
	r.Imported, r.Owner, r.Created, r.ConfigHash, r.ResourceUID = true, false, time.Time{}, configHash, rand.Text()
	r.Fitted, r.Accepted, r.FirstRefusal = r.Accepted == n.key(), "", CreateError{}
	return r
}

// DiscardImport undoes Import. The name stays, for a create.
func DiscardImport(r Record) Record {
	r.require(r.open() && !r.Owner, "DiscardImport")
	r.State, r.Shape, r.Claim, r.Imported, r.Denied, r.Inherited = nil, Shape{}, "", false, false, Inherited{}
	return r
}

// MarkFitted notes that the resource is the one that the spec describes.
func MarkFitted(r Record) Record {
	r.require(r.State != nil, "MarkFitted")
	r.Fitted, r.Preexisting = true, false
	return r
}

// AcceptMismatch is a person's word that a resource is the object's although it differs from the spec.
func AcceptMismatch(r Record, n Name) Record {
	if r.State == nil {
		r.Accepted = n.key()
		return r
	}
	return MarkFitted(r)
}

// Claim makes the object the resource's owner.
func Claim(r Record, now time.Time) Record {
	r.require(r.Active(), "Claim")
	r.Owner, r.Denied, r.Claimed = true, false, now.UTC()
	return r
}

// GiveUpClaim leaves the resource to others. denied says that the object would own it if it could.
func GiveUpClaim(r Record, denied bool) Record {
	r.Owner, r.Denied = false, denied
	return r
}

// SetBaseline completes an adoption, with the attributes that differ from the spec and would force a replacement.
func SetBaseline(r Record, baseline *lifecycle.Stored, forcing []string) Record {
	r.require(r.Imported && r.Owner, "SetBaseline")
	r.Imported, r.Baseline, r.AdoptedDiffs = false, baseline, forcing
	return r
}

// SetInherited keeps what still comes from the past under the present spec.
func SetInherited(r Record, kept Inherited) Record {
	r.Inherited = kept
	return r
}

// PinDiffs notes attributes that call for a replacement straight after graft's own apply.
// Under a replacement policy they would have the resource destroyed again and again.
func PinDiffs(r Record, forcing []string) Record {
	r.AdoptedDiffs = forcing
	return r
}

// UnpinDiffs drops the noted attributes that no longer call for a replacement.
func UnpinDiffs(r Record, forcing []string) Record {
	ended := func(name string) bool { return !slices.Contains(forcing, name) }
	if slices.ContainsFunc(r.AdoptedDiffs, ended) {
		r.AdoptedDiffs = slices.DeleteFunc(slices.Clone(r.AdoptedDiffs), ended)
	}
	return r
}

// UnmarkFitted has the resource compared with the spec again before the object may change it.
func UnmarkFitted(r Record) Record {
	r.Fitted = false
	return r
}
