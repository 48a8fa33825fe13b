package importing

import (
	"errors"
	"slices"

	"github.com/graft-k8s/graft/internal/command/transfer"
)

// Report says what an import did, or in a dry run would do. It holds no secret.
type Report struct {
	transfer.Report
	// Earlier counts those of Taken that an earlier import took.
	Earlier int
	// Removals tells Terraform to forget what graft has taken, in its own language. It is empty unless a state was imported.
	Removals string
}

func (im *importer) report(items []*item) *Report {
	r := &Report{}
	for _, it := range items {
		switch {
		case it.within != nil:
			// Its call stands for it.
		case it.left():
			r.Leave(it.label, it.err.Error())
			if errors.Is(it.err, errHeld) {
				r.Held++
			}
		case it.err != nil:
			r.Fail(it.label, it.err.Error())
		default:
			for _, missing := range it.manifest.secrets.missing {
				it.note("no state holds a value that its object needs: store %s", missing)
			}
			r.Take(it.label, it.manifest.path, slices.Concat(it.notes, it.manifest.frozen))
			if it.recorded != nil {
				r.Earlier++
			}
		}
	}
	return r
}
