package mirror

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"github.com/graft-k8s/graft/internal/intern"
)

// Stub is the little that is kept of objects that are too many or too big to hold.
type Stub struct {
	Namespace, Name, ResourceVersion string
	Finalizers                       []string
}

// GetNamespace implements Item.
func (s *Stub) GetNamespace() string { return s.Namespace }

// GetName implements Item.
func (s *Stub) GetName() string { return s.Name }

// GetResourceVersion implements Item.
func (s *Stub) GetResourceVersion() string { return s.ResourceVersion }

// StubOf reduces an object to its Stub.
func StubOf[O metav1.Object](o O) *Stub {
	return &Stub{Namespace: intern.String(o.GetNamespace()), Name: o.GetName(), ResourceVersion: o.GetResourceVersion(), Finalizers: o.GetFinalizers()}
}

// RunStubs is Run for a watch of metadata alone, narrowed by a field selector.
func RunStubs(ctx context.Context, m *Mirror[*Stub], name string, client metadata.ResourceInterface, fieldSelector string) {
	source := Source(client.List, client.Watch, func(o *metav1.ListOptions) { o.FieldSelector = fieldSelector })
	Run(ctx, m, name, source, &metav1.PartialObjectMetadata{}, StubOf)
}

// Source joins a typed client's two methods; narrow may add selectors.
func Source[L runtime.Object](
	list func(context.Context, metav1.ListOptions) (L, error),
	follow func(context.Context, metav1.ListOptions) (watch.Interface, error),
	narrow func(*metav1.ListOptions),
) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			narrow(&o)
			return list(ctx, o)
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			narrow(&o)
			return follow(ctx, o)
		},
	}
}
