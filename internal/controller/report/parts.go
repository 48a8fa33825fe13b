package report

import (
	"slices"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// showParts adds what only the status of a module's object has.
func (s summary) showParts(status *managed.Status) {
	if p := s.Parts; p != nil {
		status.Revision, status.Resources, status.PendingChanges, status.Pending = p.Revision, p.Resources, p.Changes, p.Summary
	}
}

// lacksParts says whether one of a module's resources is not there.
func (s summary) lacksParts() bool {
	return s.Parts != nil && slices.ContainsFunc(s.Parts.Resources, func(r managed.Resource) bool {
		// One that is only planned has never been there, unless it was destroyed for a change that is under way.
		return !r.Ready && (r.Pending != string(managed.PlanCreate) || s.Held == "" || s.Record.Change.UnderWay())
	})
}
