package object

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Confirm implements instance.Writer.
func (s *Source) Confirm(ctx context.Context) error {
	live, err := s.client.Fetch(ctx, mirror.Key(s.Object))
	if err != nil {
		return fmt.Errorf("reading the object: %w", err)
	}
	if s.vanished && !s.cameBack(live) {
		return nil
	}
	if managed.Digest(live) != managed.Digest(s.Object) {
		return problem.ErrStale
	}
	s.Object = live
	return nil
}

// edit writes, in one patch, those parts of e that the object does not have yet. It says whether there were any.
func (s *Source) edit(ctx context.Context, e managed.Edit) (wrote bool, _ error) {
	maps.DeleteFunc(e.Annotations, func(name, value string) bool { return s.Object.Annotations[name] == value })
	if len(e.Annotations) == 0 && e.Finalizers == nil || s.vanished {
		return false, nil
	}
	edited, err := s.client.Edit(ctx, managed.WithLatestStatus(s.client, s.Object), e)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, problem.ErrStale
	}
	if err != nil {
		return false, fmt.Errorf("updating the object's metadata: %w", err)
	}
	s.setObject(edited)
	return true, nil
}

// Register implements instance.Writer.
func (s *Source) Register(ctx context.Context, token string) (wrote bool, err error) {
	return s.edit(ctx, s.registration(token))
}

// registration gives the object its finalizer, the record's token and this shard's name.
func (s *Source) registration(token string) managed.Edit {
	e := managed.Edit{Annotations: map[string]string{managed.AnnotationToken: token, managed.AnnotationShard: s.shared.Shard}}
	if !s.instance.Finalizer && !s.instance.Deleted {
		e.Finalizers = append(slices.Clone(s.Object.Finalizers), managed.Finalizer)
	}
	return e
}

// RemoveAnswer implements instance.Writer.
func (s *Source) RemoveAnswer(ctx context.Context, ended instance.Signs) error {
	removed := map[string]string{managed.AnnotationResolve: "", managed.AnnotationResolveFor: "", managed.AnnotationResolveAddress: ""}
	if ended.Created {
		removed[managed.AnnotationCreated] = ""
		removed[meta.AnnotationKeyExternalCreatePending], removed[meta.AnnotationKeyExternalCreateSucceeded] = "", ""
	}
	if ended.Name {
		removed[meta.AnnotationKeyExternalName], removed[managed.AnnotationIdentity] = "", ""
	}
	if _, err := s.edit(ctx, managed.Edit{Annotations: removed}); err != nil {
		return err
	}
	return s.removeApproversAnswer(ctx)
}

// removeApproversAnswer is for a module's object, which has that in its status.
func (s *Source) removeApproversAnswer(ctx context.Context) error {
	if !managed.ModuleAnswer(s.Object).Resolution.NeedsApprover() || s.vanished {
		return nil
	}
	edited, err := s.client.SetAnswer(ctx, managed.WithLatestStatus(s.client, s.Object), managed.Answer{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return problem.ErrStale
	}
	if err != nil {
		return fmt.Errorf("removing the answer from the object's status: %w", err)
	}
	s.setObject(edited)
	return nil
}

// RemoveFinalizer implements instance.Writer.
func (s *Source) RemoveFinalizer(ctx context.Context) error {
	if s.vanished {
		return nil
	}
	err := connection.Leave(ctx, s.shared.Cluster, s.Object, s.instance.Object.RecordName(), s.OwnerReference())
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(s.Object.Finalizers), func(f string) bool { return f == managed.Finalizer })
	if _, err := s.edit(ctx, managed.Edit{Finalizers: others}); err != nil {
		return err
	}
	if len(others) == 0 {
		s.client.Gone(s.Object)
	} else {
		s.endProgress(ctx)
	}
	metrics.CountDeletion(s.instance.Kind, time.Since(s.Object.DeletionTimestamp.Time))
	return nil
}

// Annotate makes the annotations show the stored record: its external name, and how the last create went.
func (s *Source) Annotate(ctx context.Context, stored *record.Record, createRefused bool) error {
	e := s.registration(stored.Token)
	maps.Copy(e.Annotations, createAnnotations(s.Object, stored, createRefused))
	// A former name that returns after graft has replaced it is someone's own, most likely Git's.
	shown := s.instance.ExternalName
	outdated := shown == stored.FormerName && (stored.ExternalName == "" || stored.ExternalName != s.Memory.ShownName)
	if stored.State != nil && (shown == "" || outdated) {
		e.Annotations[meta.AnnotationKeyExternalName] = stored.ExternalName
	}
	_, err := s.edit(ctx, e)
	if s.instance.ExternalName == stored.ExternalName {
		s.Memory.ShownName = stored.ExternalName
	}
	return err
}

func createAnnotations(obj *managed.Object, stored *record.Record, refused bool) map[string]string {
	shown := map[string]string{}
	if refused && meta.GetExternalCreateFailed(obj).IsZero() {
		shown[meta.AnnotationKeyExternalCreateFailed] = time.Now().UTC().Format(time.RFC3339)
	}
	if !stored.Holds() || stored.Created.IsZero() {
		return shown
	}
	at := stored.Created.Format(time.RFC3339)
	shown[managed.AnnotationCreated] = "true"
	if stored.Phase == record.Creating || stored.Tainted != "" {
		shown[meta.AnnotationKeyExternalCreatePending] = at
	} else if !refused {
		shown[meta.AnnotationKeyExternalCreateSucceeded] = at
		shown[meta.AnnotationKeyExternalCreatePending], shown[meta.AnnotationKeyExternalCreateFailed] = "", ""
	}
	return shown
}
