package lifecycle

import (
	"bytes"
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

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

// Examine reads a recorded state. A resource that is found with other values may be a namesake in another account,
// so only one that is as recorded confirms. It changes nothing remote.
func (r Resource) Examine(ctx context.Context, recorded State) (Evidence, error) {
	found, err := r.Read(ctx, recorded)
	if err != nil || !found.Exists() || !r.asRecorded(recorded, found) {
		return Contradicts, err
	}
	p := prober{Resource: r, state: found}
	if id := text(element(found.Value, cty.StringVal("id"))); id != "" {
		bogus, _ := nonexistent(cty.StringVal(id))
		if role, err := p.try(ctx, "id", bogus); err != nil || role == locating {
			return Confirms, err
		}
	}
	if reports, err := p.reportsInput(ctx); err != nil || !reports {
		return Silent, err
	}
	return Confirms, nil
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
