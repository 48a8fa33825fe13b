package report

import (
	"slices"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// affected returns status.affected, for a replacement that waits for a person. Objects in other namespaces are only
// counted, as the object's readers may have no right to their names.
func (s summary) affected() *managed.Affected {
	d := s.Downstream
	if d == nil || s.Held == "" || problem.Is(s.Err, managed.ReasonAwaitingChange) {
		return nil
	}
	blockers, shown := record.SortRefs(slices.Concat(d.Refusing, d.Unanswered)), &managed.Affected{}
	listed := make(map[record.Ref]bool, len(blockers))
	for i, ref := range slices.Concat(blockers, d.Affected()) {
		switch {
		case listed[ref]:
		case ref.Namespace != s.Object.Namespace:
			shown.InOtherNamespaces++
		case len(shown.Objects) == managed.MaxAffected:
			shown.More++
		default:
			object := managed.AffectedObject{Dependency: managed.Dependency(ref)}
			if c := d.Changes[ref]; c != nil {
				object.Action, object.MayGo = c.Action, c.MayGo
			}
			if i < len(blockers) {
				why := d.Refusal(ref)
				object.Reason, object.Digest = why.Reason, why.Digest
			}
			shown.Objects = append(shown.Objects, object)
		}
		listed[ref] = true
	}
	if len(listed) == 0 {
		return nil
	}
	return shown
}
