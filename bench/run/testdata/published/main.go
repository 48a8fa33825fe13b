// This is the main package of the Upjet provider that upjetledger generates.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"log"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/feature"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	tjcontroller "github.com/crossplane/upjet/v2/pkg/controller"
	"github.com/crossplane/upjet/v2/pkg/terraform"
	"github.com/go-logr/logr/funcr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/graft-k8s/graft/bench/run/_published/apis"
	"github.com/graft-k8s/graft/bench/run/_published/apis/v1beta1"
	"github.com/graft-k8s/graft/bench/run/_published/controller"
	"github.com/graft-k8s/graft/bench/run/upjetconfig"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

//go:embed schema.json
var schema []byte

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func setup(ctx context.Context, c client.Client, mg resource.Managed) (terraform.Setup, error) {
	object, config := mg.(resource.ModernManaged), &v1beta1.ClusterProviderConfig{}
	if err := c.Get(ctx, client.ObjectKey{Name: object.GetProviderConfigReference().Name}, config); err != nil {
		return terraform.Setup{}, err
	}
	if err := resource.NewProviderConfigUsageTracker(c, &v1beta1.ProviderConfigUsage{}).Track(ctx, object); err != nil {
		return terraform.Setup{}, err
	}
	var credentials struct{ Token string }
	text, err := resource.ExtractSecret(ctx, c, config.Spec.Credentials.CommonCredentialSelectors)
	if err == nil {
		err = json.Unmarshal(text, &credentials)
	}
	if err != nil {
		return terraform.Setup{}, err
	}
	service, err := ledger.Connect(config.Spec.Dir, credentials.Token, 0)
	return terraform.Setup{Meta: service}, err
}

func main() {
	ctrl.SetLogger(funcr.New(func(prefix, args string) { log.Println(prefix, args) }, funcr.Options{}))
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	must(err)
	must(apis.AddToScheme(mgr.GetScheme()))
	logger := logging.NewLogrLogger(ctrl.Log)
	must(controller.Setup(mgr, tjcontroller.Options{
		Options: xpcontroller.Options{
			Logger: logger, GlobalRateLimiter: ratelimiter.NewGlobal(10), MaxConcurrentReconciles: 10,
			PollInterval: 5 * time.Second, Features: &feature.Flags{},
		},
		Provider: upjetconfig.Published(schema), OperationTrackerStore: tjcontroller.NewOperationStore(logger), SetupFn: setup,
	}))
	must(mgr.Start(ctrl.SetupSignalHandler()))
}
