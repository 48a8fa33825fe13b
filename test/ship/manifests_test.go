//go:build e2e && linux

// Suite: deploy

package ship

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

const petManifest = `
apiVersion: name.random.m.graft.dev/v1alpha1
kind: Pet
metadata: {name: pet, namespace: default}
spec: {forProvider: {size: 3}}
`

// exercise has graft convert, create, delete and validate an object of newProject.
func (n *node) exercise() {
	t := n.t
	t.Helper()
	pet := n.Create(t, petManifest).AwaitReady()
	if strings.Count(pet.Field("status.atProvider.id"), "-") != 2 {
		t.Errorf("the size was not converted: %s", pet.Field("status"))
	}
	pet.AwaitEvent("CreatedExternalResource")
	pet.Delete().AwaitGone()
	n.awaitRefusal(strings.Replace(petManifest, "3", "3.5", 1), "is not an integer")
}

// configure creates a provider's default configuration, for the namespace "default".
func (n *node) configure(provider, config string) {
	n.t.Helper()
	n.Create(n.t, fmt.Sprintf(`{apiVersion: %s.m.graft.dev/v1beta1, kind: ClusterProviderConfig, metadata: {name: default},
		spec: {namespaces: [default], config: %s}}`, provider, config))
}

// awaitRefusal waits for admission to refuse a manifest.
func (n *node) awaitRefusal(manifest, want string) {
	n.t.Helper()
	testenv.Eventually(n.t, func() error {
		out, err := n.Kubectl(n.t, manifest, "create", "--dry-run=server", "-f", "-")
		if err == nil || !strings.Contains(out, want) {
			return fmt.Errorf("admission said: %s", out)
		}
		return nil
	})
}

// wantAnswer asks the API server whether a user may make each request, as kubectl auth can-i takes it.
func (n *node) wantAnswer(want, user string, requests ...string) {
	n.t.Helper()
	for _, request := range requests {
		// The API server learns of a binding from a watch.
		testenv.Eventually(n.t, func() error {
			out, _ := n.Kubectl(n.t, "", append([]string{"auth", "can-i", "--as=" + user}, strings.Fields(request)...)...)
			if !strings.HasSuffix(out, want) {
				return fmt.Errorf("may %s %s? %s", user, request, out)
			}
			return nil
		})
	}
}

// wantLeastRights checks graft's account, and the roles for people, in an installation that serves pets.
func (n *node) wantLeastRights(account string) {
	n.t.Helper()
	const pets = "pets.name.random.m.graft.dev"
	n.wantAnswer("no", "system:serviceaccount:graft-system:"+account, "delete secrets -n default", "create pods",
		"delete "+pets, "delete crd", "update crd/others.example.org", "update configmaps -n default", "update clusterrole/admin")
	for _, role := range []string{"editor", "approver"} {
		n.kubectl("", "create", "rolebinding", role, "--clusterrole=graft-random-"+role, "--user="+role)
	}
	n.wantAnswer("yes", "editor", "patch "+pets)
	n.wantAnswer("no", "editor", "patch --subresource=status "+pets, "create providerconfigs.random.m.graft.dev")
	n.wantAnswer("yes", "approver", "patch --subresource=status "+pets)
	n.wantAnswer("no", "approver", "patch "+pets)
	n.wantRightsForCrossplane(pets)
}

// wantRightsForCrossplane gathers a role as Crossplane's chart does. With no rights on a kind, Compositions would freeze.
func (n *node) wantRightsForCrossplane(kind string) {
	n.t.Helper()
	n.StartControllerManager(n.t, "clusterrole-aggregation-controller")
	n.Create(n.t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: crossplane},
		aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}}]}}`)
	n.kubectl("", "create", "clusterrolebinding", "crossplane", "--clusterrole=crossplane", "--user=crossplane")
	for _, verb := range []string{"get", "list", "watch", "create", "update", "patch", "delete"} {
		n.wantAnswer("yes", "crossplane", verb+" "+kind+" --all-namespaces")
	}
}

func (n *node) createRestrictedNamespace() {
	n.kubectl("", "create", "namespace", "graft-system")
	n.kubectl("", "label", "namespace", "graft-system", "pod-security.kubernetes.io/enforce=restricted")
}

func TestEntryPointNeedsOnlyTheGeneratedAccount(t *testing.T) {
	if !isolated(t) {
		return
	}
	host, dir, n := startRegistry(t), newProject(t), startNode(t)
	graft(t, dir, "package", "--image", host+"/provider-random:v1.0.0", "--push", "--manifests", "deploy")
	n.createRestrictedNamespace()
	n.kubectl("", "apply", "--warnings-as-errors", "-k", filepath.Join(dir, "deploy"))
	pod := n.podOf("graft-system", "graft-random").start()
	password := n.Create(t, `
apiVersion: secret.random.m.graft.dev/v1alpha1
kind: Password
metadata: {name: db, namespace: default}
spec: {forProvider: {length: 12}, writeConnectionSecretToRef: {name: db}}
`).AwaitReady()
	if got := n.Secret(t, "default", "db").Data("attribute.result"); len(got) != 12 {
		t.Errorf("the password is %q", got)
	}
	password.Delete().AwaitGone()
	n.exercise()
	pod.stop()
	n.wantLeastRights("graft-random")
}

func TestFamilyMembersShareTheOrganisation(t *testing.T) {
	host := startRegistry(t)
	for family, member := range map[string]string{
		"/acme/provider-random": "/acme/provider-random-name",
		"/provider-random":      "/provider-random/name",
	} {
		lines := strings.Split(graft(t, newProject(t), "package", "--image", host+family+":v1.0.0", "--push", "--per-group"), "\n")
		if len(lines) != 3 || !strings.HasPrefix(lines[1], host+member+":v1.0.0@") {
			t.Fatal(lines)
		}
		provider, _ := parse(t, pull(t, lines[1]))
		if needs := provider.Spec.DependsOn; len(needs) != 1 || *needs[0].Package+needs[0].Version != host+family+">=v1.0.0" {
			t.Errorf("%s depends on %v", provider.Name, needs)
		}
	}
}

func TestPackageOfSeveralProviders(t *testing.T) {
	host, dir := startRegistry(t), newProject(t)
	args := []string{"package", "--config", "graft.yaml", "--provider", tool.Provider(t, "random"), "--provider", tool.Provider(t, "time")}
	fail(t, dir, testenv.Graft(t, append(args, "--image", "a", "--per-group")...), "--per-group takes one provider")
	provider, objects := parse(t, pull(t, graft(t, dir, append(args, "--include", "time_static", "--image", host+"/both:v1", "--push")...)))
	if provider.Name != "provider-random-time" || len(objects) != 8 {
		t.Errorf("%s has %d objects, want seven CRDs and a webhook configuration", provider.Name, len(objects))
	}
}

func TestOnlyAChosenNameReplacesAnotherProvider(t *testing.T) {
	dir := newProject(t)
	providerOf := func(flags ...string) string {
		graft(t, dir, append([]string{"package", "--image", "acme/provider-random:v1", "--manifests", "deploy", "--crossplane"}, flags...)...)
		return string(session.Must(os.ReadFile(filepath.Join(dir, "deploy", "provider.yaml")))(t))
	}
	contains(t, providerOf(), "name: graft-provider-random\n")
	contains(t, providerOf("--provider-name", "provider-random"), "name: provider-random\n")
	contains(t, providerOf(), "name: provider-random\n")
	contains(t, string(session.Must(os.ReadFile(filepath.Join(dir, "deploy", "roles.yaml")))(t)), "aggregate-to-crossplane")
}
