package rescue

import (
	"context"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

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
		err := editEach(ctx, all.List, func(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return all.Namespace(obj.GetNamespace()).Get(ctx, obj.GetName(), metav1.GetOptions{})
		}, func(obj *unstructured.Unstructured) error {
			return dropStatusOf(ctx, all.Namespace(obj.GetNamespace()), obj)
		})
		if err != nil {
			return fmt.Errorf("removing graft's part of the status from %s.%s: %w", k.Plural, k.Group, err)
		}
		return nil
	}, parallel.Workers(moveWorkers))
}

func dropStatusOf(ctx context.Context, objects dynamic.ResourceInterface, before *unstructured.Unstructured) (err error) {
	if after := withoutOwnStatus(before); !equality.Semantic.DeepEqual(before, after) {
		_, err = objects.UpdateStatus(ctx, after, metav1.UpdateOptions{FieldManager: managed.FieldManager})
	}
	return err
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
