// Command embedded runs a provider in a manager of its own, with a custom conversion between two API versions.
//
//	go run . --webhook-url https://127.0.0.1:9443
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/provider"
)

func main() {
	file := flag.String("config", "graft.yaml", "the provider's configuration")
	namespace := flag.String("namespace", "default", "where to keep records and certificates")
	url := flag.String("webhook-url", "", "where the API server reaches this program; the default is its Service")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	cfg, err := config.Load(*file)
	if err == nil {
		err = run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), withConversions(cfg), *namespace, *url)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, cluster *rest.Config, cfg *config.Config, namespace, url string) error {
	p, err := provider.New(ctx, cfg, provider.Options{Namespace: namespace})
	if err != nil {
		return err
	}
	defer p.Close()
	hooks, err := p.NewWebhooks(ctx, cluster, provider.WebhookOptions{URL: url})
	if err != nil {
		return err
	}
	if err := p.InstallCRDs(ctx, cluster, provider.All(), provider.InstallOptions{Conversion: hooks.Conversion()}); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{
		WebhookServer:  hooks.Server,
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: p.LeaseName(), LeaderElectionNamespace: namespace,
	})
	if err != nil {
		return err
	}
	// Your own controllers and webhooks go here too. Webhooks run on every replica, and reconcilers on the leader.
	if err := errors.Join(p.SetupWebhookWithManager(mgr, provider.All()), hooks.AddTo(mgr), p.Setup(mgr, provider.All())); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// withConversions joins the words of a prefix, of which the built-in rule would take only the first, and splits them again.
func withConversions(cfg *config.Config) *config.Config {
	pet := cfg.Resources["random_pet"]
	pet.Conversions = []conversion.Custom{
		{From: "v1alpha1", To: "v1beta1", Func: convertPrefix(func(words []string) string { return strings.Join(words, "-") })},
		{From: "v1beta1", To: "v1alpha1", Func: convertPrefix(func(text string) []string { return strings.Split(text, "-") })},
	}
	cfg.Resources["random_pet"] = pet
	return cfg
}

// convertPrefix changes the prefix in each section of an object that has one.
func convertPrefix[From, To any](change func(From) To) conversion.Func {
	return func(from, to *conversion.Value) error {
		for section, holder := range map[string]string{"forProvider": "spec", "initProvider": "spec", "atProvider": "status"} {
			old := from.Get(holder).Get(section).Get("prefix")
			if old == nil {
				continue
			}
			var prefix From
			if err := old.Decode(&prefix); err != nil {
				return err
			}
			changed, err := conversion.ValueOf(change(prefix))
			if err != nil {
				return err
			}
			to.Get(holder).Get(section).Set("prefix", changed)
		}
		return nil
	}
}
