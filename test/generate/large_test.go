//go:build e2e

// Suite: crds

package generate

import (
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestLargeProvidersOnAPIServer(t *testing.T) {
	testProviders(t, testenv.StartCluster(t),
		"helm", "vault", "kubernetes", "keycloak", "grafana", "azuread", "aws", "google", "azurerm")
}

// A dry run stops short of etcd, so the largest CRDs are really stored, with a field manager and a status.
func TestLargestCRDsFitEtcd(t *testing.T) {
	const twoVersions = "[{name: v1beta1, singletonLists: list}, {name: v1beta2}]"
	for name, versions := range map[string]string{"one version": "[]", "two versions": twoVersions} {
		t.Run(name, func(t *testing.T) {
			cluster := testenv.StartCluster(t)
			for provider, include := range map[string]string{
				"aws":        "[aws_wafv2_web_acl, aws_wafv2_web_acl_rule, aws_wafv2_rule_group, aws_quicksight_dashboard, aws_quicksight_analysis, aws_quicksight_template, aws_lexv2models_intent]",
				"kubernetes": "[kubernetes_stateful_set_v1, kubernetes_cron_job_v1]",
			} {
				config := writeConfig(t, fmt.Sprintf("provider: {path: %q}\ninclude: %s\nversions: %s", tool.Provider(t, provider), include, versions))
				kubectl(t, cluster, "apply", "--server-side", "-f", generate(t, "2", "--config", config))
			}
			kubectl(t, cluster, "wait", "crd", "--all", "--for=condition=Established", "--timeout=5m")
		})
	}
}
