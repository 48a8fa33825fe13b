package object

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// OpenVanished returns a source that stands in for the object of a record that is marked as vanished. It is deleted,
// has no values and may update nothing. Writes to it have no effect, but its events are recorded.
func (s *Shared) OpenVanished(k *kind.Kind, client *managed.Client[managed.Spec], r *record.Record) *Source {
	obj := &managed.Object{ObjectMeta: metav1.ObjectMeta{
		Namespace: r.Object.Namespace, Name: r.Object.Name, UID: r.UID, DeletionTimestamp: new(metav1.Now()),
		Annotations: map[string]string{managed.AnnotationToken: r.Token}, Finalizers: []string{managed.Finalizer},
	}}
	obj.Spec.ProviderConfigRef.Kind, obj.Spec.ProviderConfigRef.Name = r.Config.Kind, r.Config.Name
	obj.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	if r.Vanished.Destroy {
		obj.Spec.ManagementPolicies = append(obj.Spec.ManagementPolicies, xpv2.ManagementActionDelete)
	}
	source := s.Open(k, client, obj, Memory{})
	source.vanished = true
	return source
}

// cameBack says whether live, which may be nil, is an object that has the token of a vanished one.
func (s *Source) cameBack(live *managed.Object) bool {
	return live != nil && live.Annotations[managed.AnnotationToken] == s.instance.Token
}
