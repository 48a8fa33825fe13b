package decide

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// plainID matches an ID that any shell takes as it is. One in which a secret is masked does not match.
var plainID = regexp.MustCompile(`^\w[\w./:@-]*$`)

// CheckNamesake stops a create whose name is taken. A replacement that it stops leaves a change held back.
func (s *Situation) CheckNamesake(create *observe.Plan) error {
	id := cmp.Or(plainID.FindString(create.Taken), "ID")
	end, advice := stop, "If it is meant to be this object's, run "+s.ResolveCommand("--adopt --external-name "+id)
	if s.Reading == observe.Found {
		end, advice = hold, "Give the replacement another name, or remove that resource"
	}
	switch {
	case create.Owner != (record.Ref{}):
		return end(claimedBy(s, create.Owner))
	case create.Taken != "":
		return end(problem.New(managed.ReasonResourceExists,
			"A resource with the ID %q already exists, and a create would fail or overwrite it. %s.", create.Taken, advice))
	case create.Contested:
		return end(problem.New(managed.ReasonAwaitingResource,
			"Another object is creating a resource of this name. graft looks again once that has ended.").Within(time.Second))
	}
	return nil
}

// CheckPreexisting stops an instance whose create has taken over a resource that graft could not look for.
func (s *Situation) CheckPreexisting() error {
	if !s.Record.Preexisting || s.Record.Fitted {
		return nil
	}
	return stop(problem.New(managed.ReasonResourceMismatch, "The provider reported a create, but the resource is older "+
		"than that, so it may be somebody else's, and the create may have changed it. graft neither changes it again nor "+
		"destroys it. Delete this object; or run %s if the resource is this object's.", s.ResolveCommand("--accept")))
}

// withFirstRefusal adds to the failure of a create why the first try failed, unless it says so itself.
func withFirstRefusal(s *Situation, err error) error {
	first := s.Record.FirstRefusal.Text
	if first == "" || strings.Contains(plugin.Gist(s.Explain(err)), plugin.Gist(first)) {
		return err
	}
	addition := "\nThe first try failed with: " + problem.Shorten(first, problem.MaxMessage/2)
	p := problem.In(err)
	if p == nil {
		p = problem.New(xpv2.ReasonReconcileError, "%s", s.Explain(err))
	}
	return problem.New(p.Reason, "%s%s", problem.Shorten(p.Message, problem.MaxMessage-len(addition)), addition)
}
