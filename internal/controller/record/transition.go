package record

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// The transition files hold every way in which a record changes. Each transition returns a changed copy, and
// docs/architecture.md draws them as a diagram. A transition that the record's state does not allow is its caller's
// bug. It panics with an *IllegalTransition, which fails that one reconcile before anything is written or applied.

// IllegalTransition is the value of that panic.
type IllegalTransition struct {
	Name string
	// From describes the record, and holds no secret.
	From string
}

func (e *IllegalTransition) Error() string {
	return fmt.Sprintf("%s is not allowed for a record that is %s", e.Name, e.From)
}

func (r *Record) require(allowed bool, transition string) {
	if !allowed {
		panic(&IllegalTransition{transition, fmt.Sprintf("%s and %s (state: %t, deposed: %t, owner: %t, fitted: %t)",
			cmp.Or(r.Standing, "live"), cmp.Or(r.Phase, "settled"), r.State != nil, r.Deposed != nil, r.Owner, r.Fitted)})
	}
}

// open says whether the record is live, and is neither finished nor waiting for the outcome of a create.
func (r *Record) open() bool { return r.Standing == Live && r.Phase != Creating && r.Phase != Finished }

// New returns the record of a subject that has none. It gives it a token if it lacks one.
func New(s Subject) Record {
	if s.Token == "" {
		s.Token = string(s.UID) + "." + rand.Text()
	}
	return Record{Subject: s}
}

// Bind makes a record name its subject as that is now: a restore gives it a new UID. The token stays.
func Bind(r Record, s Subject) Record {
	if s.UID != r.UID {
		r.Vanished = nil
	}
	s.Token = r.Token
	r.Subject = s
	return r
}

// SetConfig sets the provider configuration of a record that holds nothing under another.
func SetConfig(r Record, config Ref) Record {
	r.Config = config
	return r
}

// SetConfigHash notes the configuration's values under which the resource has been found.
func SetConfigHash(r Record, hash string) Record {
	r.ConfigHash = hash
	return r
}

// SetService notes what the configuration's values reach. The record's ConfigHash is theirs, or is about to be.
func SetService(r Record, configHash, service string) Record {
	if service != "" {
		r.Service = Hash(configHash, service)
	}
	return r
}

// InService says whether the record's resource is known to be in that service.
func (r *Record) InService(service string) bool {
	return service != "" && r.Service == Hash(r.ConfigHash, service)
}

// SetRedaction keeps what of the state is secret.
func SetRedaction(r Record, hidden, echoes []string) Record {
	r.Redaction = Redaction{hidden, echoes}
	return r
}

// Upgrade puts in the states as another provider binary has them.
func Upgrade(r Record, p Provider, s States) Record {
	if !s.State.Equal(r.State) {
		r.Shape = Shape{}
	}
	r.Provider, r.States = p, s
	return r
}

// Refreshed is a resource as a provider has reported it.
type Refreshed struct {
	State *lifecycle.Stored
	Shape Shape
	Claim string
	// ExternalName is the name that follows from the state, and ShownName the one that the object has.
	ExternalName, ShownName string
}

// Refresh puts in what a read or an apply has returned. An external name of graft's own follows the resource.
func Refresh(r Record, s Refreshed) Record {
	r.require(r.Standing == Live && r.Phase != Finished, "Refresh")
	r.State, r.Shape, r.Claim = s.State, s.Shape, s.Claim
	if !r.UserNamed && s.ExternalName != r.ExternalName {
		r.ExternalName, r.FormerName = s.ExternalName, s.ShownName
	}
	return r
}

// Found ends whatever was under way, as a read has shown how the resource is now.
func Found(r Record) Record {
	r.require(r.open() && r.State != nil, "Found")
	r.Phase, r.MissedSince, r.Unseen = Settled, time.Time{}, false
	return r
}

// Miss notes the first of a run of reads that do not find the resource.
func Miss(r Record, now time.Time) Record {
	r.require(r.Active() && r.MissedSince.IsZero(), "Miss")
	r.MissedSince = now.UTC()
	return r
}

// Accept takes the resource as it is, under the names and the configuration that the object has now.
func Accept(r Record, n Name, config Ref, now time.Time) Record {
	if n.External != "" && !r.HasName(n.External) {
		r.ExternalName, r.UserNamed = n.External, true
	}
	if config != r.Config {
		// Under another configuration, an object that was there earlier may own the resource.
		r.Config, r.Claimed = config, now.UTC()
	}
	r.Identity, r.Tainted, r.Provider.Version = n.Identity, "", ""
	return r
}

// Reset makes the record stand for no resource, so that one is adopted or created.
// formerName is an external name that the object may still show, and that is to be ignored.
// A state that reads still find is released, and one that they miss is set aside.
func Reset(r Record, formerName string, now time.Time) Record {
	standing := SetAside
	if r.MissedSince.IsZero() && r.Phase != Creating {
		standing = Released
	}
	r = displaceState(r, standing, now)
	empty := Record{Format: r.Format, Subject: r.Subject, Displaced: r.Displaced}
	empty.Location = Location{Config: r.Config, ConfigHash: r.ConfigHash, FormerName: formerName}
	empty.Provider, empty.Deposed, empty.Redaction, empty.Source = r.Provider, r.Deposed, r.Redaction, r.Source
	empty.Dependencies = Dependencies{
		DependsOn: r.DependsOn, ConfigReads: r.ConfigReads, WholeModules: r.WholeModules, Selections: r.Selections,
	}
	empty.MovedFrom, empty.FormerNames = r.MovedFrom, r.FormerNames
	return empty
}
