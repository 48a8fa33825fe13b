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
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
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
// whether own has some, and finds no others where it may not list all Secrets.
func Elsewhere(
	ctx context.Context, names metadata.Interface, core typedcorev1.SecretsGetter, own, provider string, kinds []schema.GroupKind,
) (others NamespaceCounts, inOwn bool, err error) {
	here := names.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(own)
	if err := eachOfKinds(ctx, here.List, provider, kinds, func(metav1.Object) { inOwn = true }); err != nil || inOwn {
		return nil, inOwn, err
	}
	// Tenants can give a Secret any name and label, so elsewhere the content has to be a record too.
	others = NamespaceCounts{}
	err = eachOfKinds(ctx, core.Secrets(metav1.NamespaceAll).List, provider, kinds, func(secret metav1.Object) {
		r, err := decode(secret.(*corev1.Secret).Data[dataKey])
		if err == nil && r.Object.RecordName() == secret.GetName() {
			others[secret.GetNamespace()]++
		}
	})
	if apierrors.IsForbidden(err) {
		return nil, false, nil
	}
	return others, others[own] > 0, err
}

// eachOfKinds lists the Secrets that have the type and the name of a record of one of the kinds.
func eachOfKinds[L runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (L, error),
	provider string, kinds []schema.GroupKind, found func(metav1.Object),
) error {
	groups := map[string][]string{}
	for _, k := range kinds {
		groups[k.Kind] = append(groups[k.Kind], k.Group)
	}
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return list(ctx, o) })
	ofProvider := metav1.ListOptions{LabelSelector: LabelProvider + "=" + provider, FieldSelector: "type=" + string(SecretType)}
	return pages.EachListItem(ctx, ofProvider, func(item runtime.Object) error {
		secret := item.(metav1.Object)
		// The annotation lacks the API group, but the name is a digest of it.
		ref := parseRef(secret.GetAnnotations()[annotationObject])
		for _, ref.Group = range groups[ref.Kind] {
			if ref.RecordName() == secret.GetName() {
				found(secret)
			}
		}
		return nil
	})
}

// parseRef is the inverse of Ref.String, which leaves the group out.
func parseRef(text string) Ref {
	kind, key, _ := strings.Cut(text, " ")
	if namespace, name, namespaced := strings.Cut(key, "/"); namespaced {
		return Ref{Kind: kind, Namespace: namespace, Name: name}
	}
	return Ref{Kind: kind, Name: key}
}
