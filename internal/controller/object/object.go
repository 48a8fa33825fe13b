// Package object makes a Kubernetes object the source of a resource instance. It is the only part of a reconcile
// that knows of annotations, finalizers, events and the connection Secret.
package object

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	eventrecord "k8s.io/client-go/tools/record"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Shared is what the objects of one provider have in common. A preview needs only Cluster and Resolver.
type Shared struct {
	Cluster  *cluster.Cluster
	Resolver *inputs.Resolver
	Events   eventrecord.EventRecorder
	Log      logr.Logger
	// Shard is the name of this controller's shard.
	Shard string
}

// Memory is what the process remembers of an object between reconciles.
type Memory struct {
	// ShownName is the record's external name, once the object has shown it.
	ShownName string
	WasReady  bool
	// Connection is the connection Secret as it was last seen, with any keys that graft did not write.
	Connection *corev1.Secret
	// failure and statusFailure are the gists of the last failures, of a reconcile and of writing the status.
	failure, statusFailure uint64
}

// Source is an object during one reconcile. It implements instance.Source and instance.Writer.
type Source struct {
	// Object is the newest version that the reconcile has acted on or written.
	Object *managed.Object
	Memory Memory

	shared   *Shared
	client   *managed.Client[managed.Spec]
	instance instance.Instance
	// vanished is set where Object only stands in for one that is gone.
	vanished bool
}

// Open returns an object of the kind's reconcile version as a source. client is nil if nothing is to be written.
func (s *Shared) Open(k *kind.Kind, client *managed.Client[managed.Spec], obj *managed.Object, m Memory) *Source {
	source := &Source{Memory: m, shared: s, client: client}
	in, spec, status := &source.instance, &obj.Spec, &obj.Status
	synced := status.Condition(xpv2.TypeSynced)
	*in = instance.Instance{
		Subject: record.Subject{Object: inputs.ObjectRef(k, mirror.Key(obj)), UID: obj.UID, TerraformName: k.TerraformName},
		Kind:    k, Generation: obj.Generation, Deleted: obj.DeletionTimestamp != nil, Source: source,
		Unreadable: obj.SpecErr, PausedBy: pausedBy(obj), Policies: spec.Policies,
		SetsValues:        len(spec.ForProvider) > len("{}") || len(spec.ValuesFrom) > 0,
		SetsInitialValues: len(spec.InitProvider) > len("{}"),
		Review:            instance.Review{Approval: status.Approval()},
		History: instance.History{
			Reason: synced.Reason, Ready: status.Is(xpv2.TypeReady), Current: status.ObservedGeneration == obj.Generation,
			Crashed: status.Is(managed.TypeProviderCrashed), Replaceable: managed.ReplaceableOnDemand(obj),
			Observed: status.AtProvider, RecordLost: status.Is(managed.TypeRecordLost),
		},
	}
	in.ConfigRef, in.ConfigErr = s.Resolver.ConfigOf(k, obj)
	in.IgnoreChanges, _ = inputs.IgnoreChanges(k, spec.IgnoreChanges) // resolving the inputs reports its faults
	if in.Manages() {
		in.MovedFrom, in.Renames = spec.MovedFrom, source
	}
	source.setObject(obj)
	if in.Review.Answer != "" {
		in.History.PendingDigest = managed.PendingDigest(status.ObservedGeneration, status.PendingChanges)
	}
	return source
}

// setObject goes on with a version of the object that has the same spec, and reads its metadata into the instance.
func (s *Source) setObject(obj *managed.Object) {
	in, annotations := &s.instance, obj.Annotations
	s.Object = obj
	in.Token, in.Finalizer = annotations[managed.AnnotationToken], meta.FinalizerExists(obj, managed.Finalizer)
	in.ExternalName, in.Identity = meta.GetExternalName(obj), annotations[managed.AnnotationIdentity]
	in.PreventDestroy = managed.Protects(annotations)
	in.Review.Answer = managed.Resolution(annotations[managed.AnnotationResolve])
	if in.Kind.Module != nil {
		in.Review.Answer = managed.ModuleAnswer(obj).Resolution
	}
	if in.Review.Overrides = in.Review.Answer == managed.ReplaceAndDestroy; in.Review.Overrides {
		in.Review.Answer = managed.Replace
	}
	in.Review.AnswerFor = annotations[managed.AnnotationResolveFor]

	succeeded := meta.GetExternalCreateSucceeded(obj)
	in.History.CreatedByGraft = annotations[managed.AnnotationCreated] != ""
	in.History.CreateSucceeded = !succeeded.IsZero()
	in.History.CreateBegun = succeeded.After(meta.GetExternalCreateFailed(obj)) || meta.ExternalCreateIncomplete(obj)
}

func pausedBy(obj *managed.Object) string {
	switch {
	case meta.IsPaused(obj):
		return "the " + meta.AnnotationKeyReconciliationPaused + " annotation"
	case obj.Spec.Pauses():
		return "an empty spec.managementPolicies"
	}
	return ""
}

// Instance returns the object's one instance. It follows the source's own writes.
func (s *Source) Instance() *instance.Instance { return &s.instance }

// Inputs implements instance.Source.
func (s *Source) Inputs(ctx context.Context, request inputs.Request) (inputs.Inputs, error) {
	request.Kind, request.Object = s.instance.Kind, s.Object
	return s.shared.Resolver.Inputs(ctx, request)
}

// PublicText implements instance.Source.
func (s *Source) PublicText() string {
	return s.Object.Name + "\n" + string(s.Object.Spec.ForProvider) + "\n" + string(s.Object.Spec.InitProvider)
}

// APIRemoved implements instance.Source.
func (s *Source) APIRemoved(ctx context.Context) (bool, error) {
	return s.shared.Cluster.BeingRemoved(ctx, s.instance.Kind)
}

// Command implements instance.Source.
func (s *Source) Command(verb, flags string) string {
	target := fmt.Sprintf("%s.%s/%s", s.instance.Kind.Plural, s.instance.Kind.Group, s.Object.Name)
	if s.Object.Namespace != "" {
		target += " -n " + s.Object.Namespace
	}
	return fmt.Sprintf("`graft %s %s %s`", verb, target, flags)
}

// OwnerReference implements instance.Writer.
func (s *Source) OwnerReference() metav1.OwnerReference {
	k := s.instance.Kind
	return metav1.OwnerReference{
		APIVersion: k.Group + "/" + k.Reconcile.Name, Kind: k.Kind, Name: s.Object.Name, UID: s.Object.UID,
	}
}
