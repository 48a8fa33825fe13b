//go:build e2e && linux

// Suite: deploy

package ship

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

const crossplaneNamespace = "crossplane-system"

// crossplane is a cluster with Crossplane's package manager and RBAC manager.
type crossplane struct {
	*node
	// registry is the host that packages are pushed to.
	registry string
}

// startCrossplane needs an isolated test, as Crossplane listens on all addresses.
func startCrossplane(t *testing.T) *crossplane {
	x := &crossplane{node: startNode(t), registry: startRegistry(t)}
	x.kubectl("", "create", "namespace", crossplaneNamespace)
	x.kubectl("", "create", "serviceaccount", "crossplane", "--namespace", crossplaneNamespace)
	x.launch(x.Kubeconfig, x.Kubeconfig)
	return x
}

// launch starts Crossplane's core and its RBAC manager, each with a kubeconfig.
func (x *crossplane) launch(core, rbac string) {
	t := x.t
	binary, certificates := tool.Path(t, "crossplane"), t.TempDir()
	command := func(kubeconfig string, args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBERNETES_SERVICE_HOST=", "ENABLE_WEBHOOKS=false",
			"CRDS_PATH="+filepath.Join(filepath.Dir(binary), "crds"), "XPKG_CACHE_DIR="+t.TempDir(),
			"TLS_CLIENT_CERTS_DIR="+certificates,
			"TLS_CA_SECRET_NAME=crossplane-root-ca", "TLS_SERVER_SECRET_NAME=crossplane-tls-server",
			"TLS_CLIENT_SECRET_NAME=crossplane-tls-client")
		return cmd
	}
	// It fails until the CRDs that it has installed are served.
	testenv.Eventually(t, func() error {
		if out, err := command(core, "core", "init").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
	for _, key := range []string{"ca.crt", "tls.crt", "tls.key"} {
		write(t, filepath.Join(certificates, key), x.Secret(t, crossplaneNamespace, "crossplane-tls-client").Data(key))
	}
	testenv.Start(t, command(core, "core", "start", "--metrics-port=18080", "--health-probe-port=18081"))
	// Crossplane's chart passes this flag. Without it, a member's role is not updated when its family arrives.
	testenv.Start(t, command(rbac, "rbac", "start", "--provider-clusterrole=crossplane:allowed-provider-permissions"))
}

func (x *crossplane) install(name, image, runtimeConfig string) {
	x.kubectl(fmt.Sprintf("apiVersion: pkg.crossplane.io/v1\nkind: Provider\nmetadata: {name: %s}\n"+
		"spec: {package: %q, runtimeConfigRef: {name: %s}}", name, x.registry+image, runtimeConfig), "apply", "-f", "-")
}

func (x *crossplane) activate(name, pattern string) {
	x.kubectl(fmt.Sprintf("apiVersion: apiextensions.crossplane.io/v1alpha1\nkind: ManagedResourceActivationPolicy\n"+
		"metadata: {name: %s}\nspec: {activate: [%q]}", name, pattern), "apply", "-f", "-")
}

// await waits for kubectl get to print something, and returns it.
func (x *crossplane) await(args ...string) (out string) {
	x.t.Helper()
	testenv.Eventually(x.t, func() (err error) {
		if out, err = x.Kubectl(x.t, "", append([]string{"get", "--namespace", crossplaneNamespace}, args...)...); err == nil && out != "" {
			return nil
		}
		state, _ := x.Kubectl(x.t, "", "get", "providers,providerrevisions",
			"-o", "jsonpath={range .items[*]}{.metadata.name}{.status.conditions[*].message}\n{end}")
		return fmt.Errorf("kubectl get %s: %s\n%s", args, out, state)
	})
	return out
}

// podOf returns a pod of a package, once Crossplane has made its Deployment and bound its role.
func (x *crossplane) podOf(image string) (_ *pod, revision string) {
	x.t.Helper()
	revision = x.await("providerrevisions",
		"-o", fmt.Sprintf(`jsonpath={.items[?(@.spec.image=="%s")].metadata.name}`, x.registry+image))
	return x.podOfRevision(revision), revision
}

func (x *crossplane) podOfRevision(revision string) *pod {
	x.t.Helper()
	x.await("clusterrolebinding", "crossplane:provider:"+revision+":system", "-o", "jsonpath={.subjects[0].name}")
	x.await("clusterrole", "crossplane:provider:"+revision+":system", "-o", "name")
	return x.node.podOf(crossplaneNamespace, revision)
}

func TestUnderCrossplane(t *testing.T) {
	tool.Build(t, testprovider.Main)
	if !isolated(t) {
		return
	}
	x := startCrossplane(t)
	x.checkFamily()
	pet := x.Create(t, petManifest).AwaitReady()
	x.checkBulkCommands(pet)
	x.checkUpgrade(pet)
}

// checkFamily installs one member with nothing but a Provider, so that it has only the rights that Crossplane gives.
func (x *crossplane) checkFamily() {
	t := x.t
	graft(t, newProject(t), "package", "--image", x.registry+"/provider-random:v1.0.0", "--push", "--per-group")
	x.install("provider-random-name", "/provider-random/name:v1.0.0", "default")
	x.await("managedresourcedefinition", "pets.name.random.m.graft.dev", "-o", "name")
	x.await("crd", "clusterproviderconfigs.random.m.graft.dev", "-o", "name")
	for _, command := range [][]string{{"migrate"}, {"resolve", "--all", "--create"}} {
		fail(t, "", testenv.Graft(t, append(command, "--kubeconfig", x.Kubeconfig)...), "graft serves no kind in this cluster")
	}

	member, _ := x.podOf("/provider-random/name:v1.0.0")
	member.start()
	x.activate("pets", "pets.name.random.m.graft.dev")
	x.configure("random", "{}")
	x.exercise()
}

func (x *crossplane) checkBulkCommands(pet *testenv.Object) {
	t := x.t
	contains(t, graft(t, "", "migrate", "--kubeconfig", x.Kubeconfig), "1 of 1 CRDs needed no migration")
	pet.Patch(`{"spec": {"forProvider": {"prefix": "new"}}}`).AwaitReason("ReplacementRequired")
	contains(t, graft(t, "", "resolve", "--all", "--replace", "--kubeconfig", x.Kubeconfig), "pet")
	pet.Await("a replacement", func() bool { return strings.HasPrefix(pet.Field("status.atProvider.id"), "new-") })
}

// checkUpgrade installs a second family as the manual says, and upgrades it while a create hangs.
func (x *crossplane) checkUpgrade(pet *testenv.Object) {
	t, dir, book := x.t, x.t.TempDir(), ledger.New(x.t)
	release := func(version, settings string) (_ *pod, revision string) {
		write(t, filepath.Join(dir, "graft.yaml"), fmt.Sprintf("provider: {path: %q}\n%s", tool.Build(t, testprovider.Main), settings))
		graft(t, dir, "package", "--image", x.registry+"/acme/provider-ledger:"+version, "--push", "--per-group",
			"--manifests", "deploy", "--crossplane")
		x.kubectl("", "apply", "--warnings-as-errors", "-k", filepath.Join(dir, "deploy"))
		x.install("provider-ledger-ledger", "/acme/provider-ledger-ledger:"+version, "graft-ledger")
		p, revision := x.podOf("/acme/provider-ledger-ledger:" + version)
		p.shared = map[string]string{"/ledger": book.Dir}
		p.template.Spec.Containers[0].Args = append(p.template.Spec.Containers[0].Args, "--sandbox-write=/ledger")
		return p, revision
	}
	x.activate("ledger", "*.ledger.ledger.m.graft.dev")
	old, oldRevision := release("v1.0.0", "include: [ledger_item]")
	old.start()
	x.configure("ledger", "{dir: /ledger}")
	const item = `{apiVersion: ledger.ledger.m.graft.dev/v1alpha1, kind: Item, metadata: {name: %s, namespace: default},
		spec: {forProvider: {name: %[1]s}%s}}`

	// The two packages run in pods of their own, and neither may read the other's objects.
	x.wantAnswer("no", "system:serviceaccount:crossplane-system:graft-ledger", "get pets.name.random.m.graft.dev")
	x.Create(t, fmt.Sprintf(item, "wired", ", valuesFrom: [{field: value, expression: random_pet.pet.id}]")).AwaitReady()
	if made := book.Named("wired"); len(made) != 1 || made[0].Value != pet.Field("status.atProvider.id") {
		t.Errorf("a reference to %s made %v", pet.Field("status.atProvider.id"), made)
	}

	x.checkApproval(oldRevision, x.Create(t, fmt.Sprintf(item, "held", ", approvalPolicy: Manual")))

	book.Inject(ledger.Create, "slow", ledger.HangAfter)
	slow := x.Create(t, fmt.Sprintf(item, "slow", ""))
	slow.Await("the create to hang", func() bool { return len(book.Hanging(ledger.Create, "slow")) > 0 })
	next, _ := release("v1.1.0", "include: [ledger_item, ledger_entry]")
	slow.Await("Crossplane to unbind the old revision", func() bool {
		return x.kubectl("", "get", "clusterrolebinding", "crossplane:provider:"+oldRevision+":system", "-o", "jsonpath={.subjects}") == ""
	})
	// Between the two revisions, Crossplane binds no role at all. This makes that moment last.
	x.kubectl("", "annotate", "providerrevisions", "--all", "crossplane.io/paused=true")
	x.kubectl("", "delete", "clusterrolebinding", "crossplane:provider:"+next.template.Labels["pkg.crossplane.io/revision"]+":system")
	old.Signal(syscall.SIGTERM)
	next.start()
	book.Clear(ledger.Create, "slow")
	old.stop()

	if id, made := slow.AwaitReady().Field("status.atProvider.id"), book.Named("slow"); len(made) != 1 || made[0].ID != id {
		t.Errorf("the object has %q, and the ledger %v", id, made)
	}
	x.Create(t, strings.Replace(fmt.Sprintf(item, "new", ""), "Item", "Entry", 1)).AwaitReady()
	next.stop()
}

// checkApproval gives an editor the role that Crossplane adds to crossplane-edit, which may write the status.
func (x *crossplane) checkApproval(revision string, held *testenv.Object) {
	t := x.t
	held.AwaitReason("ApprovalRequired")
	x.kubectl("", "create", "rolebinding", "editor", "--user=editor", "--clusterrole=crossplane:provider:"+revision+":aggregate-to-edit")
	x.kubectl("", "create", "rolebinding", "approver", "--user=approver", "--clusterrole=graft-ledger-approver")
	patchPlan := func(user, plan string, args ...string) (string, error) {
		return x.Kubectl(t, "", append([]string{"patch", "items.ledger.ledger.m.graft.dev/held", "--as=" + user,
			"--subresource=status", "--type=merge", "--patch", `{"status": {"plan": ` + plan + `}}`}, args...)...)
	}
	approval := fmt.Sprintf(`{"approved": %q}`, held.Field("status.plan.digest"))
	for _, plan := range []string{approval, `{"action": "Update"}`} {
		testenv.Eventually(t, func() error {
			if out, _ := patchPlan("editor", plan, "--dry-run=server"); !strings.Contains(out, "only an approver") {
				return fmt.Errorf("an editor's %s: %s", plan, out)
			}
			return nil
		})
	}
	testenv.Eventually(t, func() error {
		if out, err := patchPlan("approver", approval); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
	held.AwaitReady()
}
