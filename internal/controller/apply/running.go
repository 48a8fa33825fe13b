package apply

import (
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

var operationWords = map[managed.Operation]string{
	managed.Creating:            "Creating the %s",
	managed.Updating:            "Updating the %s",
	managed.Deleting:            "Destroying the %s",
	managed.DeletingToReplace:   "Destroying the %s, to create it anew,",
	managed.CreatingReplacement: "Creating a new %s, to replace the present one,",
	managed.DeletingOld:         "Destroying the old %s of a replacement",
}

// running returns the condition that tells of a call which has begun at that time.
func (r *Run) running(c call, since time.Time) xpv2.Condition {
	message := fmt.Sprintf(operationWords[c.operation]+" since %s. Waiting for the provider to finish",
		r.Kind.TerraformName, since.UTC().Format(time.RFC3339))
	if c.limit > 0 {
		message += fmt.Sprintf("; its timeout is %s", c.limit)
	}
	return c.operation.Running(metav1.NewTime(since), message+".")
}
