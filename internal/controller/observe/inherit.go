package observe

import (
	"cmp"
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Inherits says whether graft has never known a resource of the instance's, whose source shows one or for which
// Upjet has created one.
func (o *Observation) Inherits() bool {
	return ctypath.StringAt(o.Shown, "id") != "" || o.createdByUpjet()
}

// createdByUpjet says whether the annotations name a resource that was created before graft knew the object.
func (o *Observation) createdByUpjet() bool {
	unknown := !o.Recorded() && !o.Released() && o.Token == ""
	named := o.ExternalName != "" && o.Identity == ""
	return unknown && named && o.History.CreateSucceeded
}

// mayGeneratePasswords is false for the reconcile of a takeover, which would count a new password as applied.
func (o *Observation) mayGeneratePasswords() bool {
	return o.Manages() && o.Configures() && !o.Deleted && (o.Recorded() || !o.Inherits())
}

// inherit takes a resource over from another controller, by the status or the external name that it left.
func inherit(ctx context.Context, o *Observation) (found lifecycle.State, err error) {
	ids, err := inheritedIDs(ctx, o)
	if err == nil {
		found, err = findInherited(ctx, o, ids)
	}
	if err != nil || !found.Exists() {
		return found, err
	}
	if found.Value, err = withPublishedSecrets(ctx, o, found.Value); err != nil {
		return found, err
	}
	shown := o.Shown
	if shown.IsNull() {
		// As for Upjet, what the provider cannot read back is as the spec says.
		shown = presumedState(o, ctypath.StringAt(found.Value, "id")).Value
	}
	return ask(ctx, o, "", func(ctx context.Context) (lifecycle.State, error) {
		return o.Resource.FillFromStatus(ctx, found, shown, o.Inputs.Initial, o.Kind.IsSensitive)
	})
}

// inheritedIDs returns what the resource's ID may be, the likeliest first.
func inheritedIDs(ctx context.Context, o *Observation) ([]string, error) {
	if id := ctypath.StringAt(o.Shown, "id"); id != "" {
		return []string{id}, nil
	}
	id, err := importID(ctx, o)
	if name := o.GivenName(); name != id && o.Kind.NameIsID() {
		return []string{id, name}, err
	}
	return []string{id}, err
}

// findInherited imports the resource. Many types import by another ID than their own, or not at all, so where that
// fails it reads the resource as Upjet does: from its ID and the values that the object has.
func findInherited(ctx context.Context, o *Observation, ids []string) (found lifecycle.State, err error) {
	for _, id := range ids {
		if !dialect.Identifies(id) {
			continue
		}
		found, err = importResource(ctx, o, id, nil)
		if found.Exists() || err != nil && !problem.Refused(err) && !errors.Is(err, lifecycle.ErrImportUnsupported) {
			return found, err
		}
	}
	if o.Shown.IsNull() && !dialect.Identifies(ids[0]) {
		// Such a type's whole resource is its state, and the spec alone would pass for it.
		return lifecycle.State{}, nil
	}
	var firstErr error
	for _, id := range ids {
		if found, err = o.ReadState(ctx, presumedState(o, id)); err == nil && found.Exists() {
			return found, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return lifecycle.State{}, firstErr
}

// presumedState is the status with what it lacks from the spec. Upjet shows no attribute that the external name fills.
func presumedState(o *Observation, id string) lifecycle.State {
	attributes := cty.UnknownAsNull(o.Inputs.Initial).AsValueMap()
	for _, a := range o.Kind.Schema.Block.Attributes {
		// FillFromStatus decides which of the secrets count as applied.
		if o.Kind.IsSensitive(cty.GetAttrPath(a.Name)) {
			attributes[a.Name] = cty.NullVal(attributes[a.Name].Type())
		}
	}
	if !o.Shown.IsNull() {
		for name, v := range o.Shown.AsValueMap() {
			if !v.IsNull() {
				attributes[name] = v
			}
		}
	}
	if a := o.Kind.Schema.Block.Attribute("id"); a != nil && a.Type == cty.String {
		attributes["id"] = cty.StringVal(id)
	}
	return lifecycle.State{Value: cty.ObjectVal(attributes)}
}

// withPublishedSecrets restores the values that a provider returns only once or never, from the connection Secret.
func withPublishedSecrets(ctx context.Context, o *Observation, v cty.Value) (cty.Value, error) {
	details, err := o.Source.ConnectionDetails(ctx)
	if details == nil {
		return v, err
	}
	attributes := v.AsValueMap()
	for _, a := range o.Kind.Schema.Block.Attributes {
		data, published := details["attribute."+a.Name]
		if published && !a.WriteOnly && a.Type == cty.String && ctypath.StringAt(v, a.Name) == "" {
			attributes[a.Name] = cty.StringVal(string(data))
		}
	}
	return cty.ObjectVal(attributes), nil
}

// CreatesUnderName says whether a resource is to be created if the instance's name finds none. Upjet does that with any
// external name, and then writes the new resource's ID over it.
func (o *Observation) CreatesUnderName() bool {
	upjetWasCreating := o.History.CreateBegun && !o.Recorded()
	return o.Kind.NamedByUser() || o.Kind.Upjet && o.Identity == "" && !upjetWasCreating
}
