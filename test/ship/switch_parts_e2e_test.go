//go:build e2e && linux

package ship

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"golang.org/x/sys/unix"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
)

// upjetFolder has the program and the CRDs of an Upjet provider for the ledger.
var upjetFolder = filepath.Join(tool.Root(), "bin", "test", "upjet-ledger")

// buildUpjet fills upjetFolder. Only the module in bench may import Upjet.
func buildUpjet(t *testing.T) {
	tofu := session.NewTofu(t, map[string]string{"ledger": tool.Build(t, testprovider.Main)})
	must(t, os.RemoveAll(filepath.Join(upjetFolder, "crds")))
	must(t, os.MkdirAll(upjetFolder, 0o755))
	succeed(t, filepath.Join(tool.Root(), "bench", "run"), exec.Command("go", "run", "./upjetledger",
		tofu.Write("schema.json", tofu.Schema()), tool.Build(t, "./cmd/graft-gen"), upjetFolder))
}

// startCrossplaneAsCharted gives Crossplane no rights but those of its chart, in a cluster that collects garbage.
func startCrossplaneAsCharted(t *testing.T) *crossplane {
	x := &crossplane{node: startNode(t), registry: startRegistry(t)}
	x.StartControllerManager(t, "clusterrole-aggregation-controller")
	x.kubectl("", "create", "namespace", crossplaneNamespace)
	chart := succeed(t, filepath.Dir(tool.Path(t, "crossplane")), exec.Command(tool.Path(t, "helm"),
		"template", "crossplane", "./chart", "--namespace", crossplaneNamespace, "--set", "webhooks.enabled=false"))
	x.kubectl(chart, "apply", "-f", "-")
	x.launch(x.kubeconfigOf("crossplane"), x.kubeconfigOf("rbac-manager"))
	x.activate("default", "*")
	return x
}

// kubeconfigOf returns a file that authenticates one of the ServiceAccounts in Crossplane's namespace.
func (x *crossplane) kubeconfigOf(account string) string {
	config := session.Must(clientcmd.LoadFromFile(x.Kubeconfig))(x.t)
	token := x.kubectl("", "create", "token", account, "--namespace", crossplaneNamespace)
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	}
	file := filepath.Join(x.t.TempDir(), "kubeconfig")
	must(x.t, clientcmd.WriteToFile(*config, file))
	return file
}

// push publishes a package that has no program, as the test runs that outside its image.
func (x *crossplane) push(image string, documents ...string) {
	built := session.Must(crane.Image(map[string][]byte{"package.yaml": []byte(strings.Join(documents, "\n"))}))(x.t)
	must(x.t, crane.Push(built, x.registry+image))
}

// markAvailable does what the controller of Deployments would.
func (x *crossplane) markAvailable(deployment string) {
	x.await("deployment", deployment, "-o", "name")
	x.kubectl("", "patch", "deployment", deployment, "--namespace", crossplaneNamespace, "--subresource=status", "--type=merge",
		"--patch", `{"status": {"conditions": [{"type": "Available", "status": "True"}]}}`)
}

// awaitNoDeployment waits until Crossplane has told a revision's pods to stop.
func (x *crossplane) awaitNoDeployment(revision string) {
	x.kubectl("", "wait", "deployment", revision, "--namespace", crossplaneNamespace, "--for=delete",
		"--timeout", testenv.Patience.String())
}

const function = "function-go-templating"

// startFunction installs a composition function, which Crossplane calls by the name of its Service.
func (x *crossplane) startFunction() {
	t, image := x.t, "/contrib/"+function+":v1.0.0"
	hosts := filepath.Join(t.TempDir(), "hosts")
	write(t, hosts, fmt.Sprintf("127.0.0.1 localhost %s.%s\n", function, crossplaneNamespace))
	// The test has a mount namespace of its own.
	must(t, unix.Mount(hosts, "/etc/hosts", "", unix.MS_BIND, ""))
	t.Cleanup(func() { must(t, unix.Unmount("/etc/hosts", unix.MNT_DETACH)) })

	x.push(image, fmt.Sprintf("apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata: {name: %s}", function))
	x.Create(t, fmt.Sprintf("{apiVersion: pkg.crossplane.io/v1, kind: Function, metadata: {name: %s}, spec: {package: %q}}",
		function, x.registry+image))
	revision, certificates := x.await("functionrevisions", "-o", "jsonpath={.items[*].metadata.name}"), t.TempDir()
	for _, key := range []string{"ca.crt", "tls.crt", "tls.key"} {
		write(t, filepath.Join(certificates, key), x.Secret(t, crossplaneNamespace, function+"-tls-server").Data(key))
	}
	cmd := exec.Command(tool.Path(t, function), "--address=127.0.0.1:9443")
	cmd.Env = []string{"TLS_SERVER_CERTS_DIR=" + certificates}
	testenv.Start(t, cmd)
	x.markAvailable(revision)
}

const upjetImage = "/upbound/provider-ledger:v3.0.0"

func (x *crossplane) pushUpjet() {
	documents := []string{"apiVersion: meta.pkg.crossplane.io/v1\nkind: Provider\nmetadata: {name: provider-ledger}\n" +
		"spec: {capabilities: [safe-start]}"}
	for _, file := range session.Must(filepath.Glob(filepath.Join(upjetFolder, "crds", "*.yaml")))(x.t) {
		documents = append(documents, read(x.t, file))
	}
	x.push(upjetImage, documents...)
}

// currentRevision returns the revision for the Provider's present spec. Each edit of that makes a new one.
func (x *crossplane) currentRevision() string {
	p := x.Get(x.t, "{apiVersion: pkg.crossplane.io/v1, kind: Provider, metadata: {name: provider-ledger}}")
	return p.Await("a revision for its spec", func() bool {
		return p.Condition("Healthy").ObservedGeneration == p.GetGeneration() && p.Field("status.currentRevision") != ""
	}).Field("status.currentRevision")
}

// startUpjet runs the provider with the rights of its Deployment, once that asks for a pod.
func (x *crossplane) startUpjet() (_ *testenv.Process, revision string) {
	revision = x.currentRevision()
	p := x.podOfRevision(revision)
	x.await("deployments", "--field-selector=metadata.name="+revision, "-o", "jsonpath={.items[?(@.spec.replicas>0)].kind}")
	x.await("crd", "items.ledger.ledger.m.upbound.io", "nameds.ledger.ledger.m.upbound.io", "-o", "name")
	cmd := exec.Command(filepath.Join(upjetFolder, "provider"))
	cmd.Env = []string{"KUBECONFIG=" + x.kubeconfigOf(p.template.Spec.ServiceAccountName)}
	x.markAvailable(revision)
	return testenv.Start(x.t, cmd), revision
}
