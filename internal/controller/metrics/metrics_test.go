package metrics_test

import (
	"slices"
	"testing"

	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

func series(t *testing.T, name string) (values []float64) {
	families, err := ctrlmetrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.Metric {
			if family.GetName() == name {
				values = append(values, m.GetCounter().GetValue()+m.GetGauge().GetValue())
			}
		}
	}
	return values
}

func TestAProviderIsCountedUntilItsLastControllerStops(t *testing.T) {
	metrics.Register()
	load := func(starts uint64) *metrics.Load {
		return &metrics.Load{
			Scheduler: func() schedule.Stats { return schedule.Stats{} },
			Pool:      func() plugin.Stats { return plugin.Stats{Starts: starts} },
		}
	}
	stopFirst, stopSecond := metrics.CountLoad("ledger", load(1)), metrics.CountLoad("ledger", load(2))
	stopFirst()
	if got := series(t, "graft_provider_starts_total"); !slices.Equal(got, []float64{2}) {
		t.Errorf("after the first has stopped, the starts are %v", got)
	}
	stopSecond()
	if got := series(t, "graft_provider_starts_total"); got != nil {
		t.Errorf("after both have stopped, the starts are %v", got)
	}
}
