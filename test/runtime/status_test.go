package runtime

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/command/status"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func TestStatus(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	viewer := l.user("viewer", "resources: [items], verbs: [get]")
	show := func(kubeconfig string, args ...string) (string, int) {
		cmd := testenv.Graft(t, append([]string{"status", "-n", l.ns, "--kubeconfig", kubeconfig}, args...)...)
		out, _ := cmd.CombinedOutput() // the exit code is returned
		return string(out), cmd.ProcessState.ExitCode()
	}
	network := l.item("network", "zone: a", "").AwaitReady()
	database := l.item("database", "", manual+", valuesFrom: [{field: value, expression: ledger_item.network.id}]")
	app := l.item("app", "", "dependsOn: [ledger_item.database]")
	digest := awaitPlan(database, "Create")
	app.AwaitReason("InputUnavailable")

	// The viewer may read neither records nor CRDs.
	out, code := show(viewer)
	tree := regexp.MustCompile(`(?ms)^ledger_item/network +Ready$.^└─ ledger_item/database +Pending +ApprovalRequired$.*` +
		"`graft approve .* --digest " + digest + "`" + `.*^   └─ ledger_item/app +Waiting +InputUnavailable$.*3 objects: 1 ready, 1 waiting, 1 pending`)
	if !tree.MatchString(out) || code != status.ExitNotReady {
		t.Fatalf("exit code %d with:\n%s", code, out)
	}
	t.Log("\n" + out)

	out, _ = show(l.cluster.Kubeconfig, "ledger_item/database", "-o", "json")
	var report status.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil || len(report.Objects) != 1 {
		t.Fatal(err, out)
	}
	expect.Equal(t, "the dependency", report.Objects[0].DependsOn[0].Name, "network")

	watch := testenv.Start(t, testenv.Graft(t, "status", "-n", l.ns, "--kubeconfig", viewer, "--watch", "--wait", "5m"))
	everywhere := testenv.Start(t, testenv.Graft(t, "status", "items.ledger.ledger.m."+l.domain, "-A", "--kubeconfig", l.cluster.Kubeconfig, "-w", "-o", "json"))
	watch.AwaitOutput("1 pending")
	everywhere.AwaitOutput(`"Pending":1`)
	l.command(strings.TrimPrefix(report.Objects[0].Commands[0], "graft "))
	expect.Equal(t, "the exit code once all are ready", watch.Wait(), 0)
	expect.Contains(t, watch.Output(), "3 objects: 3 ready.")
	everywhere.AwaitOutput(`"Ready":3`)
	everywhere.Stop()

	network.Patch("spec: {managementPolicies: [Observe, Delete], forProvider: {value: held}}").AwaitReady()
	expect.Equal(t, "what kubectl shows as pending", network.Field("status.pending"), "Update value (held by managementPolicies)")
	network.Delete().AwaitReason("DependantsRemain")
	app.Annotate(externalNameKey, "another").AwaitReason("ExternalNameChanged")
	out, code = show(viewer, "--wait", "1s")
	expect.Contains(t, out, "DependantsRemain  (being deleted)", "--destroy`", "Stopped  ExternalNameChanged", "--accept`")
	expect.Equal(t, "the exit code with a stopped object", code, status.ExitTrouble)

	for target, want := range map[string]string{"ledger_itme": "serves no type", "ledger_item/none": "no such object", "item/": "no name"} {
		out, code = show(l.cluster.Kubeconfig, target)
		expect.Contains(t, out, want)
		expect.Equal(t, "the exit code for "+target, code, 1)
	}
}
