package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

var (
	queued = providerDesc("graft_queue_depth",
		"Objects that are waiting. In the queues 'changes', 'retries' and 'polls' they wait for a worker, "+
			"in 'applies' for room under --max-applies, and in 'processes' for a provider process.", "queue")
	inFlight = providerDesc("graft_in_flight",
		"How many 'workers', 'reconciles' and 'applies' are in use.", "what")
	processes = providerDesc("graft_provider_processes",
		"Provider processes: 'all' of them, those 'stalled' by a slow call, and the 'solitary' ones that "+
			"each serve an object which has crashed the provider.", "sort")
	starts  = providerDesc("graft_provider_starts_total", "Provider processes that were started.")
	crashes = providerDesc("graft_provider_crashes_total",
		"Provider processes that ended without graft stopping them.")

	loads sync.Map // provider name to *Load
)

func providerDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"provider"}, labels...), nil)
}

// Load is where one provider's queues and processes are counted.
type Load struct {
	Scheduler func() schedule.Stats
	Pool      func() plugin.Stats
}

// CountLoad has a provider's load counted at each scrape, until stop is called.
func CountLoad(provider string, l *Load) (stop func()) {
	loads.Store(provider, l)
	return func() { loads.CompareAndDelete(provider, l) }
}

func collectLoads(out chan<- prometheus.Metric) {
	for key, value := range loads.Range {
		provider, load := key.(string), value.(*Load)
		s, pool := load.Scheduler(), load.Pool()
		for desc, counts := range map[*prometheus.Desc]map[string]int{
			queued: {
				"changes": s.Urgent, "retries": s.Soon, "polls": s.Routine,
				"applies": s.NeedPermit, "processes": pool.Waiting,
			},
			inFlight:  {"workers": s.Workers, "reconciles": s.Turns, "applies": s.Applies},
			processes: {"all": pool.Processes, "stalled": pool.Stalled, "solitary": pool.Isolated},
		} {
			for label, n := range counts {
				out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), provider, label)
			}
		}
		out <- prometheus.MustNewConstMetric(starts, prometheus.CounterValue, float64(pool.Starts), provider)
		out <- prometheus.MustNewConstMetric(crashes, prometheus.CounterValue, float64(pool.Crashes), provider)
	}
}
