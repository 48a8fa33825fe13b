// Command webhook-server shows graft's webhook server on its own, with no manager and no client.
// It labels every new Pod with its team, and refuses images from outside one registry.
//
//	go run ./examples/webhook-server --cert-dir ./certs --registry registry.example.org --team platform
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/graft-k8s/graft/webhook"
)

//go:generate go run ../../cmd/graft-gen webhook paths=. output:webhook:dir=.

func main() {
	var options webhook.Options
	var policy Policy
	flag.StringVar(&options.Address, "address", "127.0.0.1:9443", "where to listen")
	flag.StringVar(&options.CertDir, "cert-dir", "", "the folder that holds tls.crt and tls.key")
	flag.StringVar(&policy.Registry, "registry", "registry.example.org", "the registry that images must come from")
	flag.StringVar(&policy.Team, "team", "platform", "the team of a Pod that names none")
	flag.Parse()
	log.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := serve(signals.SetupSignalHandler(), options, &policy); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(ctx context.Context, options webhook.Options, policy *Policy) error {
	options.Inject = func(handler any) error {
		if h, ok := handler.(interface{ SetPolicy(*Policy) }); ok {
			h.SetPolicy(policy)
		}
		return nil
	}
	server, err := webhook.NewServer(options)
	if err != nil {
		return err
	}
	if err := errors.Join(
		server.Handle("/mutate-pods", webhook.Mutating(new(teamLabeller))),
		server.Handle("/validate-pods", webhook.Validating(new(imageChecker))),
	); err != nil {
		return err
	}
	return server.Start(ctx)
}
