//go:build e2e || checkout

package modules

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o700))
	check(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func toJSON(t *testing.T, v any) string { return string(session.Must(json.Marshal(v))(t)) }

// site is a domain and two namespaces of a test's own, with the projects that its graft runs.
type site struct {
	t       *testing.T
	cluster *testenv.Cluster
	// ns is the tenant's namespace, and home graft's.
	domain, ns, home string
	dir              string
	configs          []string
}

func newSite(t *testing.T, name string) *site {
	s := &site{t: t, cluster: testenv.SharedCluster(t), domain: name + ".test", ns: name, home: name + "-graft", dir: t.TempDir()}
	for _, namespace := range []string{s.ns, s.home} {
		s.cluster.Create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
	}
	return s
}

func (s *site) addProvider(name, binary string) {
	text := fmt.Sprintf("provider: {path: %q}\ndomain: %s\nmodulesOnly: true\n", binary, s.domain)
	s.configs = append(s.configs, "--config="+writeFile(s.t, filepath.Join(s.dir, "providers", name, "graft.yaml"), text))
}

func (s *site) configOf(kind string) string {
	return "--config=" + filepath.Join(s.dir, "projects", kind, "graft.yaml")
}

// addModule runs graft init, and returns what that has said if it fails.
func (s *site) addModule(kind, source string, env ...string) error {
	check(s.t, os.MkdirAll(filepath.Join(s.dir, "projects", kind), 0o700))
	err := s.initialize(env, s.configOf(kind), "--module", source, "--kind", kind, "--domain", s.domain)
	if err == nil {
		s.configs = append(s.configs, s.configOf(kind))
	}
	return err
}

func (s *site) initialize(env []string, args ...string) error {
	cmd := testenv.Graft(s.t, append([]string{"init"}, args...)...)
	cmd.Env = append(cmd.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// start returns once graft reconciles all the projects.
func (s *site) start(flags ...string) *testenv.Process {
	args := append([]string{"run", "--kubeconfig", s.cluster.Kubeconfig, "--namespace", s.home}, s.configs...)
	graft := testenv.Start(s.t, testenv.Graft(s.t, append(args, flags...)...))
	graft.AwaitOutput(testenv.Reconciling)
	testenv.Eventually(s.t, func() error {
		if got := strings.Count(graft.Output(), testenv.Reconciling); got < len(s.configs) {
			return fmt.Errorf("%d of %d projects are reconciled", got, len(s.configs))
		}
		return nil
	})
	return graft
}

// configure gives a provider a configuration, from its block as JSON.
func (s *site) configure(provider, name, block string) {
	s.cluster.Create(s.t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s-%s, namespace: %s}, "+
		"stringData: {block: %q}}", provider, name, s.home, block))
	s.cluster.Create(s.t, fmt.Sprintf("{apiVersion: %s.m.%s/v1beta1, kind: ClusterProviderConfig, metadata: {name: %s}, spec: "+
		"{namespaces: [%s], credentials: {source: Secret, secretRef: {name: %[1]s-%[3]s, namespace: %[5]s, key: block}}}}",
		provider, s.domain, name, s.ns, s.home))
}

func (s *site) create(kind, name, spec string) *testenv.Object {
	return s.cluster.Create(s.t, fmt.Sprintf("{apiVersion: modules.m.%s/v1alpha1, kind: %s, "+
		"metadata: {name: %s, namespace: %s}, spec: %s}", s.domain, kind, name, s.ns, spec))
}

// expectEmptyExport exports all objects to a working folder, and has tofu plan there.
func (s *site) expectEmptyExport(tofu session.Tofu, flags ...string) {
	s.t.Helper()
	args := append([]string{"export", "--namespace", s.home, "--object-namespace", s.ns, "--out", tofu.Dir}, s.configs...)
	report, err := s.cluster.RunGraft(s.t, append(args, flags...)...)
	if err != nil || !strings.Contains(report, "failed 0") {
		s.t.Errorf("graft export: %v\n%s", err, report)
		return
	}
	tofu.Run("get")
	out, err := tofu.Command("plan", "-detailed-exitcode").CombinedOutput()
	// Every plan reads the data source of a check block.
	onlyChecks := strings.Count(string(out), "\n  # ") == 2*strings.Count(string(out), "to verify a check block") &&
		strings.Contains(string(out), "Plan: 0 to add, 0 to change, 0 to destroy.")
	if err != nil && !onlyChecks {
		s.t.Errorf("tofu plan on the export: %v\n%s\n%s", err, out, report)
	}
}
