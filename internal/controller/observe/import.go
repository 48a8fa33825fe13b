package observe

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

func importByName(ctx context.Context, o *Observation) (lifecycle.State, error) {
	if identity := o.Identity; identity != "" {
		if !json.Valid([]byte(identity)) {
			return lifecycle.State{}, problem.New(managed.ReasonInvalidSpec,
				"The %s annotation is not a JSON object.", managed.AnnotationIdentity)
		}
		return importResource(ctx, o, "", json.RawMessage(identity))
	}
	if name := o.GivenName(); !dialect.Identifies(name) && !o.Kind.NamedByUser() {
		// random_password would take it for the password.
		return lifecycle.State{}, problem.New(managed.ReasonResourceNotFound,
			"The external name %q is a placeholder, by which no resource can be found. "+
				"Restore the object's record, or give the type's import ID.", name)
	}
	lenient := o.Kind.NamedByUser() && !o.Kind.FoundByName()
	id, err := importID(ctx, o)
	switch noID := errors.Is(err, kind.ErrNoID); {
	case noID && lenient:
		return lifecycle.State{}, nil
	case noID:
		return lifecycle.State{}, o.Because(managed.ReasonInvalidSpec, err)
	case err != nil:
		return lifecycle.State{}, err
	}
	found, err := importResource(ctx, o, id, nil)
	if problem.Refused(err) && lenient {
		return lifecycle.State{}, nil
	}
	if !o.Kind.NamedByUser() && (problem.Refused(err) || errors.Is(err, lifecycle.ErrImportUnsupported)) {
		if namesake := findBySpec(ctx, o); namesake.ID == id && namesake.State.Exists() {
			return namesake.State, nil
		}
		if o.Kind.Upjet && o.InputsErr == nil {
			// Upjet imports nothing, and so tells by a read whether the resource exists.
			found, err = o.ReadState(ctx, presumedState(o, id))
		}
	}
	if o.Resource.Unset(found) {
		return lifecycle.State{}, nil
	}
	return found, err
}

// findBySpec looks as a create does, so that whatever stops a create can be adopted, also without an import.
// A failure leaves the import's to be reported.
func findBySpec(ctx context.Context, o *Observation) lifecycle.Namesake {
	if o.StateOnly || o.Invalid != nil || !o.Configures() {
		return lifecycle.Namesake{}
	}
	found, _ := ask(ctx, o, "", func(ctx context.Context) (lifecycle.Namesake, error) {
		create, err := o.Resource.Plan(ctx, lifecycle.State{}, o.Inputs.Initial)
		if err != nil {
			return lifecycle.Namesake{}, err
		}
		if o.Resource.NameOf(create.Planned).Guessed() {
			ctx = plugin.Alone(ctx)
		}
		return o.Resource.FindNamesake(ctx, o.schema, create)
	})
	return found
}

func importResource(ctx context.Context, o *Observation, id string, identity json.RawMessage) (lifecycle.State, error) {
	return ask(ctx, o, "importing the resource", func(ctx context.Context) (lifecycle.State, error) {
		if identity != nil {
			return o.Resource.ImportByIdentity(ctx, identity, o.Inputs.Initial)
		}
		return o.Resource.ImportAt(ctx, id, o.Inputs.Initial)
	})
}

// completeImport fills in what an import cannot see, so that it does not look like a change.
func completeImport(ctx context.Context, o *Observation, imported lifecycle.State) (lifecycle.State, error) {
	return ask(ctx, o, "adopting the resource", func(ctx context.Context) (lifecycle.State, error) {
		return o.Resource.Adopt(ctx, imported, o.Inputs.Initial)
	})
}

// importID renders the kind's template, with the data sources that it names.
func importID(ctx context.Context, o *Observation) (string, error) {
	values := kind.IDValues{
		ExternalName: o.GivenName(), Config: o.Inputs.Initial, ProviderConfig: o.Config.Plugin.Value,
		Data: map[string]cty.Value{},
	}
	for _, data := range o.Kind.IDData() {
		source := lifecycle.Resource{Provider: o.Resource.Provider, Type: data.Type, Schema: data.Schema, Mode: tfschema.Data}
		read, err := ask(ctx, o, "reading "+data.Type+" for the ID", func(ctx context.Context) (lifecycle.State, error) {
			return source.ReadData(ctx, data.Schema.Block.Empty())
		})
		if err != nil {
			return "", err
		}
		values.Data[data.Type] = read.Value
	}
	return o.Kind.ImportID(values)
}
