package runtime

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

const manual = "approvalPolicy: Manual"

// awaitPlan waits for a plan of the present spec that has that action and no approval, and returns its digest.
func awaitPlan(o *testenv.Object, action string) string {
	return o.Await("to have a plan to "+action, func() bool {
		return o.Reason() == "ApprovalRequired" && o.Field("status.plan.action") == action && o.Field("status.plan.approved") == ""
	}).Field("status.plan.digest")
}

// target names an object for a command.
func target(o *testenv.Object) string {
	return fmt.Sprintf("%s.%s/%s -n %s", o.GetKind(), o.GroupVersionKind().Group, o.GetName(), o.GetNamespace())
}

func (l *lane) approve(o *testenv.Object, action string) (shown string) {
	l.t.Helper()
	return l.command("approve " + target(o) + " --digest " + awaitPlan(o, action))
}

// refused runs a command that must fail, and returns what it says.
func (l *lane) refused(line string) string {
	l.t.Helper()
	out, err := l.cluster.RunGraft(l.t, strings.Fields(line)...)
	if err == nil {
		l.t.Fatalf("graft %s has succeeded: %s", line, out)
	}
	return out
}

// user returns a kubeconfig for someone who may read the lane's objects in ns, and do what the further rule says.
func (l *lane) user(name, rule string) (kubeconfig string) {
	group := "ledger.ledger.m." + l.domain
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: %s, namespace: %s}"
	l.cluster.Create(l.t, fmt.Sprintf("{"+rbac+", kind: Role, rules: [{apiGroups: [%s], resources: ['*'], verbs: [get, list, watch]}, {apiGroups: [%[3]s], %s}]}",
		name, l.ns, group, rule))
	l.cluster.Create(l.t, fmt.Sprintf("{"+rbac+", kind: RoleBinding, roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}", name, l.ns))
	// The API server learns of a binding from a watch.
	testenv.Eventually(l.t, func() error {
		_, err := l.cluster.Kubectl(l.t, "", "auth", "can-i", "list", "items."+group, "-n", l.ns, "--as", name)
		return err
	})
	config := session.Must(clientcmd.LoadFromFile(l.cluster.Kubeconfig))(l.t)
	for _, auth := range config.AuthInfos {
		auth.Impersonate = name
	}
	return writeFile(l.t, string(session.Must(clientcmd.Write(*config))(l.t)))
}

func TestApproval(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "  ledger_entry: {approvalPolicy: Manual}\n")

	l.each("each step of a life waits", func(t *testing.T) {
		o := l.item("life", "value: a, zone: x", manual+", replacementPolicy: DestroyFirst")
		message := o.AwaitReason("ApprovalRequired")
		l.did("life", 0, 0, 0)
		expect.Equal(t, "the finalizers before any approval", len(o.GetFinalizers()), 0)
		expect.Contains(t, l.refused("approve "+target(o)), `+ value: "a"`, "nothing was approved")
		l.follow(message, "approve", "")
		o.AwaitReady()
		expect.Equal(t, "the plan of a resource that is in order", o.Field("status.plan")+o.Field("status.pending"), "")

		awaitPlan(o.Patch("spec: {forProvider: {value: b}}"), "Update")
		table := session.Must(l.cluster.Kubectl(t, "", "get", "items.ledger.ledger.m."+l.domain, "life", "-n", l.ns))(t)
		expect.Contains(t, table, "PENDING", "Update value", "ApprovalRequired")
		expect.Contains(t, l.approve(o, "Update"), `~ value: "a" → "b"`)
		o.AwaitReady()

		drifted := l.only("life")
		drifted.Value = "drifted"
		l.ledger.Put(drifted)
		expect.Contains(t, l.approve(o.Reconcile(), "Update"), `"drifted" → "b"`)
		o.AwaitReady()
		l.did("life", 1, 2, 0)

		expect.Contains(t, l.approve(o.Patch("spec: {forProvider: {zone: z}}"), "DestroyThenCreate"), "forces replacement", "The new resource")
		o.AwaitReady()
		l.approve(o.Patch("spec: {replacementPolicy: CreateFirst, forProvider: {zone: w}}"), "CreateThenDestroy")
		o.AwaitReady()
		l.did("life", 3, 2, 2)

		awaitPlan(o.Delete(), "Destroy")
		l.did("life", 3, 2, 2)
		l.approve(o, "Destroy")
		o.AwaitGone()
		l.did("life", 3, 2, 3)
	})

	l.each("an object that was never approved leaves nothing", func(*testing.T) {
		o := l.item("never", "", manual)
		awaitPlan(o, "Create")
		o.Delete().AwaitGone()
		l.awaitRecords(0)
	})

	l.each("a proposal is no resource, so the object can still adopt one", func(t *testing.T) {
		o := l.item("found", "value: spec", manual)
		awaitPlan(o, "Create")
		l.ledger.Put(ledger.Item{ID: "id-found", Name: "found", Value: "theirs"})
		awaitPlan(o.Annotate(externalNameKey, "id-found"), "Update")
		manifest := writeFile(t, l.manifest("Item", "name: found", "forProvider: {name: found, value: next}, "+manual))
		expect.Contains(t, l.refused("plan -f "+manifest+" "+strings.Join(l.args[1:5], " ")+" --sandbox-write "+l.ledger.Dir), "Held back: It needs approval")

		l.ledger.Inject(ledger.Update, "found", ledger.Hang)
		l.approve(o, "Update")
		o.AwaitReason("Applying")
		expect.Contains(t, l.refused("status "+target(o)), "Waiting  Applying")
		l.ledger.Clear(ledger.Update, "found")
		o.Await("to have no plan", func() bool { return o.Field("status.plan") == "" })
		l.did("found", 0, 1, 0)
	})

	l.each("a long value is shown whole, or said to be cut", func(t *testing.T) {
		long := strings.Repeat("x", 20_000) + "end"
		o := l.item("long", "value: "+long, manual)
		awaitPlan(o, "Create")
		expect.Contains(t, l.command("approve --dry-run "+target(o)), long)
		expect.Contains(t, l.approve(o.Patch("spec: {forProvider: {value: "+strings.Repeat(long, 10)+"}}"), "Create"), "too large to show whole")
		o.AwaitReady()
	})

	l.each("no object lowers its kind's policy, and editors cannot approve", func(t *testing.T) {
		o := l.create("Entry", "strict", "forProvider: {name: strict}, approvalPolicy: Automatic")
		digest := awaitPlan(o, "Create")
		as := func(kubeconfig string) (string, error) {
			out, err := testenv.Graft(t, "approve", "ledger_entry/strict", "-n", l.ns, "--digest", digest, "--kubeconfig", kubeconfig).CombinedOutput()
			return string(out), err
		}
		out, _ := as(l.user("editor", "resources: [entries], verbs: ['*']"))
		expect.Contains(t, out, "permission to patch the status")
		o.Patch(fmt.Sprintf("status: {plan: {approved: %q}}", digest)).Reconcile()
		l.did("strict", 0, 0, 0)
		if out, err := as(l.user("approver", "resources: [entries/status], verbs: [patch]")); err != nil {
			t.Fatal(err, out)
		}
		o.AwaitReady()
	})

	l.each("a secret changes the digest, which shows nothing of it", func(t *testing.T) {
		secret := l.secret(l.ns, "input", "password", canary+"-1")
		o := l.item("secret", "passwordWoSecretRef: {name: input, key: password}, passwordWoVersion: 1", manual)
		digests := map[string]bool{}
		for _, next := range []string{"-2", "-1", "-3"} {
			digest := awaitPlan(o, "Create")
			digests[digest] = true
			expect.Equal(t, "the digest of the same plan", awaitPlan(o.Reconcile(), "Create"), digest)
			secret.Patch("stringData: {password: " + canary + next + "}")
			o.Await("to have another plan", func() bool { return o.Field("status.plan.digest") != digest })
			expect.Contains(t, l.refused("approve "+target(o)+" --digest "+digest), "review it again")
		}
		expect.Equal(t, "the digests of the passwords 1, 2 and 1", len(digests), 3)
		l.checkOutput("graft approve", []byte(l.approve(o, "Create")))
		o.AwaitReady()
		expect.Equal(t, "the password", l.only("secret").PasswordWO, canary+"-3")
	})

	l.each("an approval is for one try", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, "once", ledger.Fail)
		o := l.item("once", "", manual)
		first := awaitPlan(o, "Create")
		l.approve(o, "Create")
		o.Await("to have another plan", func() bool { return o.Field("status.plan.digest") != "" && o.Field("status.plan.digest") != first })
		expect.Contains(t, o.AwaitReason("ApprovalRequired"), "The last apply failed")
		l.ledger.Clear(ledger.Create, "once")
		o.Reconcile()
		l.did("once", 0, 0, 0)
		l.approve(o, "Create")
		o.AwaitReady()

		l.ledger.Inject(ledger.Destroy, "once", ledger.Fail)
		l.approve(o.Patch("spec: {forProvider: {value: unprotected}}").Delete(), "Destroy")
		awaitPlan(o, "UpdateThenDestroy")
		l.ledger.Clear(ledger.Destroy, "once")
		l.approve(o.Reconcile(), "UpdateThenDestroy")
		o.AwaitGone()
		l.did("once", 1, 1, 1)
	})

	l.each("graft's own status write keeps an approval that crosses it", func(t *testing.T) {
		o := l.item("crossed", "", manual)
		digest := awaitPlan(o, "Create")
		var crossed atomic.Bool
		l.proxy.Meddle(func(r testenv.Request, forward func()) bool {
			if r.Method == http.MethodPatch && strings.HasSuffix(r.Path, "/crossed/status") && !crossed.Swap(true) {
				if out, err := l.cluster.RunGraft(t, strings.Fields("approve "+target(o)+" --digest "+digest)...); err != nil {
					t.Error(err, out)
				}
			}
			forward()
			return true
		})
		defer l.proxy.Meddle(nil)
		l.cluster.Get(t, l.manifest("Item", "name: crossed", "")).Reconcile().AwaitReady()
	})

	l.each("a selection", func(t *testing.T) {
		var chosen []*testenv.Object
		for _, name := range []string{"first", "second"} {
			chosen = append(chosen, l.cluster.Create(t, l.manifest("Item", "name: "+name+", labels: {batch: one}", manual+", forProvider: {}")))
			awaitPlan(chosen[len(chosen)-1], "Create")
		}
		left := l.item("left", "", manual)
		digest := awaitPlan(left, "Create")
		expect.Contains(t, l.command("approve --all --dry-run -n "+l.ns), "/first", "/second", "/left")
		expect.Contains(t, l.refused("approve --all --digest unknown -n "+l.ns), `the digest "unknown"`)
		l.command("approve -l batch=one --yes -n " + l.ns)
		for _, o := range chosen {
			o.AwaitReady()
		}
		expect.Equal(t, "the digest of the one left out", awaitPlan(left.Reconcile(), "Create"), digest)
	})

	l.each("a healthy resource is replaced on demand, by name only", func(t *testing.T) {
		o := l.item("leaked", "", "").AwaitReady()
		old := l.only("leaked")
		expect.Contains(t, l.command("resolve ledger_item --all --replace -n "+l.ns), "No object is stopped")
		l.command("resolve ledger_item/leaked --replace -n " + l.ns)
		o.Await("to have another resource", func() bool { return o.Ready() && o.Field("status.atProvider.id") != old.ID })
		expect.Equal(t, "whether the secret is the old one", l.only("leaked").Secret == old.Secret, false)

		o.Patch("spec: {" + manual + "}").AwaitReady()
		l.command("resolve ledger_item/leaked --replace -n " + l.ns)
		awaitPlan(o, "DestroyThenCreate")
		expect.Contains(t, o.Patch("spec: {forProvider: {zone: other}}").AwaitReason("ReplacementRequired"), "have changed since the answer was given")
		l.did("leaked", 2, 0, 1)
	})
}
