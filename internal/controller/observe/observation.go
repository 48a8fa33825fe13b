// Package observe finds out how a resource instance stands. It returns facts: it writes nothing to the cluster,
// changes no resource, and leaves what follows from a fact to package decide.
package observe

import (
	"cmp"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Observation is all that one reconcile knows of an instance.
type Observation struct {
	*instance.Instance
	Memory Memory
	Turn   Turn
	Screen *redact.Screen

	// RecordName names the Secret that holds the instance's record.
	RecordName string
	// Stored is what that Secret holds, or nil. It may be another object's.
	Stored *record.Entry
	// Record is the instance's own, with what has been learnt since it was stored.
	Record record.Record
	// records has those of the other objects.
	records *record.Store
	// NamespaceUID is that of the instance's namespace, where Stored is released. It is empty if it cannot be read.
	NamespaceUID types.UID
	// Returned names the records of the instance's earlier resources that have come back.
	Returned []string
	// Shown is the resource as the source of an instance with no record shows it, or cty.NilVal.
	Shown cty.Value

	// Session is set by Connect.
	Session
	// Current is the resource: as recorded until it has been read, and as the provider has reported it afterwards.
	Current lifecycle.State
	Reading Reading
	// ReadAt is when the read was sent.
	ReadAt time.Time
	// reread is what a read returned that differs from Current in no way that matters. Plans and modules go by it.
	reread lifecycle.State
	// missedBefore is Memory.MissedSince as the last reconcile left it.
	missedBefore time.Time

	// Plan is nil until one is made, and where the policies leave nothing to plan.
	Plan *Plan
	// Successor is the plan for the new resource of a replacement.
	Successor *Plan
	// Deposed is the old resource of a replacement, once that has been read.
	Deposed Deposed
	// Upstream is set once the inputs are resolved. Downstream is set where the instance leads a change.
	Upstream   Upstream
	Downstream *Downstream
	// Overtaken says that a record which the instance waits for has changed before the wait could begin.
	Overtaken bool
	// Parts is set for a module's object, once its instances have been looked at.
	Parts *Parts
}

// Recorded says whether Record began as a stored one that is live, and has been more than a proposal.
func (o *Observation) Recorded() bool {
	return o.Record.Format != 0 && (o.Stored == nil || !o.Stored.Record.OnlyProposes())
}

// TerraformNameOf returns the type in another object's record, or "" if it has none.
func (o *Observation) TerraformNameOf(other record.Ref) string {
	if o.records == nil {
		return ""
	}
	return cmp.Or(o.records.Cached(other.RecordName()), &record.Entry{}).Record.TerraformName
}

// Released says whether a released record has the instance's name.
func (o *Observation) Released() bool {
	return o.Stored != nil && o.Stored.Record.Standing == record.Released
}

// Adopting says whether the resource was found, and no stored record has stood for it yet.
func (o *Observation) Adopting() bool {
	return o.Reading == Found && o.Manages() && !o.Released() && (!o.Recorded() || o.Stored.Record.State == nil)
}

// GivenName is the external name that the instance states or, for a kind named by users, implies.
func (o *Observation) GivenName() string {
	if o.Kind.NamedByUser() {
		return cmp.Or(o.ExternalName, o.Record.ExternalName, o.Object.Name)
	}
	return o.ExternalName
}

// NamesResource says whether the instance names a resource that its record has not stood for yet.
func (o *Observation) NamesResource() bool { return o.Kind.NamedByUser() || o.Renamed() }

// Renamed says whether the instance states an external name or an identity that is not the record's.
func (o *Observation) Renamed() bool {
	return o.ExternalName != "" && !o.Record.HasName(o.ExternalName) ||
		o.Identity != "" && o.Identity != o.Record.Identity
}

// Explain words an error for those who can read the instance: in its field names, and without secrets.
func (o *Observation) Explain(err error) string {
	if p := problem.In(err); p != nil {
		return problem.Shorten(p.Message, problem.MaxMessage)
	}
	text := problem.InFieldNames(err, o.FieldRoot(), o.FieldPath)
	return problem.Shorten(o.Screen.Text(text), problem.MaxMessage)
}

// Because gives an error a reason. One that has a reason, or that interrupts, passes through, as does nil.
func (o *Observation) Because(reason xpv2.ConditionReason, err error) error {
	if err == nil || problem.In(err) != nil || problem.Interrupts(err) {
		return err
	}
	return &problem.Problem{Reason: reason, Message: o.Explain(err)}
}
