// Package admission_test measures what validation at admission adds to a burst of creates.
package admission_test

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/graft-k8s/graft/internal/testenv"
	"github.com/graft-k8s/graft/internal/testenv/tool"
)

const objects = 1000

func BenchmarkCreates(b *testing.B) {
	cluster := testenv.StartCluster(b)
	runs := 0
	for _, mode := range []string{"off", "on"} {
		b.Run("admission="+mode, func(b *testing.B) {
			for b.Loop() {
				runs++
				burst(b, cluster, fmt.Sprint("run", runs), mode == "on")
			}
		})
	}
}

// burst reports the time from the first create until every object is Ready, and the CPU time of graft and its providers.
func burst(b *testing.B, cluster *testenv.Cluster, namespace string, admission bool) {
	metrics, probes := testenv.FreeAddress(b), testenv.FreeAddress(b)
	args := []string{"--provider", tool.Provider(b, "random"), "--include", "random_string", "--namespace", namespace,
		"--shard", namespace, "--selector", "run=" + namespace, "--metrics-bind-address", metrics, "--health-probe-bind-address", probes}
	if admission {
		args = append(args, "--webhook-url", "https://"+testenv.FreeAddress(b))
	}
	graft := cluster.StartGraft(b, args...)
	graft.AwaitReady(probes)
	start := time.Now()
	var creates errgroup.Group
	creates.SetLimit(8)
	for i := range objects {
		creates.Go(func() error {
			return cluster.Client.Create(b.Context(), &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "random.random.m.graft.dev/v1alpha1", "kind": "String",
				"metadata": map[string]any{"namespace": namespace, "name": fmt.Sprint("s", i), "labels": map[string]any{"run": namespace}},
				"spec":     map[string]any{"forProvider": map[string]any{"length": 16}},
			}})
		})
	}
	if err := creates.Wait(); err != nil {
		b.Fatal(err)
	}
	testenv.Eventually(b, func() error {
		if n := testenv.Metric(b, metrics, "crossplane_managed_resource_ready", ""); n < objects {
			return fmt.Errorf("%v objects are ready", n)
		}
		return nil
	})
	b.ReportMetric(time.Since(start).Seconds(), "s-to-ready")
	b.ReportMetric(testenv.Metric(b, metrics, "controller_runtime_webhook_requests_total", ""), "webhook-calls")
	graft.Stop()
	b.ReportMetric((graft.ProcessState.UserTime() + graft.ProcessState.SystemTime()).Seconds(), "cpu-s")
	b.ReportMetric(0, "ns/op")
}
