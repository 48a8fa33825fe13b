package record

import (
	"encoding/json"
	"slices"

	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// ShownName returns the external name, or a mask if that is a secret: some types are imported by their password.
// A name of graft's own never is one.
func (r *Record) ShownName() string {
	if !r.UserNamed || r.ExternalName == "" || r.State == nil {
		return r.ExternalName
	}
	state, secret, err := r.Value()
	if r.Shape.Type == "" {
		// Without a shape all counts as secret, but these are known not to be marked.
		secret = slices.DeleteFunc(secret, func(name string) bool {
			return (name == "id" || name == "name") && !slices.Contains(r.Hidden, name)
		})
	}
	if err != nil || redact.NewScreen(nil, secret).Exposes(state, r.ExternalName) {
		return redact.Mask
	}
	return r.ExternalName
}

// StateID returns the ID in the state, or "" if it has none or that may be a secret.
func (r *Record) StateID() string {
	var state struct {
		ID string `json:"id"`
	}
	secret := r.Migrating() || slices.Contains(r.Hidden, "id") || slices.Contains(r.Shape.Sensitive, "id")
	if r.State == nil || secret || json.Unmarshal(r.State.Attributes, &state) != nil {
		return ""
	}
	return state.ID
}
