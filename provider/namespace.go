package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// checkNamespace refuses a namespace that has no record of the kinds in scope if another has some, or
// has a graft at work on them. graft would else take their objects for ones that it has never seen.
func (p *Provider) checkNamespace(ctx context.Context, cluster *rest.Config, scope Scope) error {
	others, atHome, err := p.findRecords(ctx, cluster, scope)
	switch {
	case err != nil || atHome:
		return err
	case len(others) > 0:
		return fmt.Errorf("%w, or stop graft and move them with `graft records move --namespace %s --to %s`; "+
			"but if graft has never run there, as in a tenant's namespace, do neither and delete those Secrets",
			p.wrongNamespace(others), others.Fullest(), p.options.Namespace)
	}
	return p.checkAlone(ctx, cluster)
}

// findRecords is record.Elsewhere for the kinds in scope.
func (p *Provider) findRecords(
	ctx context.Context, cluster *rest.Config, scope Scope,
) (others record.NamespaceCounts, atHome bool, err error) {
	kinds, err := p.kinds(scope)
	if err != nil {
		return nil, false, err
	}
	served := make([]schema.GroupKind, len(kinds))
	for i, k := range kinds {
		served[i] = gvk(k).GroupKind()
	}
	client, err := metadata.NewForConfig(cluster)
	if err != nil {
		return nil, false, err
	}
	core, err := typedcorev1.NewForConfig(cluster)
	if err != nil {
		return nil, false, err
	}
	if others, atHome, err = record.Elsewhere(ctx, client, core, p.options.Namespace, p.Name(), served); err != nil {
		return nil, false, fmt.Errorf("looking for graft's records: %w", err)
	}
	return others, atHome, nil
}

func (p *Provider) wrongNamespace(homes record.NamespaceCounts) error {
	others := strings.Join(slices.Sorted(maps.Keys(homes)), " and ")
	return fmt.Errorf("the records of %s are in namespace %s, and none is in %s; run with --namespace %s",
		p.project.API.Group(), others, p.options.Namespace, homes.Fullest())
}

// checkAlone finds a graft in another namespace that has written no record yet.
func (p *Provider) checkAlone(ctx context.Context, cluster *rest.Config) error {
	client, err := coordinationv1.NewForConfig(cluster)
	if err != nil {
		return err
	}
	other, err := lease.HeldElsewhere(ctx, client, p.leaseID())
	if err != nil {
		return fmt.Errorf("looking for another graft: %w", err)
	}
	if other != "" {
		return fmt.Errorf("another graft serves %s from namespace %s; stop it, or run with --namespace %[2]s to be its standby",
			p.project.API.Group(), other)
	}
	return nil
}

// ensureNamespace creates graft's namespace if it is missing. In a pod it exists, and may not be readable.
func ensureNamespace(ctx context.Context, cluster *rest.Config, name string) error {
	core, err := typedcorev1.NewForConfig(cluster)
	if err != nil {
		return err
	}
	if _, err = core.Namespaces().Get(ctx, name, metav1.GetOptions{}); apierrors.IsForbidden(err) {
		return nil
	}
	if apierrors.IsNotFound(err) {
		_, err = core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("preparing graft's namespace %s: %w", name, err)
	}
	return nil
}
