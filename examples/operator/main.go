// Command operator is an operator whose kind has two versions, with no conversion code of its own.
// README.md takes it from the first version to the second.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/graft-k8s/graft/examples/operator/api/v1"
	"github.com/graft-k8s/graft/examples/operator/api/v1alpha1"
	"github.com/graft-k8s/graft/webhook"
)

//go:generate go run ../../cmd/graft-gen object conversion crd paths=./api/... output:crd:dir=crds
//go:generate go run ../../cmd/graft-gen crd paths=./api/v1alpha1 output:crd:dir=released

func main() {
	address := flag.String("webhook-address", "127.0.0.1:9443", "where to serve the webhook that the CRD names")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), *address); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, cfg *rest.Config, address string) error {
	scheme := runtime.NewScheme()
	v1.AddToScheme(scheme)
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	if err := errors.Join(
		serveConversions(ctx, mgr, address),
		ctrl.NewControllerManagedBy(mgr).For(&v1.Backup{}).Complete(reconcile.AsReconciler(mgr.GetClient(), backups{mgr.GetClient()})),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func serveConversions(ctx context.Context, mgr ctrl.Manager, address string) error {
	host, _, addressErr := net.SplitHostPort(address)
	core, err := typedcorev1.NewForConfig(mgr.GetConfig())
	if err := errors.Join(addressErr, err); err != nil {
		return err
	}
	authority, err := webhook.NewAuthority(ctx, webhook.AuthorityOptions{
		Secrets: core.Secrets("default"), Name: "backup-webhook", Hosts: []string{host},
		Publish: webhook.PublishTo(mgr.GetConfig(), webhook.Registrations{CRDs: []string{"backups.example.graft.dev"}}),
	})
	if err != nil {
		return err
	}
	server, err := webhook.NewServer(webhook.Options{Address: address, GetCertificate: authority.GetCertificate})
	if err != nil {
		return err
	}
	conversions := new(webhook.Conversion)
	return errors.Join(
		conversions.AddSets(v1alpha1.Conversions),
		server.Handle("/convert", conversions),
		mgr.Add(server),
		mgr.Add(authority),
	)
}

// backups knows only v1. It copies nothing, and just reports what it has seen.
type backups struct{ client client.Client }

func (b backups) Reconcile(ctx context.Context, backup *v1.Backup) (reconcile.Result, error) {
	status := v1.BackupStatus{ObservedGeneration: backup.Generation}
	for _, volume := range backup.Spec.Volumes {
		if volume.Encrypted {
			status.EncryptedVolumes++
		}
	}
	if status == backup.Status {
		return reconcile.Result{}, nil
	}
	backup.Status = status
	return reconcile.Result{}, b.client.Status().Update(ctx, backup)
}
