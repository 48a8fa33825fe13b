package metrics

import "github.com/prometheus/client_golang/prometheus"

var failingProviders = prometheus.NewGaugeVec(prometheus.GaugeOpts{
	Name: "graft_provider_start_failing", Help: "1 for each provider that cannot start while graft serves the others.",
}, []string{"provider"})

// CountFailing shows that a provider cannot start, until stop is called.
func CountFailing(provider string) (stop func()) {
	failingProviders.WithLabelValues(provider).Set(1)
	return func() { failingProviders.DeleteLabelValues(provider) }
}
