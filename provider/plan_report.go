package provider

import (
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/plan"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/provider/planreport"
)

func newPlanReport(p *plan.Plan) *planreport.Report {
	report := &planreport.Report{Format: 1, Summary: planreport.Summary{Skipped: p.Skipped}}
	for _, r := range p.Results {
		result := newPlanResult(r)
		report.Objects = append(report.Objects, result)
		countResult(&report.Summary, result)
	}
	return report
}

func newPlanResult(r plan.Result) planreport.Result {
	result := planreport.Result{
		APIVersion: r.APIVersion, Kind: r.Ref.Kind, Namespace: r.Ref.Namespace, Name: r.Ref.Name, Source: r.Source,
		TerraformName: r.TerraformName, New: r.New, MovedTo: r.MovedTo, Revision: r.Revision, Stored: r.Listed,
		MayGo: r.MayGo,
	}
	if r.Err != nil {
		result.Action, result.Error = planreport.ActionError, r.Err.Error()
		if p := problem.In(r.Err); p != nil {
			result.Reason = string(p.Reason)
		}
		return result
	}
	if d := r.Deletion; d != nil {
		if result.Action, result.Held = planreport.ActionForget, d.Held; d.Destroys {
			result.Action = planreport.ActionDestroy
		}
		return result
	}
	p := r.Preview
	result.Action, result.Adopts, result.Held = p.Action.String(), p.Adopts, p.Held
	result.Deferred, result.Note, result.MovedFrom = p.Deferred, p.Note, p.MovedFrom
	replaces := false
	for _, c := range p.Changes {
		result.Changes = append(result.Changes, planreport.Change(c))
		// In a module's plan, the item of an instance has its action.
		switch action := managed.PlanAction(c.To); {
		case action.Replaces():
			replaces = true
		case action == managed.PlanDestroy:
			result.Drops++
		}
	}
	if result.Drops > 0 && !replaces {
		result.Action = planreport.ActionDestroy
	}
	return result
}

func countResult(s *planreport.Summary, r planreport.Result) {
	switch {
	case r.Action == planreport.ActionError:
		s.Errors++
	case r.Action == lifecycle.Create.String():
		s.Create++
	case r.Action == lifecycle.Update.String():
		s.Update++
	case r.Action == lifecycle.Replace.String():
		s.Replace++
	case r.Action == planreport.ActionDestroy:
		s.Destroy++
	case r.MovedTo != "":
		// Its successor counts.
	case r.Action == planreport.ActionForget:
		s.Forget++
	case r.Deferred:
		s.Deferred++
	case r.New:
		s.New++
	case !r.Adopts && r.MovedFrom == "":
		s.Unchanged++
	}
	if r.Adopts {
		s.Adopt++
	}
	if r.MovedFrom != "" {
		s.Move++
	}
	if r.Held != "" {
		s.Held++
	}
}
