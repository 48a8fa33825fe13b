//go:build e2e

// Suite: modules

package stack

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/provider"
)

func TestAModuleInAManagerOfOnesOwn(t *testing.T) {
	n := newNotes(t)
	var configs []*config.Config
	for _, flag := range n.flags {
		configs = append(configs, session.Must(config.Load(strings.TrimPrefix(flag, "--config=")))(t))
	}
	options := provider.Options{Namespace: n.home}
	_, err := provider.New(t.Context(), configs[0], options)
	expect.Contains(t, err.Error(), "give graft the provider hashicorp/local")

	set := session.Must(provider.NewSet(t.Context(), configs, options))(t)
	defer set.Close()
	cluster := session.Must(clientcmd.BuildConfigFromFlags("", n.cluster.Kubeconfig))(t)
	mgr := session.Must(manager.New(cluster, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}}))(t)
	for _, p := range set.Providers() {
		err := p.InstallCRDs(t.Context(), cluster, provider.All(), provider.InstallOptions{})
		expect.Equal(t, p.Name(), errors.Join(err, p.SetupGated(mgr, provider.All())), nil)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	defer func() {
		stop()
		expect.Equal(t, "the manager's end", <-ended, nil)
	}()

	note := n.create(manifest("modules/Note", "a", "forProvider: {}")).AwaitReady()
	expect.Equal(t, "the output", note.Field("status.atProvider.text"), "hello plain")
	edit := write(t, filepath.Join(n.dir, "a.yaml"), n.localize(manifest("modules/Note", "a", "forProvider: {loud: true}")))
	report := session.Must(set.Plan(t.Context(), cluster, provider.PlanOptions{Paths: []string{edit}}))(t)
	expect.Contains(t, report.Text(false), `"plain" → "PLAIN"`)
	note.Delete().AwaitGone()
}
