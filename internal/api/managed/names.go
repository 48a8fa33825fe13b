package managed

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Finalizer is Crossplane's, so that graft can finish deleting an object that Upjet made.
const Finalizer = "finalizer.managedresource.crossplane.io"

// FieldManager names graft in managedFields.
const FieldManager = "graft"

// The annotations that graft adds to Crossplane's.
const (
	// AnnotationToken ties an object to its record, across a backup and restore.
	AnnotationToken = "graft.dev/token"
	// AnnotationCreated marks an object for which graft has created a resource, or may have.
	// Crossplane's external-create annotations cannot serve, as Upjet's objects have them too.
	AnnotationCreated = "graft.dev/created"
	// AnnotationIdentity holds, as a JSON object, the identity of a resource to adopt.
	AnnotationIdentity = "graft.dev/identity"
	// AnnotationResolve holds a Resolution until the controller has carried it out.
	AnnotationResolve = "graft.dev/resolve"
	// AnnotationPreventDestroy keeps graft from destroying or replacing the object's resource: see Protects.
	AnnotationPreventDestroy = "graft.dev/prevent-destroy"
	// AnnotationShard names the shard that owns an object; the unnamed shard leaves it out.
	AnnotationShard = "graft.dev/shard"
)

// Resolution is a user's answer to a stopped object.
type Resolution string

// The resolutions.
const (
	// Adopt makes the object stand for the resource that its external name or identity names.
	Adopt Resolution = "adopt"
	// Create states that no resource exists, so one may be created.
	Create Resolution = "create"
	// Accept takes the record's resource as it is, under the object's present settings.
	Accept Resolution = "accept"
	// Replace replaces the resource once, whatever the replacement policy.
	Replace Resolution = "replace"
	// ReplaceAndDestroy is Replace, whatever the resource's dependants say.
	ReplaceAndDestroy Resolution = "replace,destroy"
	// Destroy lets a resource be destroyed although others still depend on it: that of a deleted object, or the old
	// one of a replacement.
	Destroy Resolution = "destroy"
	// Forget lets an object that is being deleted go, and leaves any resource as it is.
	Forget Resolution = "forget"
)

// Resolutions lists, for each reason that needs a person, the answers that fit.
// Forget fits any reason on an object that is being deleted.
var Resolutions = map[xpv2.ConditionReason][]Resolution{
	ReasonReplacementRequired: {Replace},
	ReasonReplacementBlocked:  {Replace},
	ReasonCreateUnconfirmed:   {Adopt, Create},
	ReasonCreateIncomplete:    {Accept, Replace},
	ReasonUpdateUnconfirmed:   {Adopt, Create},
	ReasonRecordMissing:       {Adopt, Create},
	ReasonExternalNameChanged: {Adopt, Accept},
	ReasonConfigChanged:       {Adopt, Accept},
	ReasonProviderDowngraded:  {Accept},
	ReasonAccountUnconfirmed:  {Accept},
	ReasonResourceMismatch:    {Accept},
	ReasonResourceExists:      {Adopt},
	ReasonDependantsRemain:    {Destroy},
}
