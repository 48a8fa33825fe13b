package provider

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/mirror"
)

// gate starts and stops kinds as their CRDs come and go. It watches names only, as a cluster's
// CRDs can take hundreds of megabytes, and reads just those of its own kinds.
type gate struct {
	controller *controllers
	log        logr.Logger
	crds       apiextensionsclient.CustomResourceDefinitionInterface
	names      metadata.ResourceInterface
	mirror     mirror.Mirror[*mirror.Stub]
	queue      workqueue.TypedRateLimitingInterface[string]
	kinds      sync.Map // CRD name to *kind.Kind
}

func newGate(mgr manager.Manager, controller *controllers, log logr.Logger) (*gate, error) {
	crds, err := apiextensionsclient.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	names, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	g := &gate{
		controller: controller, log: log, crds: crds.CustomResourceDefinitions(),
		names: names.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")),
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]()),
	}
	g.mirror.OnChange = func(before, after *mirror.Stub) { g.queue.Add(mirror.ChangedKey(before, after).Name) }
	return g, mgr.Add(g)
}

func (g *gate) add(kinds []*kind.Kind) {
	for _, k := range kinds {
		name := k.Plural + "." + k.Group
		g.kinds.Store(name, k)
		g.queue.Add(name)
	}
}

// Start implements manager.Runnable.
func (g *gate) Start(ctx context.Context) error {
	go mirror.RunStubs(ctx, &g.mirror, "CRDs", g.names, "")
	context.AfterFunc(ctx, g.queue.ShutDown)
	for {
		name, closed := g.queue.Get()
		if closed {
			return nil
		}
		if k, ours := g.kinds.Load(name); ours {
			if err := g.check(ctx, name, k.(*kind.Kind)); err == nil {
				g.queue.Forget(name)
			} else if ctx.Err() == nil {
				g.log.Error(err, "reading a CRD; trying again", "kind", gvk(k.(*kind.Kind)).String())
				g.queue.AddRateLimited(name)
			}
		}
		g.queue.Done(name)
	}
}

// check leaves a kind running while its CRD is being deleted: that waits for the objects' finalizers.
func (g *gate) check(ctx context.Context, name string, k *kind.Kind) error {
	if g.mirror.Get(types.NamespacedName{Name: name}) == nil {
		g.controller.Unwatch(k)
		return nil
	}
	crd, err := g.crds.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		g.controller.Unwatch(k)
	case err != nil:
		return err
	case !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
		g.controller.Unwatch(k)
	case !apihelpers.HasServedCRDVersion(crd, k.Reconcile.Name):
		g.log.Info("waiting for a CRD to serve the reconcile version", "kind", gvk(k).String())
		g.controller.Unwatch(k)
	default:
		g.controller.Watch(k)
	}
	return nil
}
