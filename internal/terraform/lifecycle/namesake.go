package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Namesake is what a look for a resource with a new one's name has shown.
type Namesake struct {
	// ID is the import ID of the resource that has the name, or "" if none was found.
	ID string
	// State is that resource, with planned values where a read reports none. It is absent if a data source found it.
	State State
	// Doubt says that none was found, but that there may be one all the same.
	Doubt bool
}

// FindNamesake looks for the resource that a create would run into, and that many services would overwrite and report
// success. It finds none for a create that is meant to take over. It changes nothing remote.
//
// A provider's refusal to look is no error, as credentials that may only write are still good for a create.
func (r Resource) FindNamesake(ctx context.Context, schema *tfschema.Provider, create *Plan) (Namesake, error) {
	s := finder{Resource: r, schema: schema, name: r.NameOf(create.Planned), planned: create.Planned}
	if s.name.Text == "" || dialect.TakesOver(r.Type, r.Schema.Block, create.Planned) {
		return Namesake{}, nil
	}
	ctx = plugin.Expecting(ctx, unlessLoginExpired)
	found, err := s.find(ctx)
	if refused(err) && !errors.Is(err, errUnreadable) && !s.passing(err) {
		return Namesake{Doubt: true}, nil
	}
	if err != nil || !found.State.Exists() {
		return found, err
	}
	if s.unset(found.State) {
		return Namesake{}, nil
	}
	if !s.name.Guessed() {
		return found, nil
	}
	// A guessed ID may have led to another parent's resource.
	fit, err := r.Fit(ctx, found.State, create.config)
	if fit.Elsewhere {
		return Namesake{Doubt: true}, nil
	} else if refused(err) || plugin.CrashedIn(err) {
		err = nil
	}
	return found, err
}

// The protocol has no codes for errors, so their words must do.
var (
	loginExpired = regexp.MustCompile(`(?i)expired|(invalid|bad) token|\b401\b|unauthenticated|permission denied`)
	outage       = regexp.MustCompile(`(?i)throttl|too many requests|rate exceeded|code:? (429|50[234])\b|` +
		`connection (refused|reset)|i/o timeout|deadline exceeded`)
)

// unlessLoginExpired is for plugin.Expecting. An apply would be repeated with a new login, so a look must be too.
func unlessLoginExpired(refusal error) bool { return !loginExpired.MatchString(refusal.Error()) }

// errUnreadable marks a refusal that the provider does not give for a name that is free.
var errUnreadable = errors.New("there seems to be one, which the provider fails to read")

// finder makes one look for a namesake.
type finder struct {
	Resource
	schema  *tfschema.Provider
	name    Name
	planned cty.Value
}

// Unset says whether a state that a read has returned is known to be that of a resource which is deleted, or was never
// made.
func (r Resource) Unset(s State) bool {
	gone := dialect.Of(r.Type).Spellings[r.Type].Gone
	return gone != nil && s.Exists() && gone(s.Value)
}

func (s finder) unset(found State) bool {
	empty := s.name.document != "" && strings.Trim(ctypath.StringAt(found.Value, s.name.document), "{} \n") == ""
	return empty || s.Unset(found)
}

// passing says whether a refusal tells of the service, and so says nothing of what a later look would find.
func (s finder) passing(refusal error) bool {
	return outage.MatchString(strings.ReplaceAll(refusal.Error(), s.namePart(s.planned, s.name.last()), ""))
}

// A probe looks for the resource that some values name. It returns the ID that it has used.
type probe func(ctx context.Context, v cty.Value) (id string, found State, err error)

// check calls a probe, and unless that plainly misses, calls it again with a name that nothing has. Some reads find
// whatever they are asked for, and some fail or crash for all that they do not find.
func (s finder) check(ctx context.Context, look probe) (Namesake, error) {
	id, found, err := look(ctx, s.planned)
	if err != nil && !refused(err) || err == nil && !found.Exists() {
		return Namesake{}, err
	}
	bogus := cty.StringVal(s.namePart(s.planned, s.name.last()) + probeSuffix)
	_, control, controlErr := look(ctx, with(s.planned, map[string]cty.Value{s.name.last(): bogus}))
	switch {
	case err == nil && plugin.CrashedIn(controlErr):
	case controlErr != nil && !refused(controlErr):
		return Namesake{}, controlErr
	case err != nil && controlErr == nil && !control.Exists() && s.name.own:
		return Namesake{}, errors.Join(errUnreadable, err)
	case err != nil:
		return Namesake{}, err
	case control.Exists() && !s.holdsMore(found, control):
		return Namesake{Doubt: true}, nil
	}
	return Namesake{ID: id, State: found}, nil
}

// holdsMore says whether a read has reported any input that the read of a made-up name has not.
func (s finder) holdsMore(found, control State) bool {
	return slices.ContainsFunc(s.differing(found.Value, control.Value, nil), func(name string) bool {
		return !s.generated(name) && !strings.Contains(text(control.Value.GetAttr(name)), probeSuffix)
	})
}

// maxSkew is how far a service's clock may be behind graft's.
const maxSkew = time.Minute

// Predates says whether the answer to a create shows that the resource was there before the create began.
func (r Resource) Predates(made State, began time.Time) bool {
	return slices.ContainsFunc(r.Schema.Block.Attributes, func(a *tfschema.Attribute) bool {
		if !r.generated(a.Name) || !dialect.CreationTimes.MatchString(a.Name) {
			return false
		}
		at, err := time.Parse(time.RFC3339, ctypath.StringAt(made.Value, a.Name))
		// Providers write a time that they lack as that of an epoch.
		return err == nil && at.Unix() > 0 && began.Sub(at) > maxSkew
	})
}

// idOf returns the ID under which a resource that was found is likeliest to be imported.
func (s finder) idOf(found State) string { return cmp.Or(dialect.ID(found.Value), s.name.Text) }
