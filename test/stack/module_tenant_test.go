//go:build e2e

// Suite: modules

package stack

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

const safeModule = `
variable "path" { type = string }
variable "note" { default = "plain" }
variable "pin" { default = "0" }
variable "template" { default = "text.txt" }
variable "hook" { default = false }
variable "engine" { default = false }

resource "random_password" "this" { length = 20 }
resource "vault_kv_secret_v2" "this" {
  mount     = "secret"
  name      = var.path
  data_json = jsonencode({ password = random_password.this.result, note = var.note, pin = var.pin })
}
resource "vault_mount" "engine" {
  count = var.engine ? 1 : 0
  path  = "engines/${var.path}"
  type  = "transit"
  lifecycle { prevent_destroy = true }
}
resource "terraform_data" "hook" {
  count = var.hook ? 1 : 0
  provisioner "local-exec" { command = "true" }
}
resource "tls_private_key" "unused" {
  count     = 0
  algorithm = "ED25519"
}

output "path" { value = var.path }
output "note" { value = var.note }
output "pin" { value = "pin ${nonsensitive(sensitive(var.pin))}" }
output "text" { value = file("${path.module}/${var.template}") }
output "size" { value = nonsensitive(length(random_password.this.result)) }
output "hint" { value = nonsensitive(substr(random_password.this.result, 0, 10)) }
`

// safes is a module on a real Vault, under a graft without webhooks: the controller alone has to keep the rules.
type safes struct {
	*notes
	vault *service.Vault
	graft *testenv.Process
}

func newSafes(t *testing.T) *safes {
	s := &safes{notes: &notes{world: newWorld(t), dir: t.TempDir()}, vault: service.StartVault(t)}
	expect.Equal(t, "making a folder", os.Mkdir(filepath.Join(s.dir, "safe"), 0o700), nil)
	write(t, filepath.Join(s.dir, "safe", "main.tf"), safeModule)
	write(t, filepath.Join(s.dir, "safe", "text.txt"), "hello")
	config := "--config=" + write(t, filepath.Join(s.dir, "graft.yaml"), `
module: {source: ./safe, kind: Safe}
domain: `+s.domain+`
variables:
  path: {expression: '"${object.namespace}/${object.name}"'}
  pin: {sensitive: true}
outputs:
  hint: {sensitive: true}
`)
	s.offline("init", config)
	s.flags = []string{
		config, s.provider("vault", "include: [vault_policy]"), s.provider("random", "include: [random_pet]"),
		s.provider("tls", "modulesOnly: true"), "--allow-namespaced-configs",
	}
	s.graft = s.start(s.flags...)
	s.kubectl("", "-n", s.home, "create", "secret", "generic", "vault", "--from-literal", "config="+string(s.vault.ProviderConfig))
	s.serve("safe")
	return s
}

// serve has the configurations serve the tenants' namespaces for one module.
func (s *safes) serve(module string) {
	const config = "{apiVersion: %s.m.graft.dev/v1beta1, kind: ClusterProviderConfig, metadata: {name: default}, " +
		"spec: {modules: {%s: [%s, %[3]s-other]}, %s}}"
	credentials := "credentials: {source: Secret, secretRef: {namespace: " + s.home + ", name: vault, key: config}}"
	s.kubectl(fmt.Sprintf(config, "vault", module, s.ns, credentials), "apply", "-f", "-")
}

// secret returns Vault's answer for an object's secret.
func (s *safes) secret(name string) (status int, body string) {
	return s.vault.Do(s.t, http.MethodGet, "secret/data/"+s.ns+"/"+name, "")
}

func safe(name, spec string) string { return manifest("modules/Safe", name, spec) }

func TestATenantGetsTheModuleAndNotTheProvider(t *testing.T) {
	s := newSafes(t)
	s.serve("another")
	first := s.create(safe("first", "forProvider: {}"))
	first.Await("a refusal", func() bool { return strings.Contains(first.Condition("Synced").Message, "under its spec.modules") })
	s.serve("safe")
	expect.Equal(t, "the module's file", first.AwaitReady().Field("status.atProvider.text"), "hello")

	outside := write(t, filepath.Join(s.dir, "outside.txt"), "not the module's")
	for i, c := range []struct{ manifest, want string }{
		{manifest("vault.vault/Policy", "a", `forProvider: {name: a, policy: "# none"}`), "does not serve namespace"},
		{safe("a", `forProvider: {}, valuesFrom: [{field: path, expression: '"theirs"'}]`), "spec.valuesFrom[0].field"},
		{safe("a", "forProvider: {}, ignoreChanges: [path]"), "spec.ignoreChanges[0]"},
		{safe("a", "forProvider: {}, nullVariables: [path]"), "spec.nullVariables[0]"},
		{safe("a", "forProvider: {}, providerConfigRefs: {tls: {kind: ProviderConfig, name: mine}}"), "must all be of one kind"},
		{safe("a", "forProvider: {template: ../../.."+outside+"}"), "safe/main.tf:33"},
		{safe("a", "forProvider: {hook: true}"), "would run the provisioner at safe/main.tf:23"},
		{safe("a", "forProvider: {}, valuesFrom: [{field: note, expression: module.safe.first.length}]"), "has no attribute length"},
		{safe("a", "forProvider: {}, valuesFrom: [{field: note, expression: random_password.this.result}]"), "random_password"},
		{safe("a", "forProvider: {}, valuesFrom: [{field: note, terraformName: random_password, name: first/random_password.this, "+
			"attribute: result}]"), "spec.valuesFrom[0]"},
	} {
		refused := s.create(c.manifest)
		refused.Await(fmt.Sprint("refusal ", i), func() bool { return refused.Condition("Synced").Status == "False" })
		expect.Contains(t, refused.Condition("Synced").Message, c.want)
		status, _ := s.secret("a")
		expect.Equal(t, "Vault's answer", status, http.StatusNotFound)
		refused.Delete().AwaitGone()
	}
}

func TestAModulesSecretsStayOutOfStatus(t *testing.T) {
	const canary = "canary-71b2e90c4d"
	s := newSafes(t)
	s.kubectl("", "-n", s.ns, "create", "secret", "generic", "pin", "--from-literal", "pin="+canary)
	a := s.create(safe("a", "forProvider: {pinSecretRef: {name: pin, key: pin}}, writeConnectionSecretToRef: {name: a}")).AwaitReady()
	_, body := s.secret("a")
	expect.Contains(t, body, canary)
	hint := s.cluster.Secret(t, s.ns, "a").Data("attribute.hint")
	expect.Equal(t, "the length of the output that graft.yaml marks", len(hint), 10)
	expect.Equal(t, "the output that the module unmarks", a.Field("status.atProvider.size"), "20")

	// A sensitive output stays so in the hands of another object, even in a variable that is not.
	s.create(safe("b", "forProvider: {}, valuesFrom: [{field: note, expression: module.safe.a.pin}]")).AwaitReady()
	_, body = s.secret("b")
	expect.Contains(t, body, canary)
	shown := s.planAll() + s.run("status", "-n", s.ns, "-o", "json") + s.graft.Output() +
		s.run("records", "list", "--namespace", s.home) + s.kubectl("", "get", "managed,events", "-n", s.ns, "-o", "yaml")
	expect.Equal(t, "whether a secret shows", strings.Contains(shown, canary) || strings.Contains(shown, hint), false)
}

func TestAnApproverCanCorrectAnAdoption(t *testing.T) {
	s := newSafes(t)
	ours := "engines/" + s.ns + "/a"
	s.vault.Do(t, http.MethodPost, "sys/mounts/"+ours, `{"type": "transit"}`)
	s.vault.Do(t, http.MethodPost, "sys/mounts/theirs", `{"type": "kv"}`)
	a := s.create(safe("a", "forProvider: {engine: true}"))
	expect.Contains(t, a.AwaitReason("ResourceExists"), "safe/main.tf:15:1: vault_mount.engine[0]: ")
	answer := func(flags ...string) {
		s.run(append([]string{"resolve", "module.safe/a", "-n", s.ns, "--address", "vault_mount.engine[0]"}, flags...)...)
	}
	answer("--adopt", "--external-name", "theirs")
	a.AwaitReason("ResourceMismatch")
	answer("--create")
	a.AwaitReason("ResourceExists")
	answer("--adopt", "--external-name", "theirs")
	a.AwaitReason("ResourceMismatch")
	answer("--adopt", "--external-name", ours)
	a.AwaitReady()

	s.kubectl("", "-n", s.ns, "label", "safe.modules.m."+s.domain, "a", "team=a")
	out, _ := s.plan(safe("b", "forProvider: {}"), append(s.flags, "--prune", "team=a")...)
	expect.Contains(t, out, "Safe team/a: destroy", "Held back: safe/main.tf:15:1: vault_mount.engine would be destroyed")
	a.Delete().AwaitReason("DestroyPrevented")
	status, _ := s.secret("a")
	expect.Equal(t, "Vault's answer", status, http.StatusOK)
}

// Without webhooks, the controller alone must keep an editor from answering as an approver.
func TestAnEditorsAnnotationsAdoptNothing(t *testing.T) {
	n := newNotes(t)
	graft := n.start(n.flags...)
	note := n.create(manifest("modules/Note", "a", "forProvider: {}")).AwaitReady()
	note.Annotate("crossplane.io/external-name", "theirs")
	expect.Contains(t, note.AwaitReason("InvalidSpec"), "crossplane.io/external-name")
	note.Patch(`{"metadata": {"annotations": {"crossplane.io/external-name": null}}}`).AwaitReady()

	graft.Stop()
	records := n.kubectl("", "get", "secrets", "-n", n.home, "-l", "graft.dev/record", "-o", "name")
	n.kubectl("", append([]string{"delete", "-n", n.home, "--wait=false"}, strings.Fields(records)...)...)
	for _, name := range strings.Fields(records) {
		_, _ = n.cluster.Kubectl(t, "", "patch", name, "-n", n.home, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	}
	n.start(n.flags...)
	note.AwaitReason("RecordMissing")
	note.Annotate("graft.dev/resolve", "create").Reconcile()
	expect.Equal(t, "the reason after an editor's answer", note.Reason(), "RecordMissing")
	note.Patch(`{"metadata": {"annotations": {"graft.dev/resolve": null}}}`)

	expect.Contains(t, n.run("resolve", "module.note/a", "-n", n.ns, "--create"), ": create")
	note.AwaitReady()
}
