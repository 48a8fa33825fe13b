package lifecycle

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// Evidence is what a read says of whether the provider reaches the service in which a state was recorded.
type Evidence uint8

// The answers of Examine.
const (
	// Silent is the evidence of a type whose reads only repeat the state.
	Silent Evidence = iota
	Confirms
	Contradicts
)

// StateOnly says whether the provider has no service behind it. Its resources are their states, and one that a read
// misses has expired by design, as a time_rotating does.
func (r Resource) StateOnly() bool { return dialect.Of(r.Type).StateOnly }

// Examine reads a recorded state. A resource that is found with other values may be a namesake in another account.
// It confirms only if it still has what the service made up for it, or if sameService says that the provider is known
// to talk to the service that the state is from. It changes nothing remote.
func (r Resource) Examine(ctx context.Context, recorded State, sameService bool) (Evidence, error) {
	found, err := r.Read(ctx, recorded)
	switch {
	case err != nil || !found.Exists():
		return Contradicts, err
	case sameService:
		return Confirms, nil
	}
	p := prober{Resource: r, state: found}
	if !r.asRecorded(recorded, found) {
		if drifted, err := p.hasDrifted(ctx, recorded); err != nil || !drifted {
			return Contradicts, err
		}
		return Confirms, nil
	}
	if locates, err := p.idLocates(ctx); err != nil || locates {
		return Confirms, err
	}
	if reports, err := p.reportsInput(ctx); err != nil || !reports {
		return Silent, err
	}
	return Confirms, nil
}

func (p prober) idLocates(ctx context.Context) (bool, error) {
	id := text(element(p.state.Value, cty.StringVal("id")))
	if id == "" {
		return false, nil
	}
	role, err := p.try(ctx, "id", cty.StringVal(id+probeSuffix))
	return role == locating, err
}

// hasDrifted says whether a resource that is not as recorded is the recorded one all the same: a read reports a value
// that the service assigned to it, such as a random ID or an ARN, and none that contradicts that.
func (p prober) hasDrifted(ctx context.Context, recorded State) (bool, error) {
	if p.differInIdentity(recorded, p.state) {
		return false, nil
	}
	var kept []string
	changed := false
	for _, a := range p.Schema.Block.Attributes {
		was := text(recorded.Value.GetAttr(a.Name))
		switch same := was == text(p.state.Value.GetAttr(a.Name)); {
		case !p.generated(a.Name) || !assigned(p.withoutInputs(was, recorded.Value)):
		case same:
			kept = append(kept, a.Name)
		case slices.Contains(dialect.IDAttributes, a.Name):
			return false, nil
		default:
			changed = true
		}
	}
	for _, name := range kept {
		// Others, such as a digest of the content, may change with it. An ID speaks for itself.
		if changed && !slices.Contains(dialect.IDAttributes, name) {
			continue
		}
		if name == "id" {
			if locates, err := p.idLocates(ctx); err != nil || locates {
				return err == nil, err
			}
		} else if role, err := p.try(ctx, name, cty.NullVal(cty.String)); err != nil || role == reported {
			return err == nil, err
		}
	}
	return false, nil
}

// withoutInputs takes out of a text all that the state's configuration may have put into it.
func (r Resource) withoutInputs(value string, state cty.Value) string {
	value = strings.ToLower(value)
	for path, leaf := range cty.DeepValues(state) {
		if input := text(leaf); len(input) >= minAssigned && !r.generated(ctypath.Attribute(path)) {
			value = strings.ReplaceAll(value, strings.ToLower(input), " ")
		}
	}
	return value
}

// minAssigned is the length from which a word that has a digit is taken for one that a service has made up.
const minAssigned = 8

// assigned says whether a text has a part that looks random, as an account's number or a UUID does.
func assigned(value string) bool {
	words := strings.FieldsFunc(value, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= 2*minAssigned || len(word) >= minAssigned && strings.ContainsFunc(word, unicode.IsDigit)
	})
}

// FindsOther says whether a read of a recorded state finds a resource that is not as recorded.
func (r Resource) FindsOther(ctx context.Context, recorded State) (bool, error) {
	found, err := r.Read(ctx, recorded)
	return err == nil && found.Exists() && !r.asRecorded(recorded, found), err
}

// asRecorded allows for what an apply leaves empty and the first read fills in.
func (r Resource) asRecorded(recorded, found State) bool {
	if len(recorded.Identity) > 0 && len(found.Identity) > 0 && !bytes.Equal(recorded.Identity, found.Identity) {
		return false
	}
	return !slices.ContainsFunc(r.differing(recorded.Value, found.Value, nil), func(name string) bool {
		return !blank(recorded.Value.GetAttr(name))
	})
}

// WithRequired completes a configuration that is never applied, with the state's value for each required attribute
// that it leaves out.
func (r Resource) WithRequired(config, state cty.Value) cty.Value {
	return rewrite(r.Schema.Block, config, func(f field, v cty.Value) cty.Value {
		if f.required() && v.IsNull() {
			return f.asInput(state.GetAttr(f.name))
		}
		return v
	})
}
