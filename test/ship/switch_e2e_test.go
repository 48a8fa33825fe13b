//go:build e2e && linux

// Suite: switch

package ship

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// switcher follows docs/guides/from-upjet.md, with the ledger provider where the page has Vault's.
type switcher struct {
	*crossplane
	page     manual.Page
	terminal *manual.Terminal
	fill     *strings.Replacer
	book     *ledger.Ledger
	tenant   *testenv.Object
	// seen is how many of the ledger's entries have been accounted for.
	seen int
}

func TestSwitchThereAndBack(t *testing.T) {
	provider := tool.Build(t, testprovider.Main)
	if os.Getenv(isolatedVariable) == "" {
		buildUpjet(t)
	}
	if !isolated(t) {
		return
	}
	s := &switcher{
		crossplane: startCrossplaneAsCharted(t), page: manual.Read(t, "docs/guides/from-upjet.md"), book: ledger.New(t),
		terminal: manual.NewTerminal(t, manual.NewMirror(t, t.TempDir())),
	}
	s.fill = strings.NewReplacer("hashicorp/vault --version 5.9.0", provider, "registry.example.org", s.registry,
		"xpkg.upbound.io", s.registry, "vault", "ledger", "graft rehearse", "graft rehearse --sandbox-read "+s.book.Dir)
	s.terminal.Export("KUBECONFIG", s.Kubeconfig)
	s.startFunction()
	upjet, revision := s.beginUnderUpjet()
	ann := s.identity("ann")

	pod := s.switchToGraft(upjet, revision)
	s.scale("graft", "ann, cy", "update ann", "update ann-alias", "destroy bob", "destroy bob-alias", "create cy", "create cy-alias")
	s.scale("graft", "ann, cy, dee", "create dee", "create dee-alias")
	s.awaitGraft("ann", "cy", "dee")
	expect.Equal(t, "ann under graft", s.identity("ann"), ann)
	cy := s.identity("cy")

	s.goBack(pod)
	s.scale("again", "ann, cy, eve", "update ann", "update ann-alias", "update cy", "update cy-alias",
		"destroy dee", "destroy dee-alias", "create eve", "create eve-alias")
	expect.Equal(t, "ann under Upjet again", s.identity("ann"), ann)
	expect.Equal(t, "cy under Upjet", s.identity("cy"), cy)

	s.tenant.Delete()
	s.awaitChanges("destroy ann", "destroy ann-alias", "destroy cy", "destroy cy-alias", "destroy eve", "destroy eve-alias")
	s.awaitNone("managed,providerconfigusages,secrets")
	s.kubectl("", "delete", "secret", "ledger", "--namespace", crossplaneNamespace, "--timeout", testenv.Patience.String())
}

// commands returns those of the page's block that has the key.
func (s *switcher) commands(key string) (commands []string) {
	for _, block := range s.page.Blocks {
		if strings.Contains(block.Text, key) && block.Language == "sh" {
			for _, c := range block.Commands() {
				commands = append(commands, s.fill.Replace(c.Text))
			}
			return commands
		}
	}
	s.t.Fatalf("the page has no commands with %q", key)
	return nil
}

// follow types a block's commands. While the reader waits for the Provider, the cluster's nodes do their work.
func (s *switcher) follow(key string, nodes func()) {
	for _, command := range s.commands(key) {
		if strings.HasPrefix(command, "kubectl wait providers") {
			nodes()
		}
		s.t.Logf("$ %s%s", command, s.terminal.Run(command))
	}
}

func (s *switcher) beginUnderUpjet() (_ *testenv.Process, revision string) {
	s.pushUpjet()
	s.install("provider-ledger", upjetImage, "default")
	upjet, revision := s.startUpjet()
	s.kubectl("", "create", "secret", "generic", "ledger", "--namespace", crossplaneNamespace, `--from-literal=json={"token": "key"}`)
	s.terminal.Save("upjet-configs.yaml", fmt.Sprintf(`{apiVersion: ledger.m.upbound.io/v1beta1, kind: ClusterProviderConfig,
  metadata: {name: default}, spec: {dir: %q,
  credentials: {source: Secret, secretRef: {namespace: crossplane-system, name: ledger, key: json}}}}`, s.book.Dir))
	s.terminal.Run("kubectl apply -f upjet-configs.yaml")
	s.kubectl("", "apply", "-f", filepath.Join("testdata", "tenant.yaml"))
	s.tenant = s.Create(s.t, `{apiVersion: lab.example.org/v1, kind: Tenant, spec: {},
		metadata: {name: shop, namespace: default}}`)
	s.scale("upjet", "ann, bob", "create ann", "create ann-alias", "create bob", "create bob-alias")
	return upjet, revision
}

func (s *switcher) switchToGraft(upjet *testenv.Process, upjetRevision string) (p *pod) {
	s.terminal.Run(fmt.Sprintf("cp -R %q crds", filepath.Join(upjetFolder, "crds")))
	s.follow("--from-upjet crds/", nil)
	// CRDs do not say that the reference takes the Item's ID, and the page has the reader check that guess.
	s.terminal.Run("sed -i 's/attribute: value/attribute: id/' graft.yaml && grep 'attribute: id' graft.yaml")
	s.checkUnservedKind()
	s.follow("graft rehearse", nil)
	s.follow("--provider-name", func() {
		s.awaitNoDeployment(upjetRevision)
		upjet.Kill()
		revision := s.currentRevision()
		p = s.podOfRevision(revision)
		p.shared = map[string]string{s.book.Dir: s.book.Dir}
		p.template.Spec.Containers[0].Args = append(p.template.Spec.Containers[0].Args, "--sandbox-write="+s.book.Dir)
		p.start()
		s.markAvailable(revision)
	})
	s.follow("providerconfigusages", nil)
	s.awaitGraft("ann", "bob")
	s.awaitChanges()
	return p
}

// checkUnservedKind rehearses with a graft.yaml that would lose objects.
func (s *switcher) checkUnservedKind() {
	out, _ := s.terminal.Try("graft init --from-upjet crds/ --config few.yaml --include ledger_item --provider " +
		tool.Build(s.t, testprovider.Main) + s.fill.Replace(" && graft rehearse --config few.yaml || echo exit $?"))
	expect.Contains(s.t, out, "nameds.ledger.ledger.m.upbound.io has 2", "exit 1")
}

func (s *switcher) goBack(p *pod) {
	leave := s.commands("graft leave")[0]
	out, _ := s.terminal.Try(leave)
	expect.Contains(s.t, out, "still graft's")

	for _, block := range s.page.Blocks {
		if block.File() == "stopped.yaml" {
			s.terminal.Save(block.File(), block.Text)
		}
	}
	// The page waits for the pods by this label.
	expect.Equal(s.t, "the provider's label", p.template.Labels["pkg.crossplane.io/provider"], "provider-ledger")
	s.follow("-f stopped.yaml", func() {
		s.awaitNoDeployment(p.template.Labels["pkg.crossplane.io/revision"])
		p.stop()
		revision := s.currentRevision()
		expect.Equal(s.t, "Upjet's replicas", s.await("deployment", revision, "-o", "jsonpath={.spec.replicas}"), "0")
		s.markAvailable(revision)
	})
	s.follow("-f upjet-configs.yaml", func() { s.startUpjet() })
	s.follow("graft leave", nil)
	left := s.kubectl("", "get", "managed,clusterproviderconfigs,secrets,configmaps", "--all-namespaces",
		"-o", `jsonpath={range .items[*]}{.metadata.name} {.metadata.finalizers[*]}{"\n"}{end}`)
	for _, word := range strings.Fields(left) {
		if strings.Contains(word, "graft.dev/") || strings.HasSuffix(word, "/in-use") || strings.HasPrefix(word, "graft-record") {
			s.t.Errorf("%s is left in:\n%s", word, left)
		}
	}
}

// awaitGraft waits until graft has compared each of the members' objects with its resource.
func (s *switcher) awaitGraft(members ...string) {
	for _, member := range members {
		for _, kind := range []string{"Item", "Named"} {
			o := s.object(kind, member)
			o.Await("to be graft's", func() bool { return o.GetAnnotations()["graft.dev/token"] != "" }).Reconcile().AwaitReady()
		}
	}
}

func (s *switcher) object(kind, name string) *testenv.Object {
	o := s.Get(s.t, fmt.Sprintf("{apiVersion: ledger.ledger.m.upbound.io/v1alpha1, kind: %s, metadata: {name: %s}}", kind, name))
	return o.Await("to have an ID", func() bool { return o.Field("status.atProvider.id") != "" })
}

// identity returns all of a member's that would differ if anything had been made again, or lost.
func (s *switcher) identity(member string) string {
	item, alias, secret := s.object("Item", member), s.object("Named", member), s.Secret(s.t, "default", member)
	made, aliases := s.book.Named(member), s.book.Named(member+"-alias")
	if len(made) != 1 || len(aliases) != 1 {
		s.t.Fatalf("for %s the ledger has %v and %v", member, made, aliases)
	}
	expect.Equal(s.t, "the published secret", secret.Data("attribute.secret"), made[0].Secret)
	expect.Equal(s.t, "the object's ID", item.Field("status.atProvider.id"), made[0].ID)
	expect.Equal(s.t, "the reference's value", aliases[0].Value, made[0].ID)
	return fmt.Sprintln(item.GetUID(), alias.GetUID(), secret.GetUID(), made[0].ID, made[0].Secret, aliases[0].Secret)
}

// scale edits the Tenant, and waits for exactly these changes, and for the other members to leave nothing.
func (s *switcher) scale(note, members string, changes ...string) {
	s.t.Helper()
	s.tenant.Patch(fmt.Sprintf("spec: {note: %s, members: [%s]}", note, members))
	s.awaitChanges(changes...)
	s.awaitNone("managed,secrets,providerconfigusages", strings.Split(members, ", ")...)
	s.kubectl("", "wait", "managed", "--all", "--for=condition=Ready", "--timeout", testenv.Patience.String())
}

// awaitNone waits until all objects of those kinds are gone, but for those of some members.
func (s *switcher) awaitNone(kinds string, members ...string) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		// A usage is known by the object that it is for.
		names := s.kubectl("", "get", kinds, "-o", "go-template={{range .items}}"+
			"{{with .resourceRef}}{{.name}}{{else}}{{.metadata.name}}{{end}} {{end}}")
		others := slices.DeleteFunc(strings.Fields(names), func(name string) bool { return slices.Contains(members, name) })
		if len(others) > 0 {
			return fmt.Errorf("of %s, these are left: %v", kinds, others)
		}
		return nil
	})
}

// awaitChanges waits until the ledger's new entries are exactly these, in any order.
func (s *switcher) awaitChanges(want ...string) {
	s.t.Helper()
	var got []string
	testenv.Eventually(s.t, func() error {
		got = nil
		for _, e := range s.book.Entries()[s.seen:] {
			expect.Equal(s.t, "the credentials", e.Token, "key")
			got = append(got, fmt.Sprint(e.Op, " ", e.Name))
		}
		if len(got) < len(want) {
			state, _ := s.Kubectl(s.t, "", "get", "tenants,managed", "-o",
				`jsonpath={range .items[*]}{.kind} {.metadata.name} {.status.conditions[*].message}{"\n"}{end}`)
			return fmt.Errorf("the changes are %q, and not %q:\n%s", got, want, state)
		}
		return nil
	})
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("the changes are %q, and not %q", got, want)
	}
	s.seen += len(got)
}
