package decide

import (
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// ConfigChanged says whether the provider configuration has other values than those under which the resource was
// created or adopted. They may lead to another account, where a read would miss it or find a namesake.
func (s *Situation) ConfigChanged() bool {
	return s.Record.Manages() && s.Record.ConfigHash != s.ConfigHash && !s.StateOnly
}

// ProvesAccount says whether the present values lead to the account, given what the instance's own resource has
// shown. It has examine read some of the account's other resources, of as many types as there are, until one is as
// recorded. An error counts against the values. Where no read can tell accounts apart, the values are trusted.
func ProvesAccount(
	own lifecycle.Evidence, others []*record.Entry, examine func(*record.Record) (lifecycle.Evidence, error),
) bool {
	seen := map[string]bool{}
	var firstOfType, rest []*record.Record
	for _, e := range others {
		if r := &e.Record; seen[r.TerraformName] {
			rest = append(rest, r)
		} else {
			firstOfType, seen[r.TerraformName] = append(firstOfType, r), true
		}
	}
	contradicted := own == lifecycle.Contradicts
	for _, r := range append(firstOfType, rest...)[:min(len(others), trust.MaxReads)] {
		evidence, err := examine(r)
		if err == nil && evidence == lifecycle.Confirms {
			return true
		}
		contradicted = contradicted || err != nil || evidence == lifecycle.Contradicts
	}
	return !contradicted
}

// CheckAccount stops an instance whose resource the configuration's present values may not lead to. namesake says
// that values which a person has accepted lead to a resource that has the recorded ID but is not as recorded.
func (s *Situation) CheckAccount(level trust.Level, namesake bool) error {
	r := &s.Record
	switch {
	case namesake:
		p := problem.New(managed.ReasonAccountUnconfirmed, "With its current values, %s finds a resource that has "+
			"the recorded ID but differs from the record, so it may be someone else's. graft neither changes nor "+
			"destroys it. If it is this object's, run %s. If not, delete the object and run %s, which leaves the "+
			"resource alone.",
			r.Config, s.ResolveCommand("--accept"), s.ResolveCommand("--forget"))
		p.NamesForget = true
		return stop(p)
	case level != trust.Doubted:
		return nil
	}
	return stop(problem.New(managed.ReasonAccountUnconfirmed, "With its current values, %s finds none of the "+
		"resources that were created with it as they were recorded, so it may point to another account. Until it "+
		"finds one, graft creates, changes and destroys none of them. Undo the change to it or its Secrets; or, if "+
		"the values are right, run %s to accept them for all its objects. A resource that is then missing is "+
		"created again. This object then manages whatever has its ID, whoever made it. Other objects stop and ask "+
		"if what they find differs from their records.",
		r.Config, s.ResolveCommand("--accept")))
}
