//go:build e2e

// Suite: changes

package runtime

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/command/rescue"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

// plan runs `graft plan` with the lane's settings.
func (l *lane) plan(manifests []string, flags ...string) (output string, code int) {
	l.t.Helper()
	settings := slices.DeleteFunc(slices.Clone(l.args[1:]), func(arg string) bool { return arg == "--verbose" })
	args := slices.Concat([]string{"plan", "-f", "-", "--kubeconfig", l.cluster.Kubeconfig}, settings, flags)
	cmd := testenv.Graft(l.t, args...)
	cmd.Stdin = strings.NewReader(strings.Join(manifests, "\n---\n"))
	out, _ := cmd.CombinedOutput() // the exit code is returned
	l.checkOutput("the plan", out)
	return string(out), cmd.ProcessState.ExitCode()
}

func TestRenaming(t *testing.T) {
	l := startLedger(t, "  ledger_item: {fields: {password: {generateField: generatePassword}}}\n")
	item := func(name, app, resource, spec string) string {
		return l.manifest("Item", "name: "+name+", labels: {app: "+app+"}", "forProvider: {name: "+resource+"}, "+spec)
	}
	orphans := func() (all []rescue.Summary) {
		if err := json.Unmarshal([]byte(l.command("records list --orphans -o json --namespace "+l.home)), &all); err != nil {
			l.t.Fatal(err)
		}
		return all
	}

	l.each("the resource, its Secrets and its dependants go to the new object", func(t *testing.T) {
		const spec = "writeConnectionSecretToRef: {name: db}, forProvider: {name: db, generatePassword: true, " +
			"passwordSecretRef: {name: generated, key: text}}"
		before := l.create("Item", "before", spec).AwaitReady()
		app := l.item("app", "", valueFrom("before", "id")).AwaitReady()
		made := l.only("db")

		after := l.create("Item", "after", spec+", movedFrom: before").AwaitReady()
		expect.Contains(t, before.AwaitReason("Moved"), "after")
		for _, name := range []string{"db", "generated"} {
			secret := l.cluster.Secret(t, l.ns, name)
			expect.Equal(t, "whether "+name+" exists", secret.Exists(), true)
			expect.Equal(t, "its owner", secret.GetOwnerReferences()[0].UID, after.GetUID())
		}
		before.Delete().AwaitGone()
		l.awaitRecords(2)
		expect.Equal(t, "the secret", l.cluster.Secret(t, l.ns, "db").Data("attribute.secret"), made.Secret)
		expect.Equal(t, "the dependant's reason", app.Reconcile().Reason(), "ReconcileSuccess")
		late := l.item("late", "", valueFrom("before", "id"))
		expect.Contains(t, late.AwaitReason("InputUnavailable"), "renamed to after")
		l.did("db", 1, 0, 0)
		l.did("app", 1, 0, 0)

		expect.Contains(t, after.Delete().AwaitReason("DependantsRemain"), "app")
		app.Delete().AwaitGone()
		after.AwaitGone()
		l.did("db", 1, 0, 1)
	})

	l.each("the plan says what the controller then does", func(t *testing.T) {
		before := l.cluster.Create(t, item("old", "shop", "kept", "")).AwaitReady()
		adopter := strings.Replace(item("new", "shop", "kept", ""), "labels:",
			"annotations: {"+externalNameKey+": "+externalName(before)+"}, labels:", 1)
		out, code := l.plan([]string{adopter}, "--prune", "app=shop")
		expect.Contains(t, out, "ResourceClaimed", "- Item "+l.ns+"/old: destroy", "Plan: 1 to destroy, 1 failed.")
		expect.Equal(t, "the exit code", code, 1)
		after := l.cluster.Create(t, adopter)
		after.AwaitReason("ResourceClaimed")

		renamed := strings.Replace(adopter, "spec: {", "spec: {movedFrom: old, ", 1)
		user := item("user", "shop", "user", valueFrom("new", "id"))
		out, code = l.plan([]string{user, renamed}, "--prune", "app=shop")
		expect.Contains(t, out, "/new: move from old", "/old: delete the object; its resource moves to new",
			`+ value: "`+externalName(before)+`"`, "Plan: 1 to create, 1 to move.")
		expect.Equal(t, "the exit code", code, 2)
		after.Patch("spec: {movedFrom: old}")
		before.Delete().AwaitGone()
		after.AwaitReady()
		l.did("kept", 1, 0, 0)
		out, code = l.plan([]string{renamed}, "--prune", "app=shop")
		expect.Equal(t, "the exit code of "+out, code, 0)
	})

	l.each("a plan of deletions names what holds each back", func(t *testing.T) {
		for name, spec := range map[string]string{
			"base": "", "left": "managementPolicies: [Observe, Create]", "rewired": "", "top": valueFrom("rewired", "id"),
		} {
			l.cluster.Create(t, item(name, "mall", name, spec))
		}
		l.cluster.Create(t, item("guarded", "mall", "guarded", "")).AwaitReady().Annotate("graft.dev/prevent-destroy", "true")
		l.item("outside", "", "dependsOn: [ledger_item.base, ledger_item.left, ledger_item.top]").AwaitReady()
		out, _ := l.plan([]string{item("top", "mall", "top", "")}, "--prune", "app=mall")
		expect.Contains(t, out, "/left: delete the object, and leave any resource", "forbids destroying it",
			"/rewired: destroy (no longer in the manifests) [ledger_item]\n\n", l.ns+"/outside [ledger_item]. Delete them or remove",
			"3 to destroy, 1 to forget, 2 of these held back")
		for selector, want := range map[string]string{"": "needs a label selector", "app in": "takes a label selector"} {
			out, _ = l.plan(nil, "--prune", selector)
			expect.Contains(t, out, want)
		}
	})

	l.each("both changes are made while graft is down, the deletion first", func(t *testing.T) {
		before := l.create("Named", "first", "forProvider: {value: a}").AwaitReady()
		l.graft.Stop()
		before.Delete()
		after := l.create("Named", "second", "movedFrom: first, forProvider: {value: a}")
		l.start()
		before.AwaitGone()
		expect.Equal(t, "the external name", externalName(after.AwaitReady()), "first")
		l.did("first", 1, 0, 0)
		l.did("second", 0, 0, 0)
	})

	l.each("a released record is taken over, and a rename is undone by another", func(t *testing.T) {
		l.create("Item", "a", "forProvider: {name: ab}, managementPolicies: [Observe, Create]").AwaitReady().Delete().AwaitGone()
		b := l.create("Item", "b", "forProvider: {name: ab}, movedFrom: a").AwaitReady()
		a := l.create("Item", "a", "forProvider: {name: ab}, movedFrom: b")
		a.AwaitReason("AwaitingMove")
		b.Delete().AwaitGone()
		a.AwaitReady()
		l.did("ab", 1, 0, 0)
	})

	l.each("a move that cannot be made destroys nothing", func(t *testing.T) {
		old, twin := l.item("one", "", "").AwaitReady(), l.item("two", "", "").AwaitReady()
		twin.Patch("spec: {movedFrom: one}").AwaitReady()
		expect.Contains(t, old.Delete().AwaitReason("MoveBlocked"), "has a resource of its own")
		l.did("one", 1, 0, 0)
		twin.Patch("spec: {movedFrom: team/one}").AwaitReason("InvalidSpec")
		old.AwaitGone()
		l.did("one", 1, 0, 1)
		l.item("fresh", "", "movedFrom: never").AwaitReady()
	})

	l.each("a record is given to another namespace", func(t *testing.T) {
		other := l.ns + "-other"
		l.namespace(other)
		old := l.item("here", "", "managementPolicies: [Observe, Create]").AwaitReady()
		name, made := l.recordOf(old).GetName(), l.only("here")
		claim := func(to string) string {
			out, _ := l.cluster.RunGraft(t, "records", "claim", name, "--to", to, "--namespace", l.home)
			return out
		}
		expect.Contains(t, claim(other+"/there"), "owns this record")
		old.Delete().AwaitGone()
		expect.Contains(t, claim("there"), "NAMESPACE/NAME")
		expect.Contains(t, claim(l.ns+"/fresh"), "has the record")
		expect.Contains(t, claim(other+"/there"), "claimed")
		spec := "forProvider: {name: here}, writeConnectionSecretToRef: {name: there}"
		l.cluster.Create(t, l.manifest("Item", "name: there, namespace: "+other, spec)).AwaitReady()
		expect.Equal(t, "the secret", l.cluster.Secret(t, other, "there").Data("attribute.secret"), made.Secret)
		expect.Equal(t, "the records that no object owns", len(orphans()), 0)
		l.did("here", 1, 0, 0)
	})
}
