package decide

import (
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// The API server looks for an object's finalizers when a deletion begins, and not again when it removes the object.
// So an object that gets its finalizer in between goes all the same, and graft may have begun to create its resource.

// deletionTakes is more than the API server lets a deletion take.
const deletionTakes = 2 * time.Minute

// DestroysVanished says whether the resource of such an object is to be destroyed. last is the object as it was
// stored when it went, at about the time seen. Only what graft has created during that deletion is destroyed, and
// only if that takes no word from a person, who has no object to leave it on.
func DestroysVanished(last *managed.Object, r *record.Record, seen time.Time) bool {
	createdMeanwhile := strings.HasPrefix(r.Token, string(last.UID)) && seen.Sub(r.Created) < deletionTakes
	allowed := last.SpecErr == nil && last.Spec.Allows(xpv2.ManagementActionDelete) &&
		last.Spec.ApprovalPolicy != managed.Manual && !managed.Protects(last.Annotations)
	return createdMeanwhile && allowed && r.MayChange()
}
