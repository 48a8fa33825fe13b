//go:build e2e

// Suite: aws

package lifecycle_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// The provider plans no change if these fields are left out, but a create fails or makes something else.
func TestLeastCreatesTheSameAgain(t *testing.T) {
	s := session.Start(t, tool.Provider(t, "aws"), service.StartMoto(t).ProviderConfig)
	for typ, written := range map[string]string{
		"aws_dynamodb_table": `{"name": "orders", "billing_mode": "PAY_PER_REQUEST", "hash_key": "id",
			"attribute": [{"name": "id", "type": "S"}]}`,
		"aws_vpc":        `{"cidr_block": "10.0.0.0/16", "enable_dns_hostnames": true}`,
		"aws_ebs_volume": `{"availability_zone": "us-east-1a", "size": 8, "encrypted": true}`,
	} {
		t.Run(typ, func(t *testing.T) {
			t.Parallel()
			r := s.Resource(t, typ)
			state := session.Must(r.Read(t.Context(), session.Converge(t, r, lifecycle.State{}, written)))(t)
			trial := session.Must(r.MinimalConfig(t.Context(), state, nil))(t)
			if !trial.Fits() {
				t.Fatalf("it differs in %v: %v", trial.Differing, trial.Refused)
			}
			created := session.Must(r.Plan(t.Context(), lifecycle.State{}, trial.Config))(t).Planned
			want := session.Value(t, r.Schema, written).AsValueMap()
			for _, name := range slices.Sorted(maps.Keys(want)) {
				given := !want[name].RawEquals(r.Schema.Block.Empty().GetAttr(name))
				if got := created.GetAttr(name); given && !got.RawEquals(want[name]) {
					t.Errorf("a create plans %s as %#v, want %#v", name, got, want[name])
				}
			}
		})
	}
}
