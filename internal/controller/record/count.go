package record

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"
)

// NamespaceCounts holds the number of records in each namespace that has any.
type NamespaceCounts map[string]int

// Fullest returns the namespace with the most records. There must be one.
func (h NamespaceCounts) Fullest() string {
	return slices.MaxFunc(slices.Sorted(maps.Keys(h)), func(a, b string) int { return h[a] - h[b] })
}

// Elsewhere returns where the records of a provider's kinds are, if none is in the namespace own. It reports
// whether own has some, and finds no others where it may not list all Secrets. It reads no Secret's content.
func Elsewhere(
	ctx context.Context, client metadata.Interface, own, provider string, kinds []schema.GroupKind,
) (others NamespaceCounts, inOwn bool, err error) {
	if here, err := count(ctx, client, own, provider, kinds); err != nil || len(here) > 0 {
		return nil, err == nil, err
	}
	others, err = count(ctx, client, metav1.NamespaceAll, provider, kinds)
	if apierrors.IsForbidden(err) {
		return nil, false, nil
	}
	return others, others[own] > 0, err
}

func count(
	ctx context.Context, client metadata.Interface, namespace, provider string, kinds []schema.GroupKind,
) (NamespaceCounts, error) {
	groups := map[string][]string{}
	for _, k := range kinds {
		groups[k.Kind] = append(groups[k.Kind], k.Group)
	}
	secrets := client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(namespace)
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return secrets.List(ctx, o) })
	counts := NamespaceCounts{}
	ofProvider := metav1.ListOptions{LabelSelector: LabelProvider + "=" + provider}
	err := pages.EachListItem(ctx, ofProvider, func(item runtime.Object) error {
		secret := item.(*metav1.PartialObjectMetadata)
		// The annotation lacks the API group, but the name is a digest of it.
		ref := parseRef(secret.Annotations[annotationObject])
		for _, ref.Group = range groups[ref.Kind] {
			if ref.RecordName() == secret.Name {
				counts[secret.Namespace]++
			}
		}
		return nil
	})
	return counts, err
}

// parseRef is the inverse of Ref.String, which leaves the group out.
func parseRef(text string) Ref {
	kind, key, _ := strings.Cut(text, " ")
	if namespace, name, namespaced := strings.Cut(key, "/"); namespaced {
		return Ref{Kind: kind, Namespace: namespace, Name: name}
	}
	return Ref{Kind: kind, Name: key}
}
