// Package managed is the controller's view of graft's API objects. One Go type serves every kind,
// as the parts that differ between kinds stay raw JSON.
package managed

import (
	"encoding/json"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/graft-k8s/graft/internal/intern"
)

// Of is an API object with a spec of type S. Objects are shared: copy one before changing it.
type Of[S any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   S      `json:"spec"`
	Status Status `json:"status,omitzero"`

	// SpecErr says why the stored spec could not be decoded. Spec then stands for nothing, and allows nothing.
	SpecErr error `json:"-"`
}

// Object is a managed resource of any kind.
type Object = Of[Spec]

// Config is a provider configuration of any kind.
type Config = Of[ConfigSpec]

// Status is the status of either.
type Status struct {
	AtProvider             json.RawMessage  `json:"atProvider,omitempty"`
	Conditions             []xpv2.Condition `json:"conditions,omitempty"`
	PendingChanges         []Change         `json:"pendingChanges,omitempty"`
	Pending                string           `json:"pending,omitempty"`
	Plan                   *Plan            `json:"plan,omitempty"`
	Affected               *Affected        `json:"affected,omitempty"`
	DependsOn              []Dependency     `json:"dependsOn,omitempty"`
	ObservedGeneration     int64            `json:"observedGeneration,omitempty"`
	LastHandledReconcileAt string           `json:"lastHandledReconcileAt,omitempty"`

	// Only a module's object has these. Revision is that of the module which it is reconciled under.
	Revision  string     `json:"revision,omitempty"`
	Resources []Resource `json:"resources,omitempty"`
	// Answer is an approver's. The CRD's default keeps it there even if empty, as Client.SetStatus moves it.
	Answer *Answer `json:"answer,omitempty"`

	// A Config has conditions and these alone.
	*ConfigStatus `json:",inline"`
}

// ConfigStatus is the part of a status that only a provider configuration has.
type ConfigStatus struct {
	Users               int      `json:"users"`
	InheritedNamespaces []string `json:"inheritedNamespaces,omitempty"`
}

// Change is one field's difference between the real resource and the spec, safe to show.
type Change struct {
	Field             string `json:"field"`
	From              string `json:"from"`
	To                string `json:"to"`
	ForcesReplacement bool   `json:"forcesReplacement,omitempty"`
}

// Condition returns the condition of that type, with status Unknown if there is none.
func (s *Status) Condition(t xpv2.ConditionType) xpv2.Condition {
	return (&xpv2.ConditionedStatus{Conditions: s.Conditions}).GetCondition(t)
}

// Is says whether the condition of that type is True.
func (s *Status) Is(t xpv2.ConditionType) bool { return s.Condition(t).Status == corev1.ConditionTrue }

// SetCondition puts c into a fresh copy of the conditions. Its time moves only if its status does.
func (s *Status) SetCondition(c xpv2.Condition) {
	s.Conditions = slices.Clone(s.Conditions)
	if c.Type == xpv2.TypeSynced {
		defer s.follow(c)
	}
	i := slices.IndexFunc(s.Conditions, func(old xpv2.Condition) bool { return old.Type == c.Type })
	if i < 0 {
		s.Conditions = append(s.Conditions, c)
		return
	}
	if s.Conditions[i].Status == c.Status {
		c.LastTransitionTime = s.Conditions[i].LastTransitionTime
	}
	s.Conditions[i] = c
}

// DeepCopyObject copies the metadata. The spec and status are never changed in place.
func (o *Of[S]) DeepCopyObject() runtime.Object {
	c := *o
	o.DeepCopyInto(&c.ObjectMeta)
	return &c
}

// trim drops what the controller never reads, which is most of a small object, and shares what all objects repeat.
// The object must not be shared yet.
func (o *Of[S]) trim() *Of[S] {
	o.ManagedFields = nil
	delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	intern.Each(&o.APIVersion, &o.Kind, &o.Namespace)
	intern.Slice(o.Finalizers)
	for _, m := range []map[string]string{o.Annotations, o.Labels} {
		for key, value := range m {
			// Assigning under an equal key replaces the key too.
			m[intern.String(key)] = value
		}
	}
	o.Labels = intern.Map(o.Labels)
	if spec, ok := any(&o.Spec).(*Spec); ok {
		intern.Each(&spec.ProviderConfigRef.Kind, &spec.ProviderConfigRef.Name)
		spec.ReplacementPolicy, spec.ApprovalPolicy = intern.String(spec.ReplacementPolicy), intern.String(spec.ApprovalPolicy)
	}
	o.Status.Conditions = slices.Clone(o.Status.Conditions) // decoding has left room for more
	for i := range o.Status.Conditions {
		c := &o.Status.Conditions[i]
		c.Type, c.Status, c.Reason = intern.String(c.Type), intern.String(c.Status), intern.String(c.Reason)
	}
	return o
}

type list[S any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []*Of[S] `json:"items"`
}

func (l *list[S]) DeepCopyObject() runtime.Object {
	return &list[S]{TypeMeta: l.TypeMeta, ListMeta: l.ListMeta, Items: slices.Clone(l.Items)}
}
