package observe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Unknown is how a change shows a value that the provider decides during the apply.
const Unknown = "(known after apply)"

// These bound what status and events show of a plan.
const (
	maxChanges = 50
	maxValue   = 200
)

// Changes gives all of a plan's changes in the object's field names, as JSON, with secrets masked.
func Changes(o *Observation, plan *lifecycle.Plan) []managed.Change {
	o.Screen.HideEchoes(plan.Planned, publicText(o))
	changes := make([]managed.Change, len(plan.Changes))
	for i, c := range plan.Changes {
		// The SDK stores an attribute that was never set as "": masked, it would pass for a secret being removed.
		neverSet := c.After.IsNull() && c.Before.RawEquals(cty.StringVal(""))
		secret := !neverSet && (c.Sensitive || o.Screen.Touches(c.Path))
		if plan.Action == lifecycle.Create {
			// A create is compared with an object whose blocks are empty, not absent.
			c.Before = cty.NilVal
		}
		changes[i] = managed.Change{
			Field: o.FieldPath(showable(o, c.Path)),
			From:  render(o, c.Path, c.Before, secret), To: render(o, c.Path, c.After, secret),
			ForcesReplacement: c.ForcesReplace,
		}
	}
	return changes
}

// showable ends a path before the key of a hidden map, as that may have been made from a secret too.
func showable(o *Observation, path cty.Path) cty.Path {
	for i, step := range path {
		if step, ok := step.(cty.IndexStep); ok && step.Key.Type() == cty.String && o.Screen.Covers(path[:i]) {
			return path[:i]
		}
	}
	return path
}

func render(o *Observation, path cty.Path, v cty.Value, secret bool) string {
	switch {
	case v == cty.NilVal || v.IsNull():
		return "null"
	case !v.IsKnown():
		return Unknown
	case secret:
		return redact.Mask
	}
	tree := o.Kind.Reconcile.Tree()
	if o.Object.IsInstance() {
		// A module has Terraform's names.
		tree = &fieldtree.Type{}
	}
	text, err := tree.Spell(o.Kind.Reconcile.Embedded, path, v, Unknown)
	if err != nil {
		return "(not shown)"
	}
	return string(text)
}

// withoutFollowers is Changes less the computed values that merely follow, unless they are all that changes.
func withoutFollowers(o *Observation, plan *lifecycle.Plan) []managed.Change {
	var chosen []managed.Change
	all := Changes(o, plan)
	for i, c := range plan.Changes {
		if !plan.Follows(c) {
			chosen = append(chosen, all[i])
		}
	}
	if len(chosen) == 0 {
		return all
	}
	return chosen
}

// brief cuts changes down for a status or an event.
func brief(changes []managed.Change) []managed.Change {
	changes = changes[:min(len(changes), maxChanges)]
	for i, c := range changes {
		changes[i].From, changes[i].To = problem.Shorten(c.From, maxValue), problem.Shorten(c.To, maxValue)
	}
	return changes
}

// Describe lists changes with their values.
func Describe(changes []managed.Change) string {
	parts := make([]string, len(changes))
	for i, c := range changes {
		parts[i] = fmt.Sprintf("%s: %s → %s", c.Field, c.From, c.To)
	}
	return strings.Join(parts, ", ")
}

// Fields names the changed fields.
func Fields(changes []managed.Change) string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = "spec.forProvider." + c.Field
	}
	return strings.Join(names, ", ")
}

// Forcing returns the changes that force a replacement.
func Forcing(changes []managed.Change) []managed.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c managed.Change) bool { return !c.ForcesReplacement })
}
