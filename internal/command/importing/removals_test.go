package importing

import (
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

func TestRemovalsSuitTheReleaseThatWroteTheState(t *testing.T) {
	for _, c := range []struct{ registry, version, want string }{
		{"registry.terraform.io", "1.7.0", "removed {"},
		{"registry.terraform.io", "1.5.7", "terraform state rm 'null_resource.a'"},
		{"registry.opentofu.org", "1.10.0-rc1", "removed {"},
		{"registry.opentofu.org", "1.9.4", "tofu state rm 'null_resource.a'"},
		{"example.com", "", "tofu state rm"},
	} {
		instance := &statefile.Instance{
			Address:  statefile.Address{Type: "null_resource", Step: statefile.Step{Name: "a"}},
			Provider: statefile.ProviderConfig{Source: c.registry + "/hashicorp/null"},
		}
		got := removals([]*item{{instance: instance}}, &statefile.State{Version: c.version, Instances: []*statefile.Instance{instance}})
		if !strings.Contains(got, c.want) || strings.Contains(got, "removed {") == strings.Contains(got, "state rm") {
			t.Errorf("%s %s:\n%s", c.registry, c.version, got)
		}
	}
}
