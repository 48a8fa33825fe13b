//go:build e2e

// Suite: terraform

package differential

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/provider/planreport"
)

type object = map[string]any

// This runs `graft plan` on each step's manifests, and then has a running graft apply them.
func TestPlansAgainstTofu(t *testing.T) {
	w := newWorld(t)
	want, cluster := runTofu(t, w), testenv.StartCluster(t)
	for name, p := range w.providers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSuite(t, w, name)
			args := []string{"--provider", p.binary, "--sandbox-write", w.dir}
			for _, r := range s.resources {
				args = append(args, "--include", r.typ)
			}
			cluster.StartGraft(t, append(args, "--metrics-bind-address=0", "--health-probe-bind-address=0")...)
			for step := range steps {
				file := s.writeManifests(t, step)
				s.compare(t, runPlan(t, cluster, append(args, "-f", file)), step, want[step])
				if out, err := cluster.Kubectl(t, "", "apply", "-f", file); err != nil {
					t.Fatal(out)
				}
				for _, r := range s.resources {
					cluster.Get(t, string(toJSON(t, s.head(r)))).Reconcile().AwaitReady()
				}
			}
		})
	}
}

func runPlan(t *testing.T, cluster *testenv.Cluster, args []string) (report planreport.Report) {
	var stderr strings.Builder
	cmd := testenv.Graft(t, append([]string{"plan", "-o", "json", "--kubeconfig", cluster.Kubeconfig}, args...)...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if json.Unmarshal(out, &report) != nil || report.Summary.Errors > 0 || (cmd.ProcessState.ExitCode() == 2) != report.Summary.Changes() {
		t.Fatalf("graft plan: %s\n%s%s", cmd.ProcessState, out, &stderr)
	}
	return report
}

// suite is one provider's share of the cases.
type suite struct {
	*world
	name      string
	api       *kind.API
	resources []resource
}

func newSuite(t *testing.T, w *world, name string) *suite {
	s := &suite{world: w, name: name, api: session.Must(project.Load(t.Context(), project.Options{Provider: w.providers[name].binary}))(t).API}
	for _, r := range resources {
		if r.provider() == name {
			s.resources = append(s.resources, r)
		}
	}
	return s
}

func (s *suite) head(r resource) object {
	k := s.api.Lookup(r.typ, true)
	return object{"apiVersion": k.Group + "/" + k.Reconcile.Name, "kind": k.Kind, "metadata": object{"namespace": "default", "name": strings.ReplaceAll(r.typ, "_", "-")}}
}

// writeManifests puts the provider's block and every sensitive input into a Secret in the same file.
func (s *suite) writeManifests(t *testing.T, step int) string {
	secrets, config := map[string]string{"block": string(s.providers[s.name].config)}, s.api.Configs[0]
	items := []object{
		{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": s.name}, "stringData": secrets},
		{"apiVersion": config.Group + "/" + config.Version, "kind": "ClusterProviderConfig", "metadata": object{"name": "default"},
			"spec": object{"namespaces": []string{"default"}, "credentials": object{"source": "Secret", "secretRef": object{"namespace": "default", "name": s.name, "key": "block"}}}},
	}
	for _, r := range s.resources {
		k, forProvider := s.api.Lookup(r.typ, true), object{}
		value := session.Value(t, k.Schema, string(s.config(t, r, step)))
		fromJSON(t, session.Must(k.Reconcile.Observe(value, nil))(t), &forProvider)
		for _, path := range k.SensitivePaths(value) {
			field := k.Reconcile.FieldPath(path)
			secrets[r.typ+field] = session.Must(path.Apply(value))(t).AsString()
			forProvider[field] = object{"name": s.name, "key": r.typ + field}
		}
		item := s.head(r)
		item["spec"] = object{"forProvider": forProvider, "replacementPolicy": "DestroyFirst"}
		items = append(items, item)
	}
	file := filepath.Join(t.TempDir(), "manifests.json")
	if err := os.WriteFile(file, toJSON(t, object{"apiVersion": "v1", "kind": "List", "items": items}), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func (s *suite) compare(t *testing.T, report planreport.Report, step int, want map[string]outcome) {
	for i, r := range s.resources {
		k, result, expected := s.api.Lookup(r.typ, true), report.Objects[i], want[r.typ]
		attributes := map[string]cty.Path{}
		for name := range k.Schema.Block.Type().AttributeTypes() {
			attributes[k.Reconcile.FieldPath(cty.GetAttrPath(name))] = cty.GetAttrPath(name)
		}
		got := expected
		got.Action, got.Changed, got.Forcing = result.Action, nil, nil
		for _, c := range result.Changes {
			got.addChange(attributes[c.Field[:strings.IndexAny(c.Field+".", ".[")]], c.ForcesReplacement)
		}
		if diff := cmp.Diff(r.steady(k.Schema, expected), r.steady(k.Schema, got)); diff != "" || result.Held != "" {
			t.Errorf("%s, step %d (-tofu +graft plan): %s\n%s", r.typ, step, result.Held, diff)
		}
	}
}
