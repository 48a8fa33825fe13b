package provider

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/controller/admit"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/register"
	"github.com/graft-k8s/graft/internal/crd/crdinstall"
)

// InstallOptions adjust InstallCRDs.
type InstallOptions struct {
	// TakeOver allows changing CRDs that graft did not install.
	TakeOver bool
	// Conversion is for CRDs with several versions: see Webhooks.Conversion. The default is the Service in graft-system.
	Conversion *apiextensionsv1.CustomResourceConversion
}

// InstallCRDs installs the CRDs of the kinds in scope and of the provider's configurations, and returns
// once they are served. It refuses a change that would drop a stored version or prune stored fields.
// Where it is allowed to, it also installs the admission policy that enforces graft.dev/prevent-destroy.
func (p *Provider) InstallCRDs(ctx context.Context, cluster *rest.Config, scope Scope, o InstallOptions) error {
	kinds, err := p.kinds(scope)
	if err != nil {
		return err
	}
	crds, err := p.project.API.CRDs(ctx, kinds)
	if err != nil {
		return err
	}
	p.installDeletionPolicy(ctx, cluster)
	sometimes := rate.Sometimes{Interval: 2 * time.Second}
	return crdinstall.Install(ctx, cluster, crds, crdinstall.Options{
		TakeOver: o.TakeOver, Conversion: o.Conversion,
		// An output goes with the last revision that has it, and a revision may make one sensitive.
		DropStatus: p.project.API.Module() != nil,
		Progress: func(done, total int) {
			sometimes.Do(func() { p.options.Log.Info("installing CRDs", "done", done, "total", total) })
		},
	})
}

// installDeletionPolicy may fail: the webhook refuses the same deletions, and the controller destroys nothing protected.
func (p *Provider) installDeletionPolicy(ctx context.Context, cluster *rest.Config) {
	policy, binding := admit.DeletionPolicy(p.project.API)
	if err := register.Policy(ctx, cluster, policy, binding); err != nil {
		p.options.Log.V(1).Info("going on without graft's admission policy for prevent-destroy",
			"reason", err.Error())
	}
}

// CreateDefaultConfigs creates the empty cluster-wide configurations that objects use when they name none.
// They serve every namespace. Those that exist are left alone.
func (p *Provider) CreateDefaultConfigs(ctx context.Context, cluster *rest.Config) error {
	client, err := dynamic.NewForConfig(cluster)
	if err != nil {
		return err
	}
	for _, k := range p.project.API.Configs {
		if k.Namespaced {
			continue
		}
		version := schema.GroupVersion{Group: k.Group, Version: k.Version}
		spec := map[string]any{}
		if k.Shared() {
			spec["namespaces"] = []any{"*"}
		}
		obj := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
		obj.SetGroupVersionKind(version.WithKind(k.Kind))
		obj.SetName(inputs.DefaultConfig)
		// Without this, kubectl warns whoever applies their own over it.
		obj.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: "{}"})
		if _, err := client.Resource(version.WithResource(k.Plural)).Create(ctx, obj, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating the default %s: %w", k.Kind, err)
		}
	}
	return nil
}
