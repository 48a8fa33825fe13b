package managed

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
)

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	From  string `json:"from,omitempty"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// SetStatus replaces the status of this object at whatever version it has reached, so it never conflicts.
// Where the plan stays the same, its approval stays as the API server has it, given or withdrawn since obj was read.
// So does an answer.
func (c *Client[S]) SetStatus(ctx context.Context, obj *Of[S], status Status) (*Of[S], error) {
	const approved, parked = "/status/plan/approved", "/approved"
	patch := []operation{{Op: "test", Path: "/metadata/uid", Value: obj.UID}}
	replace := operation{Op: "add", Path: "/status", Value: status}
	if obj.Status.Answer != nil {
		patch = append(patch, operation{Op: "move", From: "/status/answer", Path: "/answer"})
	}
	if old := obj.Status.Plan; old != nil && status.Plan != nil && old.Digest == status.Plan.Digest {
		patch = append(patch,
			operation{Op: "test", Path: "/status/plan/digest", Value: old.Digest},
			operation{Op: "move", From: approved, Path: parked},
			replace,
			operation{Op: "move", From: parked, Path: approved},
		)
	} else {
		patch = append(patch, replace)
	}
	if obj.Status.Answer != nil {
		patch = append(patch, operation{Op: "move", From: "/answer", Path: "/status/answer"})
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return c.one(ctx, c.patch(types.JSONPatchType, obj, body).SubResource("status"))
}

// Approve approves the plan of exactly this version of the object, and fails with a conflict on any other.
func (c *Client[S]) Approve(ctx context.Context, obj *Of[S]) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status struct {
			Plan struct {
				Approved string `json:"approved"`
			} `json:"plan"`
		} `json:"status"`
	}
	patch.Metadata.ResourceVersion, patch.Status.Plan.Approved = obj.ResourceVersion, obj.Status.Plan.Digest
	body, err := json.Marshal(patch)
	if err == nil {
		_, err = c.one(ctx, c.patch(types.MergePatchType, obj, body).SubResource("status"))
	}
	return err
}
