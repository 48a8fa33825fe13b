//go:build e2e

// Suite: losses

package runtime

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// chart is a release of the Helm chart, for which graft runs outside a pod with the chart's account.
type chart struct {
	*testing.T
	cluster *testenv.Cluster
	probes  string
}

func (c chart) kubectl(args ...string) string {
	c.Helper()
	out, err := c.cluster.Kubectl(c.T, "", args...)
	if err != nil {
		c.Fatalf("kubectl %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(out)
}

func (c chart) upgrade(domain string, flags ...string) {
	c.Helper()
	helm := exec.Command(tool.Path(c, "helm"), append([]string{
		"upgrade", "--install", "graft", filepath.Join(tool.Root(), "charts", "graft"), "--kubeconfig", c.cluster.Kubeconfig,
		"--namespace", "graft-system", "--create-namespace",
		"--set=providers.random.config.provider.path=/unused,providers.random.config.domain=" + domain,
	}, flags...)...)
	helm.Env = append(os.Environ(), "HOME="+c.TempDir())
	if out, err := helm.CombinedOutput(); err != nil {
		c.Fatalf("helm: %v\n%s", err, out)
	}
}

func (c chart) run(domain string) *testenv.Process {
	c.Helper()
	kubeconfig := session.Must(clientcmd.LoadFromFile(c.cluster.Kubeconfig))(c)
	for name := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[name] = &api.AuthInfo{Token: c.kubectl("create", "token", "graft", "--namespace", "graft-system")}
	}
	dir := c.TempDir()
	settings := fmt.Sprintf("provider: {path: %q}\ndomain: %s\ninclude: [random_pet]\n", tool.Provider(c, "random"), domain)
	err := errors.Join(clientcmd.WriteToFile(*kubeconfig, dir+"/kubeconfig"), os.WriteFile(dir+"/graft.yaml", []byte(settings), 0o644))
	if err != nil {
		c.Fatal(err)
	}
	graft := testenv.Start(c, testenv.Graft(c, "run", "--config", dir+"/graft.yaml", "--kubeconfig", dir+"/kubeconfig",
		"--namespace", "graft-system", "--fill-roles=graft", "--health-probe-bind-address", c.probes))
	graft.AwaitOutput(testenv.Reconciling)
	return graft
}

func (c chart) createPet(domain, name string) {
	c.Helper()
	c.cluster.Create(c, fmt.Sprintf("{apiVersion: random.random.m.%s/v1alpha1, kind: Pet, "+
		"metadata: {name: %s, namespace: default}, spec: {forProvider: {}}}", domain, name)).AwaitReady()
}

func (c chart) role(name string) *testenv.Object {
	return c.cluster.Get(c, "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: graft-random-"+name+"}}")
}

func TestChartRoles(t *testing.T) {
	t.Parallel()
	c := chart{t, testenv.StartCluster(t), testenv.FreeAddress(t)}
	c.upgrade("graft.dev")
	graft := c.run("graft.dev")
	c.createPet("graft.dev", "first")

	// A forced upgrade empties the roles, and starts no new pod.
	c.upgrade("graft.dev", "--force-replace", "--server-side=false")
	for _, name := range []string{"controller", "viewer", "editor", "approver"} {
		role := c.role(name)
		role.Await("to be filled again", func() bool { return strings.Contains(role.Field("rules"), "pets") })
	}
	c.createPet("graft.dev", "second")

	// graft cannot put a binding back.
	c.kubectl("delete", "clusterrolebinding", "graft-random-controller")
	graft.AwaitOutput("graft may not patch pets")
	testenv.Eventually(t, func() error {
		if _, err := testenv.Fetch(http.DefaultClient, "http://"+c.probes+"/readyz", ""); err == nil {
			return errors.New("graft is still ready")
		}
		return nil
	})
	c.upgrade("graft.dev")
	graft.AwaitReady(c.probes)
	graft.Stop()

	c.upgrade("example.org")
	viewer := c.kubectl("patch", "clusterrole", "graft-random-viewer", "--dry-run=client", "--type=merge", "-o=json",
		"-p", "rules: [{apiGroups: [random.m.example.org], resources: [pets], verbs: [get]}]")
	testenv.Eventually(t, func() error {
		// The API server applies the chart's new policy a moment after it has stored it.
		_, err := c.cluster.Kubectl(t, viewer, "replace", "--as=system:serviceaccount:graft-system:graft", "--dry-run=server", "-f", "-")
		return err
	})
	c.run("example.org")
	c.createPet("example.org", "third")
	own := c.role("controller")
	expect.Equal(t, "whether graft keeps rights in the old domain", own.Exists() && strings.Contains(own.Field("rules"), "graft.dev"), false)
}
