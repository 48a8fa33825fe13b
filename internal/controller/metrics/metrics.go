// Package metrics holds the Prometheus metrics of the controller.
package metrics

import (
	"strconv"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
)

// The crossplane_ metrics have Crossplane's names, labels and buckets, for the dashboards made for them.
var (
	shortBuckets = prometheus.ExponentialBuckets(10e-9, 10, 10)
	longBuckets  = []float64{1, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600}

	detectionSeconds = histogram("first_time_to_reconcile", "Time from an object's creation to its first status.", shortBuckets)
	readinessSeconds = histogram("first_time_to_readiness", "Time from an object's creation until it is first Ready.", longBuckets)
	deletionSeconds  = histogram("deletion", "Time from an object's deletion to the removal of its finalizer.", longBuckets)
	driftSeconds     = histogram("drift", "Time since a resource that has drifted was last seen to match.", shortBuckets)

	calls = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "graft_provider_calls_total",
		Help: "Calls to the provider, by call, Terraform type and whether they failed.",
	}, []string{"call", "type", "failed"})
	callSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "graft_provider_call_duration_seconds", Help: "Duration of calls to the provider.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 12),
	}, []string{"call"})

	objectCollector objectCounts
)

func histogram(name, help string, buckets []float64) *prometheus.HistogramVec {
	opts := prometheus.HistogramOpts{Name: "crossplane_managed_resource_" + name + "_seconds", Help: help, Buckets: buckets}
	return prometheus.NewHistogramVec(opts, []string{"gvk"})
}

// Register adds the metrics to controller-runtime's registry. It ignores a name that is taken, as a manager may also
// run Crossplane's own reconcilers.
var Register = sync.OnceFunc(func() {
	for _, c := range []prometheus.Collector{
		detectionSeconds, readinessSeconds, deletionSeconds, driftSeconds, calls, callSeconds, &objectCollector,
		failingProviders, prometheus.CollectorFunc(collectLoads),
		// controller-runtime registers these only in a program that has one of its own controllers.
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	} {
		_ = ctrlmetrics.Registry.Register(c)
	}
})

// CountCall records one provider call. It fits plugin.PoolOptions.OnCall.
func CountCall(call, typeName string, took time.Duration, failed bool) {
	calls.WithLabelValues(call, typeName, strconv.FormatBool(failed)).Inc()
	callSeconds.WithLabelValues(call).Observe(took.Seconds())
}

func gvkLabel(k *kind.Kind) string {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Reconcile.Name, Kind: k.Kind}.String()
}

// CountFirstStatus records an object's age at its first status.
func CountFirstStatus(k *kind.Kind, age time.Duration) { count(detectionSeconds, k, age) }

// CountFirstReady records an object's age when it is first Ready.
func CountFirstReady(k *kind.Kind, age time.Duration) { count(readinessSeconds, k, age) }

// CountDeletion records how long an object's deletion took.
func CountDeletion(k *kind.Kind, took time.Duration) { count(deletionSeconds, k, took) }

// CountDrift records how long ago a resource that has drifted last matched its spec.
func CountDrift(k *kind.Kind, since time.Duration) { count(driftSeconds, k, since) }

func count(h *prometheus.HistogramVec, k *kind.Kind, d time.Duration) {
	h.WithLabelValues(gvkLabel(k)).Observe(d.Seconds())
}

// objectCounts counts the watched objects when it is scraped.
type objectCounts struct{ watches sync.Map }

type objectClient = *managed.Client[managed.Spec]

// CountObjects has a kind's objects counted at each scrape, until stop is called.
func CountObjects(k *kind.Kind, objects objectClient) (stop func()) {
	objectCollector.watches.Store(objects, k)
	return func() { objectCollector.watches.Delete(objects) }
}

var (
	existing = prometheus.NewDesc("crossplane_managed_resource_exists", "Objects of the kind.", []string{"gvk"}, nil)
	ready    = prometheus.NewDesc("crossplane_managed_resource_ready", "Objects of the kind that are Ready.", []string{"gvk"}, nil)
	synced   = prometheus.NewDesc("crossplane_managed_resource_synced", "Objects of the kind that are Synced.", []string{"gvk"}, nil)
	failing  = prometheus.NewDesc("graft_objects_not_synced",
		"Objects of the kind that are not Synced, by the reason of that condition.", []string{"gvk", "reason"}, nil)
)

func (*objectCounts) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{existing, ready, synced, failing} {
		out <- desc
	}
}

func (c *objectCounts) Collect(out chan<- prometheus.Metric) {
	for watched, k := range c.watches.Range {
		objects, gvk := watched.(objectClient).All(), gvkLabel(k.(*kind.Kind))
		counts, reasons := map[*prometheus.Desc]int{existing: len(objects), ready: 0, synced: 0}, map[xpv2.ConditionReason]int{}
		for _, obj := range objects {
			if obj.Status.Is(xpv2.TypeReady) {
				counts[ready]++
			}
			if reason := obj.Status.Condition(xpv2.TypeSynced).Reason; obj.Status.Is(xpv2.TypeSynced) {
				counts[synced]++
			} else if reason != "" && reason != managed.ReasonApplying {
				reasons[reason]++
			}
		}
		for desc, n := range counts {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), gvk)
		}
		for reason, n := range reasons {
			out <- prometheus.MustNewConstMetric(failing, prometheus.GaugeValue, float64(n), gvk, string(reason))
		}
	}
}
