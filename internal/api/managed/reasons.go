package managed

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// The first paragraph of the comment on each condition type and reason is its text in docs/reference/conditions.md.

// The reasons of a Synced condition that is False, besides Crossplane's.
const (
	// ReasonConfigUnavailable means that the provider configuration cannot be used. It is missing, incomplete, being
	// deleted or rejected by the provider, or its spec.namespaces does not include the object's namespace. Correct the
	// configuration or its Secrets, or name another in spec.providerConfigRef.
	ReasonConfigUnavailable xpv2.ConditionReason = "ProviderConfigUnavailable"
	// ReasonInputUnavailable means that a Secret, a ConfigMap or a referenced object is missing, not ready, being
	// deleted or not allowed. The message names it. Create or repair it, and graft carries on at once.
	ReasonInputUnavailable xpv2.ConditionReason = "InputUnavailable"
	// ReasonReferenceCycle means that objects wait for each other, or one takes a value from itself. The message lists
	// them. Remove one of the references.
	ReasonReferenceCycle xpv2.ConditionReason = "ReferenceCycle"
	// ReasonInvalidSpec means that the provider or graft rejects a field. Correct the field that the message names.
	ReasonInvalidSpec xpv2.ConditionReason = "InvalidSpec"
	// ReasonResourceNotFound means that the provider finds no resource to adopt or observe. Correct the external name.
	// To have graft create the resource instead, remove the external name and allow `Create` in
	// spec.managementPolicies.
	ReasonResourceNotFound xpv2.ConditionReason = "ResourceNotFound"
	// ReasonAwaitingResource means that graft is waiting to be sure about the resource. Either the provider does not
	// find it, and graft treats it as gone only after --creation-grace, or the previous leader may still be applying a
	// change, for up to --shutdown-grace. There is nothing for you to do.
	ReasonAwaitingResource xpv2.ConditionReason = "AwaitingResource"
	// ReasonResourceClaimed means that another object already owns the resource. Name another resource, or delete this
	// object, which leaves the resource as it is.
	ReasonResourceClaimed xpv2.ConditionReason = "ResourceClaimed"
	// ReasonPersistentDiff means that the provider still plans a change right after applying it, often because the
	// service normalises the value. graft applies it again after 1 minute, and doubles the wait up to 6 hours. Write
	// the value as status.pendingChanges shows the provider reporting it, or list the field in spec.ignoreChanges.
	ReasonPersistentDiff xpv2.ConditionReason = "PersistentDiff"
	// ReasonStateTooLarge means that the resource's state would not fit in a Secret. The limit is 1 MiB compressed and
	// 64 MiB uncompressed. Make the resource's largest values smaller.
	ReasonStateTooLarge xpv2.ConditionReason = "StateTooLarge"

	// ReasonReplacementRequired means that the change would destroy the resource and create another. Undo the change,
	// allow the replacement once with --replace, or allow it always with spec.replacementPolicy.
	ReasonReplacementRequired xpv2.ConditionReason = "ReplacementRequired"
	// ReasonCreateUnconfirmed means that graft does not know whether the resource exists. Either graft or the provider
	// died during a create, or the provider has never found a resource that was imported or created a second time.
	// graft carries on by itself if the result arrives, or if the kind has an externalName setting by which it can
	// look the resource up. Otherwise, look for the resource yourself, and answer --adopt if it exists and --create if
	// not.
	ReasonCreateUnconfirmed xpv2.ConditionReason = "CreateUnconfirmed"
	// ReasonCreateIncomplete means that a create failed halfway, and graft has kept what it made. Terraform calls such
	// a resource tainted. A successful update ends this. Otherwise, answer --accept to keep the resource or --replace
	// to create it again.
	ReasonCreateIncomplete xpv2.ConditionReason = "CreateIncomplete"
	// ReasonUpdateUnconfirmed means that graft or the provider died during an update, and the resource is no longer
	// found under its old ID. The update may have renamed it. Look for the resource, and answer --adopt if it exists
	// and --create if not.
	ReasonUpdateUnconfirmed xpv2.ConditionReason = "UpdateUnconfirmed"
	// ReasonRecordMissing means that the object has had a resource, but graft has no state for it. The record was
	// lost, or the object is a copy of another object's YAML, or graft cannot find the resource that Upjet had created
	// for it. Restore the record from a backup. Otherwise, answer --adopt if the resource exists and --create if not.
	ReasonRecordMissing xpv2.ConditionReason = "RecordMissing"
	// ReasonRecordConflict means that an earlier object of the same name left a record that this object cannot take
	// back by itself. Run `graft records claim` to take its resource over, or `graft records delete` to start afresh.
	ReasonRecordConflict xpv2.ConditionReason = "RecordConflict"
	// ReasonRecordUnreadable means that the record is damaged, or a newer graft wrote it. Restore it, run the
	// newer graft, or run `graft records delete`. Until then, graft also destroys no resource that this one might
	// depend on: those in its own namespace, in the namespaces that it read from, and of cluster-scoped objects.
	ReasonRecordUnreadable xpv2.ConditionReason = "RecordUnreadable"
	// ReasonExternalNameChanged means that the external name or identity was edited after the object got its resource.
	// Going on could lose track of that resource and create a duplicate. Undo the edit, or answer --accept if it is
	// still the same resource, or --adopt to leave it and adopt the one that is named now.
	ReasonExternalNameChanged xpv2.ConditionReason = "ExternalNameChanged"
	// ReasonConfigChanged means that the object now names another provider configuration than the one that its
	// resource was created with. Going on could lose track of the resource and create a duplicate. Undo the edit, or
	// answer --accept if it is still the same resource, or --adopt to leave it and adopt the one that is named now.
	ReasonConfigChanged xpv2.ConditionReason = "ProviderConfigChanged"
	// ReasonProviderDowngraded means that a newer release of the provider wrote the state, and the one that runs now
	// could drop parts of it. Run the newer release again, or answer --accept to go on anyway. That is not possible if
	// the state has a newer schema version.
	ReasonProviderDowngraded xpv2.ConditionReason = "ProviderDowngraded"
	// ReasonAccountUnconfirmed means that the provider configuration has new values, with which the provider finds
	// none of its resources as they were recorded. The new values may point to another account. Undo the change. If
	// they are right, answer --accept on one object, which accepts them for the whole configuration.
	ReasonAccountUnconfirmed xpv2.ConditionReason = "AccountUnconfirmed"
	// ReasonResourceMismatch means that the resource that was found differs from the spec in a field that cannot be
	// changed, so it may be somebody else's. It can also mean that a create returned a resource which existed before.
	// Correct the spec or the external name, or answer --accept if the resource does belong to this object.
	ReasonResourceMismatch xpv2.ConditionReason = "ResourceMismatch"
	// ReasonResourceExists means that a resource of that name already exists, so the provider refused the create, or
	// the create would overwrite it. Choose another name, or answer --adopt if the resource is meant for this object.
	ReasonResourceExists xpv2.ConditionReason = "ResourceExists"
	// ReasonResourceReturned means that an earlier resource of this object, which seemed to be gone, exists after all.
	// The object still manages its current resource. Destroy the earlier one, or keep it and run
	// `graft records delete` on its record.
	ReasonResourceReturned xpv2.ConditionReason = "ResourceReturned"
	// ReasonDestroyPrevented means that the annotation graft.dev/prevent-destroy, or prevent_destroy in a module,
	// holds back a deletion or a replacement. Remove it to go on. To delete the object and keep the resource, answer
	// --forget.
	ReasonDestroyPrevented xpv2.ConditionReason = "DestroyPrevented"
	// ReasonDependantsRemain means that the resource is not destroyed yet, because other resources still depend on it.
	// The message names them. graft carries on once they are deleted or no longer refer to it. To destroy it anyway,
	// answer --destroy.
	ReasonDependantsRemain xpv2.ConditionReason = "DependantsRemain"
)

// ReasonNotCompared means that the last reconcile could not compare the resource with the spec. The status is then
// `Unknown`.
const ReasonNotCompared xpv2.ConditionReason = "NotCompared"
