//go:build e2e

// Suite: changes

package runtime

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// status runs `graft status`, whose exit code is not 0 unless all is ready.
func (l *lane) status(args ...string) string {
	out, _ := l.cluster.RunGraft(l.t, append([]string{"status", "-n", l.ns}, args...)...)
	l.checkOutput("the status", []byte(out))
	return out
}

// logged returns the lines of graft's log that are about an Item and have a text.
func (l *lane) logged(name, text string) []string {
	return slices.DeleteFunc(strings.Split(l.graft.Output(), "\n"), func(line string) bool {
		return !strings.Contains(line, "Item "+l.ns+"/"+name+`"`) || !strings.Contains(line, text)
	})
}

func TestRunningWorkShows(t *testing.T) {
	l := prepareLedger(t, "  ledger_item: {timeouts: {update: 1h}}\n")
	l.args = slices.DeleteFunc(l.args, func(arg string) bool { return arg == "--verbose" })
	l.start()
	l.configureLedger()
	// during checks what an object shows while a call hangs, and then lets that go on.
	during := func(o *testenv.Object, op ledger.Op, operation string, words ...string) {
		l.t.Helper()
		o.Await("to be "+operation, func() bool { return o.Condition("Applying").Reason == operation })
		applying := o.Condition("Applying")
		since := "since " + applying.LastTransitionTime.UTC().Format(time.RFC3339)
		expect.Contains(l.t, o.AwaitReason("Applying"), append(words, "ledger_item", since, "Waiting for the provider")...)
		expect.Equal(l.t, "Reconciling", o.Condition("Reconciling").Reason, "Applying")
		expect.Contains(l.t, l.status(), "Waiting  Applying", applying.Message)
		expect.Contains(l.t, l.status("-o", "json"), `"operation":{"name":"`+operation+`"`)
		expect.Contains(l.t, l.status("--attention"), "Nothing needs attention.")
		l.ledger.Clear(op, o.GetName())
	}
	hang := func(ops ...ledger.Op) {
		for _, op := range ops {
			l.ledger.Inject(op, "slow", ledger.Hang)
		}
	}

	l.each("each operation, and its line in the default log", func(t *testing.T) {
		hang(ledger.Create, ledger.Update)
		o := l.create("Item", "slow", "forProvider: {name: slow}")
		during(o, ledger.Create, "Creating")
		expect.Equal(t, "Applying afterwards", o.AwaitReady().Condition("Applying").Reason, "")
		during(o.Patch("spec: {forProvider: {value: new}}"), ledger.Update, "Updating", "its timeout is 1h")
		o.AwaitReady()

		hang(ledger.Create, ledger.Destroy)
		during(o.Patch("spec: {replacementPolicy: DestroyFirst, forProvider: {zone: b}}"), ledger.Destroy, "DeletingToReplace")
		during(o, ledger.Create, "Creating")
		o.AwaitReady()

		hang(ledger.Create, ledger.Destroy)
		during(o.Patch("spec: {replacementPolicy: CreateFirst, forProvider: {zone: c}}"), ledger.Create, "CreatingReplacement")
		during(o, ledger.Destroy, "DeletingOld")
		o.AwaitReady()

		hang(ledger.Destroy)
		o.Patch("metadata: {finalizers: [" + o.GetFinalizers()[0] + ", example.org/other]}")
		during(o.Delete(), ledger.Destroy, "Deleting")
		o.Await("to be done", func() bool { return len(o.GetFinalizers()) == 1 && o.Condition("Applying").Reason == "" })
		o.Patch("metadata: {finalizers: null}").AwaitGone()

		l.graft.AwaitOutput("DeletedExternalResource")
		for reason, n := range map[string]int{
			"CreatedExternalResource": 3, "ReplacedExternalResource": 2, "DeletedOldResource": 2,
			"DeletedExternalResource": 1, "UpdatedExternalResource": 0,
		} {
			expect.Equal(t, "the lines with "+reason, len(l.logged("slow", reason)), n)
		}
		expect.Equal(t, "the lines with the type", len(l.logged("slow", "ledger_item")), len(l.logged("slow", "")))
	})

	l.each("a failure is logged once, and shown once for all that have it", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, ledger.Any, ledger.Fail)
		for i := range 3 {
			l.item(fmt.Sprint("failing-", i), "", "").AwaitReason("ReconcileError")
		}
		user := l.item("user", "", valueFrom("failing-0", "id"))
		awaitMessage(user, "waiting for Item "+l.ns+"/failing-0, which has no resource yet [ledger_item]")
		o := l.item("repeats", "", "")
		message := o.AwaitReason("ReconcileError")
		o.Reconcile().Reconcile()
		l.graft.AwaitOutput("/repeats")
		expect.Equal(t, "the lines of the failure", len(l.logged("repeats", "not synced")), 1)

		out := l.status("--attention")
		expect.Contains(t, out, "Cause 1: 4 objects are failing with ReconcileError", "They hold up 1 object.")
		expect.Equal(t, "how often it is told", strings.Count(out, strings.Split(message, ":")[0]), 1)
		expect.Contains(t, l.status("ledger_item/repeats", "ledger_item/failing-1"), message)
		expect.Contains(t, l.status("-o", "mermaid"), `["ledger_item/user<br>Waiting: InputUnavailable"]`, "n1 --> n5")
	})
}

func TestAPlanForReview(t *testing.T) {
	l := startLedger(t, "")
	item := func(actions string) string {
		return l.manifest("Item", "name: doc", manual+`, forProvider: {name: doc, value: '{"Action": [`+actions+`]}'}`)
	}
	o := l.cluster.Create(t, item(`"get"`))
	l.command("approve ledger_item/doc -n " + l.ns + " --digest " + awaitPlan(o, "Create"))
	o.AwaitReady()

	out, code := l.plan([]string{item(`"get", "put"`)}, "-o", "markdown")
	expect.Contains(t, out, "### Plan: 1 to update", "[ledger_item]",
		"```diff\n~ value: (JSON)\n~     Action:\n+         \"put\"\n")
	expect.Equal(t, "the exit code", code, 2)

	awaitPlan(o.Patch(`spec: {forProvider: {value: '{"Action": ["get", "put"]}'}}`), "Update")
	expect.Contains(t, l.command("approve ledger_item/doc --dry-run -n "+l.ns), "~ value: (JSON)", `    + "put"`)
	expect.Contains(t, l.status(), "~ value: (JSON)", `    + "put"`)
}
