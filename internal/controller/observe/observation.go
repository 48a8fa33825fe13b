// Package observe finds out how an object and its resource stand. It writes nothing.
//
// Each step takes an Observation and returns it with more in it. Which step comes next is for package decide to say.
package observe

import (
	"cmp"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Observation is all that one reconcile knows.
type Observation struct {
	// Load fills in these.
	Kind   *kind.Kind
	Mode   Mode
	Object *managed.Object
	Ref    record.Ref
	// RecordName names the Secret that holds the object's record.
	RecordName string
	// Stored is what that Secret holds, or nil. It may be another object's.
	Stored *record.Entry
	// Record is the object's own, with what has been learnt since it was stored.
	Record record.Record
	// ConfigRef is the provider configuration that the spec names, unless there is a ConfigErr.
	ConfigRef record.Ref
	ConfigErr error
	// NamespaceUID is that of the object's namespace, where Stored is released. It is empty if it cannot be read.
	NamespaceUID types.UID
	// Returned names the records of the object's earlier resources that have come back.
	Returned []string
	// Shown is the resource as the status of an object with no record has it, or cty.NilVal.
	Shown  cty.Value
	Screen *redact.Screen
	// ConfiguresOthers is set for a deleted object without which the resources of others could not be destroyed.
	ConfiguresOthers bool
	Memory           Memory
	Turn             Turn

	// Connect fills in these.
	Session
	// Current is the resource: as recorded until Read has run, and as the provider has reported it afterwards.
	Current lifecycle.State

	// Trust is set by CheckAccount, and Namesake where values that a person has accepted lead to a resource that has
	// the recorded ID but is not as recorded.
	Trust    trust.Level
	Namesake bool

	// Read fills in these.
	Reading Reading
	// ReadAt is when the read was sent.
	ReadAt time.Time
	// Sought is set where the provider was asked for the resource that the object names, and has found none.
	Sought bool

	// missedBefore is Memory.MissedSince as the last reconcile left it.
	missedBefore time.Time
	// reread is what a read returned that differs from Current in no way that matters. Only a plan needs it.
	reread lifecycle.State

	// Owner is another object that owns the resource, and Fit how the resource differs from the spec.
	Owner record.Ref
	Fit   lifecycle.Fit
	// Deposed is set by ReadDeposed.
	Deposed Deposed
	// APIRemoved and Dependants are found out for an object that is being deleted.
	APIRemoved bool
	Dependants Dependants

	// Plan is nil until one is made, and where the policies leave nothing to plan.
	Plan *Plan
	// AnswerErr says why the resource that a user's answer names was not found.
	AnswerErr error
	// AnswerAccount is the account in which it was found.
	AnswerAccount string
	// Successor is the plan for the new resource of a replacement.
	Successor *Plan
}

// Reading says what the provider has answered.
type Reading uint8

// The readings.
const (
	NotRead Reading = iota
	// Found means that Current is what the provider has just reported.
	Found
	// Missed means that a read did not find the recorded resource.
	Missed
	// Absent means that nothing is on record, and nothing was found by name if the object gives one.
	Absent
	// Unfindable means that the object names a resource, but that its type cannot be imported.
	Unfindable
)

// Memory is what the process remembers of an object between reconciles. Losing it costs only work.
type Memory struct {
	// Validated is the hash of a configuration that the provider has accepted.
	Validated int
	// Attempt is the last that this process announced; Unsent says that its apply never began.
	Attempt string
	Unsent  bool
	// MissedSince is when the first of the reconciles in a row that have missed the resource read it.
	MissedSince time.Time
	// Shaped is set once this process has worked out the record's shape.
	Shaped bool
	// Verdicts are the last comparisons with other objects' resources.
	Verdicts []Verdict
	// Unshared is set once a poll has found no rival under another configuration. Later polls do not look.
	Unshared bool
	// Repairing is set in the reconcile that follows the end of a create-first replacement.
	Repairing bool
	// Declined says why the user's last answer to a stop was not carried out.
	Declined string
	// ApplyError is that of the last apply, free of secrets, until the object is in order.
	ApplyError string
	// ShownName is the record's external name, once the object has shown it.
	ShownName string
	// Survivor is the last diff that survived its own apply.
	Survivor *Survivor
	// LastMatch is when the resource last matched the spec.
	LastMatch time.Time
	WasReady  bool
}

// Recorded says whether Record began as a stored one that is live, and has been more than a proposal.
func (o *Observation) Recorded() bool {
	return o.Record.Format != 0 && (o.Stored == nil || !o.Stored.Record.OnlyProposes())
}

// Released says whether a released record has the object's name.
func (o *Observation) Released() bool {
	return o.Stored != nil && o.Stored.Record.Standing == record.Released
}

// Deleted says whether the object is being deleted.
func (o *Observation) Deleted() bool { return o.Object.DeletionTimestamp != nil }

// GivenName is the external name that the object states or, for a kind named by users, implies.
func (o *Observation) GivenName() string {
	name := meta.GetExternalName(o.Object)
	if o.Kind.NamedByUser() {
		return cmp.Or(name, o.Record.ExternalName, o.Object.Name)
	}
	return name
}

// GivenIdentity is the resource identity that the object states, or "".
func (o *Observation) GivenIdentity() string { return o.Object.Annotations[managed.AnnotationIdentity] }

// NamesResource says whether the object names a resource that its record has not stood for yet.
func (o *Observation) NamesResource() bool {
	name, identity := o.GivenName(), o.GivenIdentity()
	newName := name != "" && name != o.Record.ExternalName && name != o.Record.FormerName
	newIdentity := identity != "" && identity != o.Record.Identity
	return o.Kind.NamedByUser() || newName || newIdentity
}

// Inherits says whether graft has never known a resource of the object's, whose status shows one or for which
// Upjet has created one.
func (o *Observation) Inherits() bool {
	return stringAttribute(o.Shown, "id") != "" || o.createdByUpjet()
}

// ResolveCommand is the command line that answers this object's stop, in backquotes.
func (o *Observation) ResolveCommand(flags string) string { return o.Command("resolve", flags) }

// Command is a command line of graft's for this object, in backquotes.
func (o *Observation) Command(verb, flags string) string {
	target := fmt.Sprintf("%s.%s/%s", o.Kind.Plural, o.Kind.Group, o.Object.Name)
	if o.Object.Namespace != "" {
		target += " -n " + o.Object.Namespace
	}
	return fmt.Sprintf("`graft %s %s %s`", verb, target, flags)
}

// Explain words an error for those who can read the object: in its field names, and without secrets.
func (o *Observation) Explain(err error) string {
	if p := problem.In(err); p != nil {
		return problem.Shorten(p.Message, problem.MaxMessage)
	}
	text := problem.InFieldNames(err, "spec.forProvider", o.Kind.Reconcile.FieldPath)
	return problem.Shorten(o.Screen.Text(text), problem.MaxMessage)
}

// Because gives an error a reason. One that has a reason, or that interrupts, passes through, as does nil.
func (o *Observation) Because(reason xpv2.ConditionReason, err error) error {
	if err == nil || problem.In(err) != nil || problem.Interrupts(err) {
		return err
	}
	return &problem.Problem{Reason: reason, Message: o.Explain(err)}
}
