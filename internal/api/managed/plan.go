package managed

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// ApprovalPolicy says whether a change waits for a person.
type ApprovalPolicy string

// Manual is the policy under which it does.
const Manual ApprovalPolicy = "Manual"

// ReasonApprovalRequired means that the change in status.plan waits for approval. Review it and run
// `graft approve`.
const ReasonApprovalRequired xpv2.ConditionReason = "ApprovalRequired"

// Plan is a change that waits for approval, safe to show.
type Plan struct {
	// Digest is random. Only the object's record ties it to the real plan.
	Digest  string     `json:"digest"`
	Action  PlanAction `json:"action"`
	Changes []Change   `json:"changes,omitempty"`
	// NewResource holds the values of the resource that a replacement creates.
	NewResource []Change `json:"newResource,omitempty"`
	// Truncated is set where the changes were too large to show whole.
	Truncated bool `json:"truncated,omitempty"`
	// Approved is the digest that a person has approved. graft never writes one. It is stored even if empty,
	// as Client.SetStatus moves it.
	Approved string `json:"approved"`
}

// PlanAction is what a plan does.
type PlanAction string

// The actions.
const (
	PlanCreate            PlanAction = "Create"
	PlanUpdate            PlanAction = "Update"
	PlanDestroyThenCreate PlanAction = "DestroyThenCreate"
	PlanCreateThenDestroy PlanAction = "CreateThenDestroy"
	PlanDestroy           PlanAction = "Destroy"
	// PlanUpdateThenDestroy is for a deleted object whose resource the provider has refused to destroy as it is.
	PlanUpdateThenDestroy PlanAction = "UpdateThenDestroy"
	// PlanDestroyOld is for the old resource of a create-first replacement.
	PlanDestroyOld PlanAction = "DestroyOld"
)

// Approval returns the digest that a person has approved, or "".
func (s *Status) Approval() string {
	if s.Plan == nil {
		return ""
	}
	return s.Plan.Approved
}

// AwaitsApproval says whether the status shows a plan for the present spec that nobody has approved.
func AwaitsApproval(obj *Object) bool {
	synced, plan := obj.Status.Condition(xpv2.TypeSynced), obj.Status.Plan
	current := synced.Reason == ReasonApprovalRequired && synced.ObservedGeneration == obj.Generation
	return current && plan != nil && plan.Approved != plan.Digest
}

// AnnotationResolveFor holds, beside the answer Replace, the PendingDigest of what the person saw.
const AnnotationResolveFor = "graft.dev/resolve-for"

// PendingDigest sums up a spec, by its generation, and the changes that the status shows for it. Records hold it.
func PendingDigest(generation int64, changes []Change) string {
	sum := fmt.Appendln(nil, generation)
	for _, c := range changes {
		sum = fmt.Appendf(sum, "%q %q %q %t\n", c.Field, c.From, c.To, c.ForcesReplacement)
	}
	digest := sha256.Sum256(sum)
	return hex.EncodeToString(digest[:16])
}

// ReplaceableOnDemand says whether the status shows a resource that is in order, or only waits for an approval.
func ReplaceableOnDemand(obj *Object) bool {
	reason := obj.Status.Condition(xpv2.TypeSynced).Reason
	inOrder := reason == xpv2.ReasonReconcileSuccess || reason == ReasonApprovalRequired
	return inOrder && obj.Status.Is(xpv2.TypeReady) && obj.DeletionTimestamp == nil
}

// Dependency names an object whose resource another's depends on.
type Dependency struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}
