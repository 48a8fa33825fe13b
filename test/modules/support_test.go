//go:build e2e || checkout

package modules

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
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

// newTofu takes provider binaries by the names that they have in the namespace hashicorp.
func newTofu(t *testing.T, binaries map[string]string) session.Tofu {
	tofu, overrides := session.NewTofu(t, nil), ""
	for name, binary := range binaries {
		check(t, os.Symlink(binary, filepath.Join(tofu.Dir, "terraform-provider-"+name)))
		overrides += fmt.Sprintf("%q = %q\n", path.Join("hashicorp", name), tofu.Dir)
	}
	tofu.Write("tofurc", []byte("provider_installation {\ndev_overrides {\n"+overrides+"}\n}\n"))
	check(t, os.Remove(filepath.Join(tofu.Dir, "providers.tf.json")))
	return tofu
}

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

// expectEmptyExport has tofu plan on the export of all objects.
func (s *site) expectEmptyExport(binaries map[string]string, flags ...string) {
	s.t.Helper()
	tofu := newTofu(s.t, binaries)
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

// stateAddresses returns those of the managed instances in a working folder's state.
func stateAddresses(t *testing.T, tofu session.Tofu) (addresses []string) {
	for _, r := range readState(t, tofu).Resources {
		for _, instance := range r.Instances {
			address := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			if r.Mode == "managed" {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

type state struct {
	Outputs   map[string]struct{ Value json.RawMessage }
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Key json.RawMessage `json:"index_key"`
		}
	}
}

func readState(t *testing.T, tofu session.Tofu) (s state) {
	if data, _ := os.ReadFile(filepath.Join(tofu.Dir, "terraform.tfstate")); len(data) > 0 { // a first run may leave none
		check(t, json.Unmarshal(data, &s))
	}
	return s
}
