//go:build e2e

// Suite: modules

package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

const noteModule = `
variable "text" { default = "plain" }
variable "loud" { default = false }
variable "extra" { default = null }
variable "token" {
  type      = string
  default   = null
  sensitive = true
}
data "local_file" "greeting" { filename = "${path.module}/greeting.txt" }
resource "terraform_data" "note" { input = var.loud ? upper(var.text) : var.text }
resource "terraform_data" "token" {
  for_each = toset(["a.b"])
  input    = var.token
}
output "text" { value = "${data.local_file.greeting.content} ${terraform_data.note.output}" }
output "echo" { value = var.token == null ? null : nonsensitive(var.token) }
`

// notes is a module of our own beside the providers local and random.
type notes struct {
	*world
	dir   string
	flags []string
}

func newNotes(t *testing.T) *notes {
	n := &notes{world: newWorld(t), dir: t.TempDir()}
	expect.Equal(t, "making a folder", os.Mkdir(filepath.Join(n.dir, "note"), 0o700), nil)
	write(t, filepath.Join(n.dir, "note", "greeting.txt"), "hello")
	n.edit()
	config := "--config=" + filepath.Join(n.dir, "graft.yaml")
	n.offline("init", config, "--module", filepath.Join(n.dir, "note"), "--kind", "Note", "--domain", n.domain)
	n.flags = []string{config, n.provider("local", "modulesOnly: true"), n.provider("random", "include: [random_pet]")}
	return n
}

func (n *notes) edit(edits ...string) {
	write(n.t, filepath.Join(n.dir, "note", "main.tf"), strings.NewReplacer(edits...).Replace(noteModule))
}

func (n *notes) run(args ...string) string {
	out, _ := n.cluster.RunGraft(n.t, args...)
	return strings.ReplaceAll(out, n.ns+"/", "team/")
}

func (n *notes) planAll() string {
	return n.run(append([]string{"plan", "--namespace", n.home}, n.flags...)...)
}

func TestAFleetGoesThroughRevisions(t *testing.T) {
	n := newNotes(t)
	graft := n.start(n.flags...)
	quiet := n.create(manifest("modules/Note", "quiet", "forProvider: {}")).AwaitReady()
	loud := n.create(manifest("modules/Note", "loud", "forProvider: {loud: true}")).AwaitReady()
	expect.Equal(t, "the output", loud.Field("status.atProvider.text"), "hello PLAIN")
	first := loud.Field("status.revision")

	n.edit("upper(", "title(")
	expect.Contains(t, n.planAll(), "has changed since it was locked")
	n.offline("init", n.flags[0])
	expect.Contains(t, n.planAll(), "Note team/loud: update (as it is in the cluster, now under revision "+first+")",
		`"PLAIN" → "Plain"`, "1 to update, 1 of these held back, 1 unchanged")

	graft.Stop()
	graft = n.start(n.flags...)
	loud.AwaitReason("ApprovalRequired")
	quiet.Await("the new revision", func() bool { return quiet.Field("status.revision") != first })
	expect.Equal(t, "the revision of the one that waits", loud.Field("status.revision"), first)
	expect.Contains(t, n.run("approve", "--all", "-n", n.ns, "--yes"), "terraform_data.note")
	loud.Await("the new output", func() bool { return loud.Field("status.atProvider.text") == "hello Plain" }).AwaitReady()

	// A renamed variable makes a new API version, and stored objects keep their values.
	n.edit("upper(", "title(", `"loud"`, `"louder"`, "var.loud", "var.louder")
	expect.Contains(t, n.offline("upgrade", n.flags[0], "--rename", "module.note:loud=louder"), "v1alpha2 is added")
	expect.Contains(t, n.planAll(), "Plan: 2 unchanged.")
	graft.Stop()
	second := loud.Field("status.revision")
	n.start(append(n.flags, "--webhook-url", "https://"+testenv.FreeAddress(t))...)
	loud.Await("the third revision", func() bool { return loud.Field("status.revision") != second }).AwaitReady()
	expect.Equal(t, "the output", loud.Field("status.atProvider.text"), "hello Plain")

	loud.Delete().AwaitGone()
	quiet.Delete().AwaitGone()
	n.awaitNoRecords()
}

func TestARevisionRenamesAnOutput(t *testing.T) {
	n := newNotes(t)
	graft := n.start(n.flags...)
	note := n.create(manifest("modules/Note", "a", "forProvider: {}")).AwaitReady()
	reader := func(name, expression string) *testenv.Object {
		return n.create(manifest("random.random/Pet", name,
			"forProvider: {}, replacementPolicy: DestroyFirst, valuesFrom: [{field: prefix, expression: '"+expression+"'}]"))
	}
	old := reader("old", "module.note.a.text").AwaitReady()
	name := old.Field("status.atProvider.id")

	n.edit(`output "text"`, `output "greeting"`)
	n.offline("init", n.flags[0])
	expect.Contains(t, n.planAll(), `- output.text: "hello plain"`, `+ output.greeting: "hello plain"`)
	graft.Stop()
	n.start(n.flags...)
	note.AwaitReason("ApprovalRequired")
	expect.Equal(t, "the old output", note.Field("status.atProvider.text"), "hello plain")
	early := reader("early", "module.note.a.greeting")
	expect.Contains(t, early.AwaitReason("InvalidSpec"), "has no attribute greeting")
	expect.Equal(t, "the reader's Synced", string(old.Reconcile().Condition("Synced").Status), "True")

	n.run("approve", "module.note/a", "-n", n.ns, "--yes")
	note.Await("the new output", func() bool { return note.Field("status.atProvider.greeting") == "hello plain" }).AwaitReady()
	expect.Equal(t, "the old output afterwards", note.Field("status.atProvider.text"), "")
	expect.Contains(t, old.AwaitReason("InvalidSpec"), "has no attribute text")
	expect.Equal(t, "the reader's resource", old.Field("status.atProvider.id"), name)
	expect.Equal(t, "what the early reader gets", early.AwaitReady().Field("status.atProvider.prefix"), "hello plain")
}

func TestAPlanTellsADroppedResourceFromAReplacedOne(t *testing.T) {
	n := newNotes(t)
	n.start(n.flags...)
	n.create(manifest("modules/Note", "a", "forProvider: {}")).AwaitReady()
	drop := []string{`["a.b"]`, "[]"}

	n.edit(drop...)
	n.offline("init", n.flags[0])
	expect.Contains(t, n.planAll(), "- Note team/a: destroy 1 of its resources (as it is in the cluster",
		`- terraform_data.token["a.b"]: destroy`, "Plan: 1 to destroy, 1 of these held back.")

	n.edit(append(drop, "{ input = var.loud", "{ triggers_replace = var.loud", "note.output", "note.id")...)
	n.offline("init", n.flags[0])
	expect.Contains(t, n.planAll(), "-/+ Note team/a: replace", "-/+ terraform_data.note: replace (destroy, then create)")
}

func TestAnObjectIsLookedAfterWhileABreakingRevisionWaits(t *testing.T) {
	const canary = "canary-c41d07aa93"
	n := newNotes(t)
	graft := n.start(n.flags...)
	n.kubectl("", "-n", n.ns, "create", "secret", "generic", "token", "--from-literal", "token="+canary)
	// The API server cannot tell that a spec with such a value of type any is unchanged.
	note := n.create(manifest("modules/Note", "a", "forProvider: {loud: true, tokenSecretRef: {name: token, key: token}, "+
		"extra: {a: [1]}}")).AwaitReady()
	first := note.Field("status.revision")

	n.edit(`"loud"`, `"louder"`, "var.loud", "var.louder", `variable "token"`, `variable "key"`, "var.token", "var.key",
		`output "echo"`, "variable \"owner\" {}\n"+`output "echo"`)
	n.offline("upgrade", n.flags[0], "--rename", "module.note:loud=louder", "--rename", "module.note:token=key")
	graft.Stop()
	graft = n.start(append(n.flags, "--webhook-url", "https://"+testenv.FreeAddress(t))...)
	expect.Contains(t, note.AwaitReason("InvalidSpec"), "new revision cannot be planned", "var.owner")
	note.Patch(`{"spec": {"forProvider": {"text": "edited"}}}`)
	note.Await("the edit", func() bool { return note.Field("status.atProvider.text") == "hello EDITED" })
	expect.Equal(t, "the revision", note.Field("status.revision"), first)
	shown := graft.Output() + n.kubectl("", "get", "managed,events", "-n", n.ns, "-o", "yaml")
	expect.Equal(t, "whether the secret shows", strings.Contains(shown, canary), false)
	expect.Equal(t, "whether the secret's resource has changed", strings.Contains(shown, `"]: Updated`), false)
	note.Delete().AwaitGone()
}

func TestAModulesObjectIsLikeAnyOther(t *testing.T) {
	const canary = "canary-5f0c7a91e2"
	n := newNotes(t)
	graft := n.start(n.flags...)
	n.kubectl("", "-n", n.ns, "create", "secret", "generic", "token", "--from-literal", "token="+canary)
	objects := n.apply(join(
		manifest("random.random/Pet", "reader", "forProvider: {}, valuesFrom: [{field: prefix, expression: module.note.a.text}]"),
		manifest("modules/Note", "a", "forProvider: {tokenSecretRef: {name: token, key: token}}, approvalPolicy: Manual, "+
			"writeConnectionSecretToRef: {name: a}, valuesFrom: [{field: text, expression: random_pet.source.id}]"),
		manifest("random.random/Pet", "source", "forProvider: {}"),
	))
	note := objects["Note/a"]
	note.AwaitReason("ApprovalRequired")
	shown := n.run("approve", "module.note/a", "-n", n.ns, "--yes")
	expect.Equal(t, "what the reader has", objects["Pet/reader"].AwaitReady().Field("status.atProvider.prefix"),
		"hello "+objects["Pet/source"].AwaitReady().Field("status.atProvider.id"))

	// Another object reads the outputs, and nothing else.
	for _, expression := range []string{"module.note.a.token", "terraform_data.note.input"} {
		nosy := n.create(manifest("random.random/Pet", "nosy", "forProvider: {}, valuesFrom: [{field: prefix, expression: "+expression+"}]"))
		nosy.Await("a refusal", func() bool { return nosy.Condition("Synced").Status == "False" })
		expect.Equal(t, "whether it is ready", nosy.Ready(), false)
		nosy.Delete().AwaitGone()
	}

	shown += n.planAll() + n.run("status", "-n", n.ns, "-o", "json") + graft.Output() +
		n.kubectl("", "get", "managed,events", "-n", n.ns, "-o", "yaml")
	expect.Equal(t, "whether the secret shows", strings.Contains(shown, canary), false)

	note.Annotate("graft.dev/prevent-destroy", "true")
	testenv.Eventually(t, func() error {
		if out, err := n.cluster.Kubectl(t, "", "delete", "notes.modules.m."+n.domain, "a", "-n", n.ns, "--dry-run=server"); err == nil {
			return fmt.Errorf("the deletion is admitted: %s", out)
		}
		return nil
	})
}

func TestAModuleWithoutItsProviderIsRefusedAtTheStart(t *testing.T) {
	n := newNotes(t)
	expect.Contains(t, n.run("run", "--namespace", n.home, n.flags[0], n.flags[2]), "give graft the provider hashicorp/local")
}
