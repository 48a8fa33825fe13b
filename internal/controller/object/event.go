package object

import (
	"errors"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// maxEvent is what the events API allows a note.
const maxEvent = 1000

// Inform implements instance.Writer.
func (s *Source) Inform(reason, message string) { s.event(corev1.EventTypeNormal, reason, message) }

// Warn implements instance.Writer.
func (s *Source) Warn(reason, message string) { s.event(corev1.EventTypeWarning, reason, message) }

func (s *Source) event(eventType, reason, message string) {
	ref := s.OwnerReference()
	about := &corev1.ObjectReference{
		APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: s.Object.Namespace, Name: ref.Name, UID: ref.UID,
	}
	s.shared.Events.Event(about, eventType, reason, problem.Shorten(message, maxEvent))
	level := 1
	if reason == instance.EventResourceLeft {
		// A namespace that is being deleted takes no events.
		level = 0
	}
	s.shared.Log.V(level).Info(message, "object", s.instance.Object.String(), "reason", reason)
}

// PassOnWarnings records each of the provider's warnings once.
func (s *Source) PassOnWarnings(o *observe.Observation) {
	for _, text := range o.TakeNewWarnings() {
		s.Warn("ProviderWarning", text)
	}
}

// announceFailure is for a Synced condition that is False and says something new.
func (s *Source) announceFailure(cause error, synced xpv2.Condition) {
	if synced.Reason == xpv2.ReasonReconcilePaused || synced.Reason == managed.ReasonApprovalRequired {
		s.Inform(string(synced.Reason), synced.Message)
		return
	}
	s.Warn(string(synced.Reason), synced.Message)
	log := s.shared.Log.WithValues("object", s.instance.Object.String(), "reason", synced.Reason, "message", synced.Message)
	if bug, ok := errors.AsType[*problem.Bug](cause); ok {
		log = log.WithValues("stack", string(bug.Stack))
	}
	log.Info("not synced")
}
