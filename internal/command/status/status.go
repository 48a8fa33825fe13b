// Package status sums up how objects stand, from their status alone.
package status

import (
	"cmp"
	"regexp"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// State is how an object stands.
type State string

// The states.
const (
	// Ready is that of an object that is Ready and Synced for its present spec.
	Ready State = "Ready"
	// Waiting ends by itself, or once another object is ready.
	Waiting State = "Waiting"
	// Pending is that of a change that waits for a person's consent.
	Pending State = "Pending"
	Paused  State = "Paused"
	// Failing is that of an error after which graft tries again.
	Failing State = "Failing"
	// Stopped is that of an object for which a person has to find something out or put it right.
	Stopped State = "Stopped"
)

// states are in the order of the summary.
var states = []State{Ready, Waiting, Pending, Paused, Failing, Stopped}

// Report is what `graft status -o json` prints.
type Report struct {
	// Format numbers the layout. Fields may be added within one.
	Format  int           `json:"format"`
	Objects []Object      `json:"objects"`
	Summary map[State]int `json:"summary"`
	Causes  []Cause       `json:"causes,omitempty"`
	// Forbidden are the kinds that the user may not list.
	Forbidden []string `json:"forbidden,omitempty"`

	// onlyAttention says that Objects has only those that need attention. Summary still counts all.
	onlyAttention bool
}

// Object is how one object stands.
type Object struct {
	managed.Dependency
	TerraformName string `json:"terraformName"`
	State         State  `json:"state"`
	Deleting      bool   `json:"deleting,omitempty"`
	Reason        string `json:"reason,omitempty"`
	Message       string `json:"message,omitempty"`
	// Operation is the apply that is running, if it takes long.
	Operation *Operation `json:"operation,omitempty"`
	// Cause counts from 1 in the report's Causes. It is 0 for an object that shares its cause with no other.
	Cause int `json:"cause,omitempty"`
	// HoldsUp counts the objects that OnlyAttention has left out because they wait for this one.
	HoldsUp int `json:"holdsUp,omitempty"`
	// Commands are those that the message offers.
	Commands       []string             `json:"commands,omitempty"`
	PendingChanges []managed.Change     `json:"pendingChanges,omitempty"`
	Plan           *managed.Plan        `json:"plan,omitempty"`
	Affected       *managed.Affected    `json:"affected,omitempty"`
	DependsOn      []managed.Dependency `json:"dependsOn,omitempty"`
	// Revision and Resources are those of a module's object.
	Revision  string             `json:"revision,omitempty"`
	Resources []managed.Resource `json:"resources,omitempty"`

	named bool
	gists gists
}

// Operation is what the condition Applying says.
type Operation struct {
	Name    string    `json:"name"`
	Since   time.Time `json:"since"`
	Message string    `json:"message"`
}

// New sums up what a query has found.
func New(found lookup.Result) *Report {
	r := &Report{Format: 1, Objects: make([]Object, len(found.Objects)), Summary: map[State]int{}}
	for _, state := range states {
		r.Summary[state] = 0
	}
	for i, obj := range found.Objects {
		r.Objects[i] = describe(obj)
		r.Summary[r.Objects[i].State]++
	}
	r.group()
	for _, k := range found.Forbidden {
		r.Forbidden = append(r.Forbidden, k.String())
	}
	return r
}

// The exit codes, besides 0 where all is ready and 1 for an error.
const (
	ExitNotReady = 2
	ExitTrouble  = 3
)

// ExitCode is that of the worst state.
func (r *Report) ExitCode() int {
	switch {
	case r.Summary[Failing]+r.Summary[Stopped] > 0:
		return ExitTrouble
	case r.Summary[Ready] < r.total():
		return ExitNotReady
	}
	return 0
}

func (r *Report) total() (n int) {
	for _, count := range r.Summary {
		n += count
	}
	return n
}

var quotedCommand = regexp.MustCompile("`(graft [^`]+)`")

func describe(obj lookup.Object) Object {
	o := Object{
		Dependency: obj.ID(), TerraformName: obj.Of.TerraformName, Deleting: obj.DeletionTimestamp != nil,
		PendingChanges: obj.Status.PendingChanges, Plan: obj.Status.Plan, DependsOn: obj.Status.DependsOn,
		Affected: obj.Status.Affected, Revision: obj.Status.Revision, Resources: obj.Status.Resources, named: obj.Named,
	}
	state, cause := classify(obj.Object)
	o.State, o.Reason, o.Message = state, string(cause.Reason), cause.Message
	if c := obj.Status.Condition(managed.TypeApplying); obj.Status.Is(c.Type) {
		o.Operation = &Operation{Name: string(c.Reason), Since: c.LastTransitionTime.UTC(), Message: c.Message}
	}
	o.gists = gistsOf(obj, o)
	// Such a message is the provider's, and so no source of commands.
	if cause.Reason != xpv2.ReasonReconcileError {
		for _, match := range quotedCommand.FindAllStringSubmatch(o.Message, -1) {
			o.Commands = append(o.Commands, match[1])
		}
	}
	return o
}

// classify returns an object's state, and the condition that says why.
func classify(obj *managed.Object) (State, xpv2.Condition) {
	status := &obj.Status
	synced := status.Condition(xpv2.TypeSynced)
	switch {
	case synced.Reason == managed.ReasonApplying && synced.ObservedGeneration != obj.Generation:
		return Waiting, synced.WithMessage("graft will apply the current spec once the running apply has ended.")
	case synced.Reason == managed.ReasonApplying:
		return Waiting, synced
	case synced.Reason == "" || synced.ObservedGeneration != obj.Generation:
		return Waiting, xpv2.Condition{
			Reason:  "NotReconciled",
			Message: "graft has not reported on the present spec yet. If this lasts, see whether it runs and selects the object.",
		}
	case answered(obj) && synced.Reason != xpv2.ReasonReconcilePaused:
		return Waiting, xpv2.Condition{
			Reason: "Answered", Message: "graft has yet to carry out the answer from `graft resolve`.",
		}
	case status.Plan != nil && status.Plan.Approved == status.Plan.Digest && synced.Reason == managed.ReasonApprovalRequired,
		status.Plan != nil && synced.Status == corev1.ConditionTrue:
		return Waiting, xpv2.Condition{Reason: "Approved", Message: "graft is applying the approved plan."}
	case synced.Status == corev1.ConditionFalse:
		return stateOf(synced.Reason), synced
	case synced.Status != corev1.ConditionTrue:
		return Waiting, synced
	case !status.Is(xpv2.TypeReady) || obj.DeletionTimestamp != nil:
		return Waiting, status.Condition(xpv2.TypeReady)
	}
	switch upToDate := status.Condition(xpv2.TypeUpToDate); {
	case upToDate.Reason == xpv2.UpdateRequested().Reason:
		return Waiting, upToDate
	case len(status.PendingChanges) > 0:
		upToDate.Message = cmp.Or(upToDate.Message, "spec.managementPolicies does not allow these changes.")
		return Ready, upToDate
	}
	return Ready, xpv2.Condition{}
}

func answered(obj *managed.Object) bool {
	if obj.Status.Answer != nil {
		return managed.ModuleAnswer(obj).Resolution != ""
	}
	return obj.Annotations[managed.AnnotationResolve] != ""
}

func stateOf(reason xpv2.ConditionReason) State {
	switch reason {
	case xpv2.ReasonReconcilePaused:
		return Paused
	case managed.ReasonApprovalRequired, managed.ReasonReplacementRequired, managed.ReasonReplacementBlocked,
		xpv2.ReasonUpdateRestricted:
		return Pending
	case managed.ReasonInputUnavailable, managed.ReasonAwaitingResource, managed.ReasonDependantsRemain,
		managed.ReasonAwaitingMove, managed.ReasonAwaitingChange:
		return Waiting
	case managed.ReasonReferenceCycle, managed.ReasonInvalidSpec, managed.ReasonResourceClaimed, managed.ReasonMoveBlocked:
		return Stopped
	}
	if (&problem.Problem{Reason: reason}).NeedsPerson() || len(managed.Resolutions[reason]) > 0 {
		return Stopped
	}
	return Failing
}
