//go:build e2e

// Suite: namesakes

package runtime

import (
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// Each object has the annotations that Upjet leaves, and has lost its status.
func TestVaultTypesAreTakenOverFromUpjet(t *testing.T) {
	check := func(t *testing.T, r lifecycle.Resource, values string, create creator) {
		read := func(s lifecycle.State) lifecycle.State { return session.Must(r.Read(t.Context(), s))(t) }
		made := read(session.Converge(t, r, lifecycle.State{}, values))
		id := dialect.ID(made.Value)
		o := create(fmt.Sprintf(`old, annotations: {%s: %q, crossplane.io/external-create-succeeded: "2025-03-01T10:00:00Z"}`,
			externalNameKey, id))
		expect.Equal(t, "what stops it", firstOutcome(o), "")
		expect.Equal(t, "the external name", externalName(o), id)
		expect.Equal(t, "when graft has begun a create", o.GetAnnotations()["crossplane.io/external-create-pending"], "")
		if now := read(made); !made.Like(now) {
			t.Errorf("the resource has changed from %#v to %#v", made.Value, now.Value)
		}
	}
	loadSweep(t, "takeover").each(t, "vault", service.StartVault(t).ProviderConfig, check)
}
