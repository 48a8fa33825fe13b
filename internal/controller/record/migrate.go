package record

import (
	"cmp"
	"crypto/rand"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// This file holds all that is particular to records of format 1. Their migration has two steps. Decoding fills in
// what follows from the record itself. The rest takes a read that finds the resource: see CompleteMigration.

// migration is stored too, as a record can be written in the present format before any read has succeeded.
type migration struct {
	Legacy bool `json:"legacy,omitempty"`
}

func migrate(r Record) Record {
	if r.Format == 1 {
		r.Legacy = r.Holds()
		// Format 1 adopted what did not fit the spec, and noted the difference.
		misfit := r.Imported || r.Created.IsZero() && len(r.AdoptedDiffs) > 0 && !r.Replace
		r.Fitted = r.Holds() && !misfit
	}
	return r
}

// Migrating says whether the record waits for CompleteMigration. Until then it has no ConfigHash and no
// InitialPaths, and does not know whether its ID is a secret.
func (r *Record) Migrating() bool { return r.Legacy }

// CompleteMigration fills in what format 1 lacked, once a read has found the resource.
func CompleteMigration(r Record, configHash string, initial ctypath.Set) Record {
	r.require(r.Legacy, "CompleteMigration")
	r.Legacy, r.ConfigHash, r.ResourceUID = false, configHash, cmp.Or(r.ResourceUID, rand.Text())
	r.InitialPaths = initial
	return r
}

// KnowsInitialPaths says whether InitialPaths is complete, so that only another create needs spec.initProvider.
func (r *Record) KnowsInitialPaths() bool { return r.State != nil && !r.Imported && !r.Legacy }

// ReplacesForAnyPlan says whether a replacement was requested in format 1, which did not note for which plan.
func (r *Record) ReplacesForAnyPlan() bool { return r.Replace && r.ReplaceFor == "" }
