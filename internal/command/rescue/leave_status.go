package rescue

import (
	"context"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/parallel"
)

// ownConditions are those that no other controller would ever remove.
var ownConditions = []xpv2.ConditionType{
	managed.TypeApplying, managed.TypeProviderCrashed, managed.TypeReconciling, managed.TypeRecordLost, managed.TypeStalled,
}

// dropStatuses takes out of each object's status what Upjet would not keep current. It never updates the observed
// generation of the status or of Ready, so `kubectl wait`, Flux and Helm would wait for ever after the next edit.
func (c *Client) dropStatuses(ctx context.Context, api *kind.API) error {
	objects, err := dynamic.NewForConfig(c.cluster)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, api.Kinds, func(k *kind.Kind) error {
		all := objects.Resource(schema.GroupVersionResource{Group: k.Group, Version: k.Storage.Name, Resource: k.Plural})
		pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return all.List(ctx, o) })
		err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
			obj := item.(*unstructured.Unstructured)
			return dropStatusOf(ctx, all.Namespace(obj.GetNamespace()), obj)
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing graft's part of the status from %s.%s: %w", k.Plural, k.Group, err)
		}
		return nil
	}, parallel.Workers(moveWorkers))
}

func dropStatusOf(ctx context.Context, objects dynamic.ResourceInterface, obj *unstructured.Unstructured) error {
	name := obj.GetName()
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if obj == nil {
			if obj, err = objects.Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		before, after := obj, withoutOwnStatus(obj)
		if obj = nil; !equality.Semantic.DeepEqual(before, after) {
			_, err = objects.UpdateStatus(ctx, after, metav1.UpdateOptions{FieldManager: managed.FieldManager})
		}
		return err
	}))
}

func withoutOwnStatus(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	status, _ := obj.Object["status"].(map[string]any)
	delete(status, "observedGeneration")
	conditions, ok := status["conditions"].([]any)
	if !ok {
		return obj
	}
	status["conditions"] = slices.DeleteFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		typ, _ := condition["type"].(string)
		if xpv2.ConditionType(typ) == xpv2.TypeReady {
			delete(condition, "observedGeneration")
		}
		return slices.Contains(ownConditions, xpv2.ConditionType(typ))
	})
	return obj
}
