// Package instance defines the unit that the controller works on: one resource instance, as Terraform calls it.
//
// An instance has a desired configuration, policies and a record. It needs no Kubernetes object of its own.
// Whatever declares it fills in the Instance, and implements Source.
package instance

import (
	"context"
	"encoding/json"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Instance is one resource as it is asked for.
type Instance struct {
	// Subject names the instance's record. Its token is empty until the source has been registered.
	record.Subject
	Kind *kind.Kind
	// Generation changes with the desired configuration.
	Generation int64
	Deleted    bool
	// Finalizer says that the source stays until the controller lets it go.
	Finalizer bool
	// Unreadable says why the desired configuration cannot be decoded. Nothing else of it counts then.
	Unreadable error
	// PausedBy names what pauses the instance, or is empty.
	PausedBy string

	// ConfigRef is the provider configuration to use, unless there is a ConfigErr.
	ConfigRef record.Ref
	ConfigErr error
	// ExternalName and Identity name a resource, if the source states either.
	ExternalName, Identity string
	// SetsValues and SetsInitialValues say whether the configuration has any values, and any for the create alone.
	SetsValues, SetsInitialValues bool

	managed.Policies
	// PreventDestroy forbids destroying the resource, also for a replacement.
	PreventDestroy bool
	// Triggered has the resource replaced whatever its plan says, as replace_triggered_by does.
	Triggered bool
	// IgnoreChanges names what of the configuration counts only for a create.
	IgnoreChanges lifecycle.IgnoreChanges

	// MovedFrom is the name of the instance whose record this one is to take over, or is empty.
	MovedFrom string
	// Renames is nil for an instance that cannot be renamed.
	Renames Renames

	Review  Review
	History History
	Source  Source
}

// Review is what a person has said about the instance.
type Review struct {
	// Answer resolves a stop. AnswerFor is the managed.PendingDigest of what the person saw, if they gave it.
	Answer    managed.Resolution
	AnswerFor string
	// Overrides adds to the answer Replace that no dependant holds the replacement back.
	Overrides bool
	// Approval is the digest of the proposal that they have approved.
	Approval string
}

// History is what the source shows of earlier reconciles, by graft or by another controller. It outlives the
// process, and can outlive the record.
type History struct {
	// Reason is why the last reconcile ended as it did, and Ready says that it had a resource.
	Reason xpv2.ConditionReason
	Ready  bool
	// Current says that the last reconcile was for the present Generation.
	Current bool
	// Crashed says that the provider crashed in it.
	Crashed bool
	// Replaceable says that it left the resource in order, or only waiting for an approval.
	Replaceable bool
	// PendingDigest is that of the changes which it showed. It is set only beside an answer.
	PendingDigest string
	// Observed is the resource as it was shown, in the API's spelling.
	Observed json.RawMessage

	// CreatedByGraft says that graft has created a resource, or may have.
	CreatedByGraft bool
	// RecordLost says that the source has had a record, which was missing at the last reconcile or is missing now.
	RecordLost bool
	// CreateSucceeded says that a create has succeeded at some time, and CreateBegun that the last one has not failed.
	// Upjet leaves the same signs of these as graft.
	CreateSucceeded, CreateBegun bool
}

// Source reads what only the declarer of an instance knows.
type Source interface {
	// Inputs resolves the desired configuration. The source fills in the request's Kind and Object.
	Inputs(ctx context.Context, request inputs.Request) (inputs.Inputs, error)
	// PublicText is what anyone who can read the source sees anyway, and so is no secret.
	PublicText() string
	// ConnectionDetails returns the secrets that were published for the instance, or nil.
	ConnectionDetails(ctx context.Context) (map[string][]byte, error)
	// APIRemoved says whether the instance is being deleted only because its kind's CRD is.
	APIRemoved(ctx context.Context) (bool, error)
	// Command is a command line of graft's for the instance, in backquotes.
	Command(verb, flags string) string
}

// Writer changes the declarer of an instance, and keeps the Instance in step with that. Each method that returns an
// error returns problem.ErrStale if someone else has changed the declarer since the reconcile began.
type Writer interface {
	// Register gives the declarer its finalizer and the record's token, and says whether that took a write.
	Register(ctx context.Context, token string) (wrote bool, err error)
	// Confirm asks the API server itself whether the declarer is unchanged.
	Confirm(ctx context.Context) error
	// RemoveAnswer removes Review.Answer, and with it the signs of an earlier resource that the answer ends.
	RemoveAnswer(ctx context.Context, ended Signs) error
	// RemoveFinalizer lets a deleted instance go.
	RemoveFinalizer(ctx context.Context) error
	// Progress shows a condition during an apply: managed.TypeApplying, or a failing Synced. A failure to do so is
	// left to the end of the reconcile.
	Progress(ctx context.Context, c xpv2.Condition)
	// Inform records an event that needs no attention, and Warn one that does. The message must hold no secret.
	Inform(reason, message string)
	Warn(reason, message string)
	// OwnerReference is for a Secret that is to go with the declarer.
	OwnerReference() metav1.OwnerReference
}

// Signs chooses among the things on a declarer that tell of a resource.
type Signs struct {
	// Created stands for those in History, and Name for the external name and the identity.
	Created, Name bool
}

// Manages says whether the instance stands for a real resource, which graft may own, change and destroy.
// A data source or an ephemeral resource is only read.
func (i *Instance) Manages() bool { return i.Kind.Mode == tfschema.Managed }

// ResolveCommand is the command line that answers the instance's stop, in backquotes.
func (i *Instance) ResolveCommand(flags string) string { return i.Source.Command("resolve", flags) }

// Advice chooses what a message tells a person to do. A module's instance has no spec or annotations to edit.
func (i *Instance) Advice(forObject, inModule string) string {
	if i.Object.IsInstance() {
		return inModule
	}
	return forObject
}

// FieldRoot is what stands before FieldPath in a message. It is empty in a module, where no spec has the field.
func (i *Instance) FieldRoot() string {
	if i.Object.IsInstance() {
		return ""
	}
	return "spec.forProvider"
}

// FieldPath spells a path into the resource as the instance's source does.
func (i *Instance) FieldPath(p cty.Path) string {
	if i.Object.IsInstance() {
		return ctypath.String(p)
	}
	return i.Kind.Reconcile.FieldPath(p)
}
