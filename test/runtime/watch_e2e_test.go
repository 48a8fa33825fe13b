//go:build e2e

// Suite: losses

package runtime

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// The API server cuts off a watcher that it finds slow. On a busy machine that can be one that only drops the bytes.
func TestWatchKeepsUpWithABurst(t *testing.T) {
	l := prepareLedger(t, "")
	l.join(testenv.StartCluster(t))
	l.start("--kubeconfig", l.cluster.Kubeconfig)
	l.configureLedger()
	first := l.item("first", "", "").AwaitReady()

	cfg := rest.CopyConfig(l.cluster.Config)
	cfg.NextProtos = []string{"http/1.1"}
	api := discovery.NewDiscoveryClientForConfigOrDie(cfg).RESTClient()
	var controlCuts atomic.Int64
	testenv.Background(t, func(ctx context.Context) error {
		for ; ctx.Err() == nil; controlCuts.Add(1) {
			request := api.Get().AbsPath("apis", first.GetAPIVersion(), "items").Param("watch", "true").Timeout(0)
			request = request.Param("sendInitialEvents", "false").Param("resourceVersionMatch", "NotOlderThan")
			body, err := request.Stream(ctx)
			if err != nil {
				return err
			}
			_, _ = io.Copy(io.Discard, body)
		}
		return nil
	})

	const objects = 1000
	err := parallel.For(t.Context(), objects, func(i int) error {
		var obj unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(l.manifest("Item", fmt.Sprint("name: n", i), "forProvider: {}")), &obj); err != nil {
			return err
		}
		return l.cluster.Client.Create(t.Context(), &obj)
	}, parallel.Workers(16))
	if err != nil {
		t.Fatal(err)
	}
	for made := 0; made <= objects; {
		before := made
		testenv.Eventually(t, func() error {
			if made = l.ledger.Count(ledger.Create, ledger.Any); made < min(before+200, objects+1) {
				return fmt.Errorf("%d resources are created", made)
			}
			return nil
		})
	}
	cuts := 0
	for line := range strings.Lines(string(session.Must(api.Get().AbsPath("metrics").DoRaw(t.Context()))(t))) {
		if strings.HasPrefix(line, "apiserver_terminated_watchers_total") && strings.Contains(line, l.domain) {
			cuts += session.Must(strconv.Atoi(strings.Fields(line)[1]))(t)
		}
	}
	control := int(controlCuts.Load())
	t.Logf("the API server has cut graft off %d times, and the control %d times", cuts-control, control)
	if cuts-control > 2*control+3 {
		t.Error("graft is cut off more often than chance explains")
	}
}
