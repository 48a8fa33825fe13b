package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/docgen"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	_ "github.com/graft-k8s/graft/webhook" // registers the metrics of conversions
)

func metricsPage() (string, error) {
	// The metrics of a provider's load exist only while there is a provider.
	defer metrics.CountLoad("example", &metrics.Load{
		Scheduler: func() schedule.Stats { return schedule.Stats{} },
		Pool:      func() plugin.Stats { return plugin.Stats{} },
	})()
	metrics.Register()
	table, err := metricsTable(ctrlmetrics.Registry.(prometheus.Collector))
	if err != nil {
		return "", err
	}
	return render("metrics.md", "the metrics' help texts", table)
}

// ownMetric parses what Desc.String returns, as a Desc shows its parts in no other way.
var ownMetric = regexp.MustCompile(
	`fqName: "((?:graft|crossplane)_\w+)", help: (".*?"), \w+: .*variableLabels: {(.*)}}`)

func metricsTable(registry prometheus.Collector) (string, error) {
	var rows [][]string
	for _, desc := range describe(registry) {
		match := ownMetric.FindStringSubmatch(desc.String())
		if match == nil {
			continue
		}
		help, err := strconv.Unquote(match[2])
		if err != nil || help == "" {
			return "", fmt.Errorf("the metric %s needs a help text", match[1])
		}
		labels := ""
		if match[3] != "" {
			labels = "`" + strings.ReplaceAll(match[3], ",", "`, `") + "`"
		}
		rows = append(rows, []string{"`" + match[1] + "`", labels, docgen.Sentence(help)})
	}
	slices.SortFunc(rows, slices.Compare)
	return docgen.Table([]string{"metric", "labels", "meaning"}, slices.CompactFunc(rows, slices.Equal)), nil
}

func describe(c prometheus.Collector) (all []*prometheus.Desc) {
	descs := make(chan *prometheus.Desc)
	go func() {
		defer close(descs)
		c.Describe(descs)
	}()
	for desc := range descs {
		all = append(all, desc)
	}
	return all
}
