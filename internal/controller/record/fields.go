package record

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Subject is the object that a record is kept for.
type Subject struct {
	Object Ref       `json:"object"`
	UID    types.UID `json:"uid"`
	// Token also stands on the object. Unlike the UID it survives a backup and restore.
	Token         string `json:"token"`
	TerraformName string `json:"terraformName"`
	// InModule is set for a resource instance of a module's object. Object then names the record, and no real object.
	InModule InModule `json:"inModule,omitzero"`
}

// Retention says whether a record is in use, and what has become of one that is only being kept.
type Retention struct {
	Standing Standing `json:"standing,omitempty"`
	// Since is when the record was released or set aside.
	Since time.Time `json:"since,omitzero"`
	// NamespaceUID tells the namespace of a released record from a later one of that name. It is empty if not known.
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`
	// LastSeen is when a read last found a state that is set aside. Returned is set while reads find it.
	LastSeen time.Time `json:"lastSeen,omitzero"`
	Returned bool      `json:"returned,omitempty"`
	// Vanished is set while the deletion of an object that went despite its finalizer is yet to be carried out.
	Vanished *Vanished `json:"vanished,omitempty"`
}

// Vanished is what a deletion needs to know of an object that is gone.
type Vanished struct {
	// Shard had the object. Destroy is false if the resource is to be left.
	Shard   string `json:"shard,omitempty"`
	Destroy bool   `json:"destroy,omitempty"`
}

// Location says where the resource was created or found, and under which name.
type Location struct {
	Config Ref `json:"config"`
	// ConfigHash is the digest of the values that Config had then. Other values may lead to another account.
	ConfigHash   string `json:"account,omitempty"`
	ExternalName string `json:"externalName,omitempty"`
	Identity     string `json:"identity,omitempty"`
	// UserNamed is set where graft did not choose the external name, and so never changes it.
	UserNamed bool `json:"userNamed,omitempty"`
	// FormerName is an external name of graft's that the object may still show.
	FormerName string `json:"formerName,omitempty"`
	// Service is a digest of ConfigHash and of what those values reach, whatever their credentials, if that can be told.
	Service string `json:"service,omitempty"`
	// NameDigest is that of the resource's name at its create or adoption, and of where. It is empty without a name.
	NameDigest string `json:"nameDigest,omitempty"`
}

// Ownership says whether the object may change the resource.
type Ownership struct {
	// Claim is what records that may stand for one resource have in common. Only its Owner may change the resource.
	Claim string `json:"claim,omitempty"`
	Owner bool   `json:"owner,omitempty"`
	// Claimed is when the object became the owner. Of two owners of one resource, the earlier stays.
	Claimed time.Time `json:"claimed,omitzero"`
	// Denied marks an object that would be the owner if another were not.
	Denied bool `json:"denied,omitempty"`
	// Fitted is set once the resource is known to be the one that the spec describes: graft created it, or it fitted
	// the spec at its adoption, or a person accepted it.
	Fitted bool `json:"fitted,omitempty"`
	// Accepted is a name under which a person has accepted a resource that is yet to be adopted.
	Accepted string `json:"accepted,omitempty"`
}

// Operation is the apply that is under way.
type Operation struct {
	Phase Phase `json:"phase,omitempty"`
	// Attempt identifies the apply that Phase announced.
	Attempt string `json:"attempt,omitempty"`
}

// Existence is what creates and reads have shown of whether the resource exists.
type Existence struct {
	// ResourceUID tells the resource from the object's earlier and later ones, which may have the same ID.
	ResourceUID string `json:"instance,omitempty"`
	// Created is when graft last began or finished a create. It is zero for a resource that graft only adopted.
	Created time.Time `json:"created,omitzero"`
	// MissedSince is the time of the first of an unbroken run of reads that have missed the resource.
	MissedSince time.Time `json:"missedSince,omitzero"`
	// Unseen marks a resource that no read has found yet, and that a miss must not have created again.
	Unseen bool `json:"unseen,omitempty"`
	// Tainted is the error, free of secrets, of a create that failed halfway.
	Tainted string `json:"tainted,omitempty"`
	// Preexisting marks a resource that the create's answer has shown to be older than the create.
	Preexisting bool `json:"preexisting,omitempty"`
	// FirstRefusal is why the provider first refused the create. Later tries may only run into what that has left.
	FirstRefusal CreateError `json:"firstRefusal,omitzero"`
}

// CreateError is a provider's error, free of secrets, and the digest of the values that it was for.
type CreateError struct {
	Text string `json:"text"`
	For  string `json:"for"`
}

// Adoption says which of the resource's values do not come from the present spec.
type Adoption struct {
	// Imported marks an adopted resource that graft has only observed, so it has no Baseline yet.
	Imported bool `json:"imported,omitempty"`
	// Source is the provider's address in the Terraform state that the resource was imported from.
	Source string `json:"source,omitempty"`
	// AdoptedDiffs are attributes that have called for replacement ever since the adoption, or since graft's own apply.
	AdoptedDiffs []string `json:"adoptedDiffs,omitempty"`
	Inherited
}

// Inherited are the attribute paths whose values come from the past and not from the spec.
type Inherited struct {
	// InitialPaths are those that spec.initProvider alone gave. They follow the resource until the spec names them.
	InitialPaths ctypath.Set `json:"initialPlaces,omitempty"`
	// BaselineEnded are the paths of Baseline that the spec has named since, and that never count again.
	BaselineEnded ctypath.Set `json:"baselineEnded,omitempty"`
}

// Review holds what a person has asked for, or is asked to approve.
type Review struct {
	// Replace is a request for one replacement. ReplaceFor is the managed.PendingDigest of what the person saw.
	Replace    bool   `json:"replace,omitempty"`
	ReplaceFor string `json:"replaceFor,omitempty"`
	// ReplaceOverrides adds to the request that no dependant holds the replacement back.
	ReplaceOverrides bool `json:"replaceOverrides,omitempty"`
	// Proposal waits for approval. SecondApplyDigest is that of an approved proposal whose first apply has begun.
	Proposal          Proposal `json:"proposal,omitzero"`
	SecondApplyDigest string   `json:"sequel,omitempty"`
}

// Dependencies tie the resource to those of other objects.
type Dependencies struct {
	// DependsOn are the objects whose resources must outlast this one: those that it is built on, and those that its
	// spec names. Unapplied are the ones that only the spec names, as no apply has used them yet.
	DependsOn []Ref `json:"dependsOn,omitempty"`
	Unapplied []Ref `json:"unapplied,omitempty"`
	// FieldReferents says which of DependsOn gave their value to which field of the resource.
	FieldReferents FieldReferents `json:"fieldReferents,omitempty"`
	// ConfigReads are those of DependsOn that the provider configuration takes from. No destroy works without them.
	ConfigReads []Ref `json:"configReads,omitempty"`
	// WholeModules are the modules' objects that spec.dependsOn names. The resource may be built on any of their resources.
	WholeModules []Ref `json:"wholeModules,omitempty"`
	// Selections are the selectors' choices, by field and selector, and the references that win over
	// the value that Upjet has left beside them.
	Selections map[string][]string `json:"selections,omitempty"`
	// WaitingForDependants marks a deleted object whose resource others still depend on.
	WaitingForDependants bool `json:"doomed,omitempty"`
	// SkipDeletionOrder is a person's word that the resource may be destroyed before its dependants.
	SkipDeletionOrder bool `json:"unordered,omitempty"`
}

// Snapshot is what a provider has reported.
type Snapshot struct {
	// Provider is the binary that wrote the states.
	Provider Provider `json:"provider"`
	States
	// Shape lets others read State without the provider's schema.
	Shape Shape `json:"shape,omitzero"`
}

// States are the parts of a record that have the provider's schema.
type States struct {
	// State is the resource as last seen, or nil. A read that misses it does not clear it; a create replaces it.
	State *lifecycle.Stored `json:"state,omitempty"`
	// Baseline is the state at adoption. It stands in for what the spec does not name.
	Baseline *lifecycle.Stored `json:"baseline,omitempty"`
	// Deposed is the old resource of a create-first replacement, until it is destroyed.
	Deposed *lifecycle.Stored `json:"deposed,omitempty"`
}

// Redaction says what of the state is secret although the schema does not mark it.
type Redaction struct {
	// Hidden are attributes that have held a secret.
	Hidden []string `json:"hidden,omitempty"`
	// Echoes are digests of the secrets that State has in those attributes. Other objects hide the same values.
	Echoes []string `json:"echoes,omitempty"`
}
