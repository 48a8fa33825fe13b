//go:build e2e

// Suite: losses

package runtime

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// The API server removes some of these objects although graft's finalizer has just gone in.
func TestQuickDeletionsLeaveNothing(t *testing.T) {
	l := startLedger(t, "")
	l.item("first", "", "").AwaitReady().Delete().AwaitGone()
	ctx := context.Background()
	err := parallel.For(ctx, 1000, func(i int) error {
		var obj unstructured.Unstructured
		manifest := l.manifest("Item", fmt.Sprint("name: n", i), fmt.Sprintf("forProvider: {name: n%d}", i))
		if err := yaml.Unmarshal([]byte(manifest), &obj); err != nil {
			return err
		}
		if err := l.cluster.Client.Create(ctx, &obj); err != nil {
			return err
		}
		time.Sleep(time.Duration(rand.New(rand.NewPCG(1, uint64(i))).Int64N(int64(100 * time.Millisecond))))
		return l.cluster.Client.Delete(ctx, &obj)
	}, parallel.Workers(8))
	if err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, func() error {
		var records corev1.SecretList
		err := l.cluster.Client.List(ctx, &records, client.InNamespace(l.home), client.HasLabels{"graft.dev/record"})
		if left := len(l.ledger.Items()); err == nil && left+len(records.Items) > 0 {
			err = fmt.Errorf("%d resources and %d records are left", left, len(records.Items))
		}
		return err
	})
	t.Log("resources that were created and destroyed:", l.ledger.Count(ledger.Destroy, ledger.Any))
}

// After a kill in its create, the resource is adopted although its referent has been replaced meanwhile.
func TestResourceThatIsAdoptedAfterACrashIsNotForgotten(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	top := l.item("top", "zone: a", "replacementPolicy: CreateFirst").AwaitReady()
	l.ledger.Inject(ledger.Create, "kid", ledger.HangAfter)
	kid := l.item("kid", "", "replacementPolicy: CreateFirst, valuesFrom: [{field: zone, expression: ledger_item.top.id}]")
	l.awaitHanging(ledger.Create, "kid", 1)
	l.graft.Kill()
	l.ledger.Clear(ledger.Create, "kid")
	top.Patch("spec: {forProvider: {zone: b}}")
	l.start()
	top.Reconcile()
	l.follow(kid.AwaitReason("CreateUnconfirmed"), "--adopt", l.only("kid").ID)
	kid.Await("to take the answer", func() bool { return kid.GetAnnotations()["graft.dev/resolve"] == "" })
	kid.Reconcile().Delete().AwaitGone()
	for _, left := range l.ledger.Named("kid") {
		if !slices.ContainsFunc(l.listRecords(""), func(r listed) bool { return r.ID == left.ID }) {
			expect.Contains(t, kid.AwaitEvent("ResourceLeft"), left.ID)
		}
	}
}
