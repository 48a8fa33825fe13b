package protect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/inputs"
)

// heldConfigMaps are those that have the finalizer. They also have a label of its name, by which a new process
// finds them without watching all the cluster's ConfigMaps.
type heldConfigMaps struct {
	keys sync.Map // types.NamespacedName
	// listed is only for the review to use.
	listed bool
}

// protectConfigMaps goes on without the finalizer where graft may not add it, or the ConfigMap is going already.
func (p *Protector) protectConfigMaps(ctx context.Context, config *inputs.Config) error {
	for _, configMap := range config.ConfigMaps {
		if configMap.DeletionTimestamp != nil || slices.Contains(configMap.Finalizers, p.secretFinalizer) {
			continue
		}
		key := mirror.Key(configMap)
		p.configMaps.keys.Store(key, nil)
		err := p.patchConfigMap(ctx, key, "finalizers", `"true"`)
		if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
			return err
		}
	}
	return nil
}

// reviewConfigMaps lets go of those that no configuration needs.
func (p *Protector) reviewConfigMaps(ctx context.Context, needed func(types.NamespacedName) bool) error {
	if !p.configMaps.listed {
		names := p.cluster.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("configmaps"))
		list, err := names.List(ctx, metav1.ListOptions{LabelSelector: p.secretFinalizer})
		if err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("listing the ConfigMaps of provider configurations: %w", err)
		}
		for i := 0; err == nil && i < len(list.Items); i++ {
			p.configMaps.keys.Store(mirror.Key(&list.Items[i]), nil)
		}
		p.configMaps.listed = true
	}
	var errs []error
	for held := range p.configMaps.keys.Range {
		if key := held.(types.NamespacedName); !needed(key) {
			errs = append(errs, p.release(inputs.ConfigMapRef(key), func() error { return p.releaseConfigMap(ctx, key) }))
		}
	}
	return errors.Join(errs...)
}

func (p *Protector) releaseConfigMap(ctx context.Context, key types.NamespacedName) error {
	err := p.patchConfigMap(ctx, key, "$deleteFromPrimitiveList/finalizers", "null")
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return err
	}
	p.configMaps.keys.Delete(key)
	return nil
}

// patchConfigMap takes the label's value as JSON.
func (p *Protector) patchConfigMap(ctx context.Context, key types.NamespacedName, directive, label string) error {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	patch := fmt.Appendf(nil, `{"metadata":{%q:[%q],"labels":{%[2]q:%s}}}`, directive, p.secretFinalizer, label)
	options := metav1.PatchOptions{FieldManager: managed.FieldManager}
	_, err := p.cluster.Core.ConfigMaps(key.Namespace).Patch(ctx, key.Name, types.StrategicMergePatchType, patch, options)
	if err != nil {
		return fmt.Errorf("changing the finalizers of ConfigMap %s: %w", key, err)
	}
	return nil
}
