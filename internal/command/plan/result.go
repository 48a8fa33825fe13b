package plan

import (
	"regexp"

	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Plan has a result for each object of the manifests, and then for each other object that they would affect.
type Plan struct {
	Results []Result
	// Skipped counts the documents that are no provider's, Secrets and ConfigMaps aside.
	Skipped int
}

// Result is the plan for one object. It has a Preview, a Deletion or an Err.
type Result struct {
	Ref           record.Ref
	APIVersion    string
	TerraformName string
	// Source is the file and line of the object, or of the field that Err is about. It is empty for an object that is
	// not in the manifests.
	Source string
	// Revision is that which a module's object is under, if that is not the current one.
	Revision string
	// Listed is set for a module's object that is planned as the cluster has it.
	Listed bool
	// New is set for a data source or an ephemeral resource that has no object yet.
	New bool
	// MayGo is set for a resource that does not change, and that may go along with one that is replaced.
	MayGo bool
	// MovedTo names the object of the manifests that would take the resource over, or is empty.
	MovedTo  string
	Preview  *reconcile.Preview
	Deletion *reconcile.Deletion
	Err      error
}

var specPath = regexp.MustCompile(`spec\.[\w.\[\]]*[\w\]]`)

func (in *input) plan() *Plan {
	plan := &Plan{Skipped: in.others}
	for _, obj := range in.objects {
		p := obj.preview
		affected := obj.err != nil || obj.pruned || obj.mayGo || p != nil && (p.Action != lifecycle.None || p.Deferred)
		if obj.inManifests() || obj.listed || affected {
			plan.Results = append(plan.Results, obj.result(in.movedTo(obj)))
		}
	}
	return plan
}

func (o *object) result(movedTo string) Result {
	r := Result{Ref: o.ref, TerraformName: o.kind.TerraformName, MovedTo: movedTo, Listed: o.listed, MayGo: o.mayGo}
	r.APIVersion = o.kind.Group + "/" + o.kind.Reconcile.Name
	if m := o.kind.Module; m != nil && o.stored != nil && o.stored.Status.Revision != m.Current().ID {
		r.Revision = o.stored.Status.Revision
	}
	var faultyField string
	switch {
	case movedTo != "" && !o.pruned:
		// Its spec no longer counts.
		r.Preview = &reconcile.Preview{}
	case o.err != nil:
		r.Err, faultyField = o.err, specPath.FindString(o.err.Error())
	case o.pruned:
		r.Deletion = &o.deletion
	default:
		r.Preview, r.New = o.preview, o.stored == nil && o.kind.Mode != tfschema.Managed && !o.preview.Deferred
	}
	if o.inManifests() {
		r.APIVersion, r.Source = o.entry.APIVersion, o.entry.Pos(faultyField).String()
	}
	return r
}
