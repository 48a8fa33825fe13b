package generate

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/registry"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

var modulesFolder = flag.String("modules", "testdata/modules",
	"a folder of modules, in which NAMESPACE--terraform-SYSTEM-NAME stands for NAMESPACE/NAME/SYSTEM")

// moduleProject is a folder in which graft runs with a loopback registry in place of the public one.
type moduleProject struct {
	t   *testing.T
	dir string
	env []string
}

func (p moduleProject) try(args ...string) (string, error) {
	cmd := testenv.Graft(p.t, args...)
	cmd.Dir, cmd.Env = p.dir, append(cmd.Env, p.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p moduleProject) graft(args ...string) string {
	p.t.Helper()
	out, err := p.try(args...)
	if err != nil {
		p.t.Fatalf("graft %q: %v\n%s", args, err, out)
	}
	return out
}

func (p moduleProject) read(name string) string {
	return string(session.Must(os.ReadFile(filepath.Join(p.dir, name)))(p.t))
}

func filesUnder(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

var (
	registryCall = regexp.MustCompile(`(?ms)^  source\s*= "([\w-]+)/([\w-]+)/(\w+)"[^\n]*\n+  version\s*= "[^\d]*([\d.]+).*?^}`)
	argument     = regexp.MustCompile(`(?m)^  (\w+)\s*=`)
)

// serveCalls publishes each module of a registry that the files call, and returns the environment that leads there.
// For one that the folder lacks, it publishes a stand-in with the variables that the calls set.
func serveCalls(t *testing.T, dir string) []string {
	r, standIns := registry.Start(t), map[string]map[string][]byte{}
	for _, content := range filesUnder(t, dir) {
		for _, call := range registryCall.FindAllStringSubmatch(string(content), -1) {
			address, source := path.Join(call[1:4]...), filepath.Join(dir, call[1]+"--terraform-"+call[3]+"-"+call[2])
			if _, err := os.Stat(source); err == nil {
				r.PublishModule(address, call[4], filesUnder(t, source))
				continue
			}
			if standIns[address] == nil {
				standIns[address] = map[string][]byte{}
			}
			for _, a := range argument.FindAllStringSubmatch(call[0], -1) {
				if !strings.Contains(" source version count for_each depends_on providers ", " "+a[1]+" ") {
					standIns[address][a[1]+"_variable.tf"] = fmt.Appendf(nil, "variable %q { default = null }", a[1])
				}
			}
			t.Logf("a stand-in serves %s", address)
			r.PublishModule(address, call[4], standIns[address])
		}
	}
	return []string{"SSL_CERT_FILE=" + r.CertFile, "TF_CLI_CONFIG_FILE=" + r.CLIConfig()}
}

// testModules checks that each folder with a .tf file gives a CRD that the API server accepts, with no provider.
func testModules(t *testing.T, cluster *testenv.Cluster) {
	dir, count := session.Must(filepath.Abs(*modulesFolder))(t), 0
	env, seen := serveCalls(t, dir), map[string]bool{}
	for name := range filesUnder(t, dir) {
		if folder := path.Dir(name); path.Ext(name) == ".tf" && !seen[folder] {
			seen[folder], count = true, count+1
			t.Run(folder, func(t *testing.T) {
				p := moduleProject{t, t.TempDir(), env}
				p.graft("init", "--module", filepath.Join(dir, folder), "--kind", "Thing")
				p.graft("generate", "--examples", "--reference", "--go", "--go-import-path", "example.org/thing")
				create(t, cluster, filepath.Join(p.dir, "crds"), client.DryRunAll)
			})
		}
	}
	if t.Logf("%d modules", count); count == 0 {
		t.Error("the folder has no module")
	}
}

func testAModulesProject(t *testing.T, cluster *testenv.Cluster) {
	p := moduleProject{t, t.TempDir(), serveCalls(t, "testdata/modules")}
	check(t, os.CopyFS(filepath.Join(p.dir, "queue"), os.DirFS("testdata/modules/queue")))
	expect.Contains(t, p.graft("init", "--module", "queue", "--kind", "Queue"), "with 5 variables and 1 output")
	// From here on nothing needs the registry.
	p.env = append(p.env, "SSL_CERT_FILE=/dev/null")
	p.graft("freeze")
	p.graft("generate", "--examples", "--reference", "--go", "--go-import-path", "example.org/queue")
	expect.Contains(t, p.graft("check", "crds"), "1 valid")
	expect.Contains(t, p.read("reference/modules.m.graft.dev/queue.md"), "The queue's name.", "Where to send messages.")
	expect.Contains(t, p.read("apis/namespaced/modules/v1alpha1/zz_queues_types.go"), "MaxDepth", "TokenSecretRef")

	create(t, cluster, filepath.Join(p.dir, "crds"))
	kubectl(t, cluster, "wait", "crd/queues.modules.m.graft.dev", "--for=condition=Established", "--timeout=2m")
	kubectl(t, cluster, "create", "-f", filepath.Join(p.dir, "examples/modules.m.graft.dev/queue.yaml"))
	for forProvider, want := range map[string]string{
		"{}": "spec.forProvider.name is a required parameter",
		"{name: a, policy: {as_Written: [1, b]}}":  `"policy":{"as_Written":[1,"b"]}`,
		"{name: a, alarms: {a_b: {maxDepth: 1}}}":  `"alarms":{"a_b":{"maxDepth":1}}`,
		"{name: a, alarms: {a: {maxDepth: deep}}}": "must be of type number",
		"{name: a, token: {id: a}}":                `unknown field "spec.forProvider.token"`,
	} {
		manifest := "apiVersion: modules.m.graft.dev/v1alpha1\nkind: Queue\nmetadata: {name: a}\nspec: {forProvider: " + forProvider + "}"
		out, _ := cluster.Kubectl(t, manifest, "create", "-f", "-", "--dry-run=server", "-o", "jsonpath={.spec}")
		expect.Contains(t, out, want)
	}

	lock, source := p.read("graft.lock"), filepath.Join(p.dir, "queue/main.tf")
	check(t, os.WriteFile(source, []byte(strings.ReplaceAll(p.read("queue/main.tf"), `"policy"`, `"document"`)), 0o600))
	out, _ := p.try("generate")
	expect.Contains(t, out, "queue has changed since it was locked")
	out, _ = p.try("init")
	expect.Contains(t, out, "policy", "graft upgrade")
	expect.Equal(t, "the lock after a refusal", p.read("graft.lock"), lock)
}
