//go:build e2e

// Suite: terraform

package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
)

// TestInAndOut takes every case, as tofu leaves it after each step, into graft and out again.
func TestInAndOut(t *testing.T) {
	w, cluster := newWorld(t), testenv.StartCluster(t)
	binaries, configs := map[string]string{}, map[string]any{}
	for name, p := range w.providers {
		binaries[name], configs[name] = p.binary, p.config
	}
	e := estate.New(t, cluster, "step", binaries)
	e.Flags = []string{"--sandbox-write", w.dir}
	for _, name := range slices.Sorted(maps.Keys(w.providers)) {
		var types []string
		for _, r := range newSuite(t, w, name).resources {
			types = append(types, r.typ)
		}
		e.Serve(name, types...)
		e.Configure(name, "default", w.providers[name].config)
	}
	for step := range steps {
		blocks := map[string]any{}
		for _, r := range resources {
			blocks[r.typ] = map[string]any{"it": w.config(t, r, step)}
		}
		e.Write("main.tf.json", toJSON(t, map[string]any{"provider": configs, "resource": blocks}))
		e.Run("apply", "-auto-approve", "-parallelism=1")

		e.Namespace, e.Out = fmt.Sprint("step-", step), t.TempDir()
		e.Kubectl("", "create", "namespace", e.Namespace)
		report := e.Import().Stderr
		if n := len(e.Manifests()); n != len(resources) || strings.Contains(report, "managementPolicies") {
			t.Fatalf("step %d gave %d manifests:\n%s", step, n, report)
		}
		e.Apply()
		exported, _ := e.Export()
		estate.RequireEmptyPlan(t, exported)
		if applies := e.Applies(); applies != 0 {
			t.Fatalf("step %d: graft sent %v applies", step, applies)
		}
		e.Abandon()
	}
}
