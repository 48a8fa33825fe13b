//go:build e2e

// Suite: losses

package runtime

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/testing/testenv"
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
