package instance

// The comment on each reason is its text in docs/reference/conditions.md.

// The reasons of Normal events.
const (
	// EventCreated means that graft has created the resource.
	EventCreated = "CreatedExternalResource"
	// EventAdopted means that the object has adopted an existing resource, or taken back one that an earlier object or
	// an import had left.
	EventAdopted = "AdoptedExternalResource"
	// EventUpdated means that graft has updated the resource. The message lists the changed fields.
	EventUpdated = "UpdatedExternalResource"
	// EventReplaced means that graft has replaced the resource.
	EventReplaced = "ReplacedExternalResource"
	// EventDeleted means that graft has destroyed the resource.
	EventDeleted = "DeletedExternalResource"
	// EventDeletedOld means that graft has destroyed the old resource of a replacement.
	EventDeletedOld = "DeletedOldResource"
	// EventReleased means that the object was deleted, and graft has left its resource as it is on purpose.
	EventReleased = "ReleasedExternalResource"
	// EventMoved means that the object has taken the resource over from the one in its spec.movedFrom.
	EventMoved = "MovedExternalResource"
	// EventGeneratedPassword means that graft has written a random password to a Secret.
	EventGeneratedPassword = "GeneratedPassword"
	// EventResolved means that graft has carried out an answer from `graft resolve`.
	EventResolved = "Resolved"
)

// The reasons of Warning events.
const (
	// EventResolutionIgnored means that graft has not carried out an answer from `graft resolve`. The message says
	// why.
	EventResolutionIgnored = "ResolutionIgnored"
	// EventResourceLeft means that an object is gone and may have left a resource that nothing manages. Somebody
	// removed its finalizer, its record was lost, or the result of its create is unknown. Look for the resource,
	// starting with `graft records list --orphans`.
	EventResourceLeft = "ResourceLeft"
	// EventStrayResource means that an earlier create finished after another had begun, so there is a second resource.
	// `graft records list --orphans` shows its ID. Destroy or adopt it.
	EventStrayResource = "StrayResource"
	// EventProviderWarning means that the provider gave a warning during validation, a read, a plan or an apply. Each
	// is reported once, and once more if it still comes after graft has restarted.
	EventProviderWarning = "ProviderWarning"
	// EventEphemeralResourceFailed means that an ephemeral resource could not be renewed or closed. What it opened,
	// such as a lease, may have ended early or may still be open.
	EventEphemeralResourceFailed = "EphemeralResourceFailed"
	// EventCheckFailed means that a `check` block of the module has failed. As in Terraform, that stops nothing.
	EventCheckFailed = "CheckFailed"
)
