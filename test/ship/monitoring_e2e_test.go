//go:build e2e && linux

// Suite: deploy

package ship

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// prometheus is a real one with the chart's alerts, which scrapes a graft under the job of the chart's PodMonitor.
type prometheus struct {
	t       *testing.T
	address string
}

func startPrometheus(t *testing.T, target string) prometheus {
	dir, p := t.TempDir(), prometheus{t, testenv.FreeAddress(t)}
	rule := succeed(t, dir, helm(t, "template", "graft", chartDir(), "--namespace=graft-system", "--show-only=templates/monitoring.yaml",
		"--set=providers.a.config.provider.path=/a,monitoring.alerts=true"))
	_, groups, _ := strings.Cut(rule, "\nspec:\n")
	write(t, filepath.Join(dir, "rules.yaml"), groups)
	write(t, filepath.Join(dir, "prometheus.yml"), fmt.Sprintf(`{global: {scrape_interval: 1s, evaluation_interval: 1s}, rule_files: [rules.yaml],
		scrape_configs: [{job_name: graft-system/graft, static_configs: [{targets: [%q]}]}]}`, target))
	cmd := exec.Command(tool.Path(t, "prometheus"), "--web.listen-address="+p.address)
	cmd.Dir = dir
	testenv.Start(t, cmd).AwaitOutput("Server is ready")
	return p
}

// await waits for a query to have a result.
func (p prometheus) await(query string) {
	p.t.Helper()
	testenv.Eventually(p.t, func() error {
		answer, err := testenv.Fetch(http.DefaultClient, "http://"+p.address+"/api/v1/query?query="+url.QueryEscape(query), "")
		if err == nil && !strings.Contains(answer, `"value"`) {
			err = fmt.Errorf("%s gives %s", query, answer)
		}
		return err
	})
}

func TestAlertsAndDashboardWorkInPrometheus(t *testing.T) {
	cluster, metrics := testenv.StartCluster(t), testenv.FreeAddress(t)
	broken := filepath.Join(t.TempDir(), "graft.yaml")
	write(t, broken, "provider: {path: absent}")
	process := cluster.StartGraft(t, "--config", filepath.Join(newProject(t), "graft.yaml"), "--config", broken, "--poll=1s",
		"--metrics-bind-address="+metrics, "--webhook-url=https://"+testenv.FreeAddress(t))
	p := startPrometheus(t, metrics)
	pet := cluster.Create(t, petManifest).AwaitReady()
	pet.Patch(`{"spec": {"forProvider": {"prefix": "new"}}}`)
	// A copy of an object has no record.
	cluster.Create(t, strings.Replace(petManifest, "name: pet,",
		fmt.Sprintf("name: copy, annotations: %s,", pet.Field("metadata.annotations")), 1))
	// Admission cannot know this value, so the provider refuses it in a reconcile.
	cluster.Create(t, `{apiVersion: secret.random.m.graft.dev/v1alpha1, kind: Password, metadata: {name: bad, namespace: default},
		spec: {forProvider: {length: 1}, valuesFrom: [{field: minUpper, expression: "length(random_pet.pet.id)"}]}}`)
	p.await(`ALERTS{alertname="GraftObjectsNotSynced", reason="ReplacementRequired"}`)
	p.await(`ALERTS{alertname="GraftProviderNotStarting"}`)
	p.await(`ALERTS{alertname="GraftResourceInDoubt", reason="RecordMissing"}`)

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(read(t, chartDir(), "files", "dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		p.await(strings.NewReplacer("$job", "graft-system/graft", "$__rate_interval", "1m").Replace(panel.Targets[0].Expr))
	}
	// The other alerts need faults that take long to stage, so this only checks that graft has their series.
	for _, name := range regexp.MustCompile(`\b(graft|crossplane)_\w+`).FindAllString(read(t, chartDir(), "files", "alerts.yaml"), -1) {
		p.await(name)
	}
	process.Stop()
	p.await(`ALERTS{alertname="GraftDown"}`)
}
