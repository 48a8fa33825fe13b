//go:build e2e

// Suite: changes

package runtime

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// TestApprovalRaces approves a plan while the spec, a secret or the resource changes, or graft is killed.
func TestApprovalRaces(t *testing.T) {
	t.Parallel()
	l, random := startItems(t), rand.New(rand.NewPCG(16, 16))
	password := canary + "-first"
	secret := l.secret(l.ns, "input", "password", password)
	o := l.item("raced", "value: first, passwordSecretRef: {name: input, key: password}", manual)
	l.approve(o, "Create")
	o.AwaitReady()

	drift := func() {
		item := l.only("raced")
		item.Tags = map[string]string{"drift": fmt.Sprint(random.Int())}
		l.ledger.Put(item)
	}
	changePassword := func() {
		password = fmt.Sprint(canary, random.Int())
		secret.Patch("stringData: {password: " + password + "}")
	}
	restart := func() { l.graft.Kill(); l.start() }
	disturbances := []func(){func() { o.Patch("spec: {forProvider: {value: unseen}}") }, changePassword, drift}
	applied := 0
	for round := range 20 {
		value := fmt.Sprint("shown-", round)
		digest := awaitPlan(o.Patch("spec: {forProvider: {value: "+value+"}}").Reconcile(), "Update")
		shownPassword, before := password, l.ledger.Count(ledger.Update, "raced")
		// The patch has no guard of its own, so that all rests on the controller.
		approval := fmt.Sprintf(`{"status": {"plan": {"approved": %q}}}`, digest)
		approve := func() {
			patch := client.RawPatch(types.MergePatchType, []byte(approval))
			if err := l.cluster.Client.Status().Patch(t.Context(), o.DeepCopy(), patch); err != nil {
				t.Fatal(err)
			}
		}
		disturb, mayApply := disturbances[round%len(disturbances)], true
		switch {
		case round < len(disturbances):
			// graft learns of the change and the approval at once.
			l.graft.Stop()
			approve()
			disturb()
			l.start()
			mayApply = false
		case round == len(disturbances):
			approve()
			restart()
		default:
			// The change comes before, during or after the apply.
			approve()
			time.Sleep(time.Millisecond << random.IntN(9))
			disturbances[round%2]()
		}
		o.Reconcile().Reconcile()
		item, updates := l.only("raced"), l.ledger.Count(ledger.Update, "raced")-before
		if updates > 1 || updates == 1 && (!mayApply || item.Value != value || item.Password != shownPassword) {
			t.Fatalf("round %d: %d updates have led to %+v, but the plan showed %s", round, updates, item, value)
		}
		applied += updates
	}
	t.Logf("%d of the approved plans were applied", applied)
	l.approve(o.Patch("spec: {forProvider: {value: last}}").Reconcile(), "Update")
	o.AwaitReady()
	expect.Equal(t, "the value", l.only("raced").Value, "last")
}
