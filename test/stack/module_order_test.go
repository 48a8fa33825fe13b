//go:build e2e

// Suite: modules

package stack

import (
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func TestOneAnswerCoversAReplacementThroughAModule(t *testing.T) {
	n := newNotes(t)
	n.edit(`"note" { input = var.loud ? upper(var.text) : var.text }`, `"note" {
  input            = var.text
  triggers_replace = var.text
}`)
	n.offline("init", n.flags[0])
	n.start(n.flags...)
	objects := n.applyAndAwait(
		manifest("random.random/Pet", "source", "forProvider: {prefix: first}"),
		manifest("modules/Note", "a", "forProvider: {}, valuesFrom: [{field: text, expression: random_pet.source.id}]"),
		manifest("random.random/Pet", "reader", "forProvider: {}, valuesFrom: [{field: prefix, expression: module.note.a.text}]"),
	)
	source, reader := objects["Pet/source"], objects["Pet/reader"]
	change := func(prefix, reason string, command ...string) {
		t.Helper()
		source.Patch(`{"spec": {"forProvider": {"prefix": "` + prefix + `"}}}`).AwaitReason(reason)
		expect.Contains(t, n.run(append(command, "random_pet/source", "-n", n.ns)...), "also affects",
			"/a: DestroyThenCreate", "terraform_data.note: replace", "(known after apply)", "/reader: DestroyThenCreate")
		reader.Await("the new value", func() bool { return strings.HasPrefix(reader.Field("status.atProvider.prefix"), "hello "+prefix) })
		for _, o := range objects {
			o.AwaitReady()
		}
	}
	change("second", "ReplacementRequired", "resolve", "--replace")

	source.Patch(`{"spec": {"replacementPolicy": "DestroyFirst"}}`)
	for _, o := range objects {
		o.Patch(`{"spec": {"approvalPolicy": "Manual"}}`).AwaitReady()
	}
	change("third", "ApprovalRequired", "approve", "--yes")
}
