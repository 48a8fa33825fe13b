package object

import (
	"errors"
	"hash/maphash"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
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
	if slices.Contains(alwaysLogged, reason) {
		level = 0
	}
	s.Log().V(level).Info(message, "reason", reason)
}

// alwaysLogged are the events that must be found later. An event lasts an hour, and a namespace that is being deleted
// takes none.
var alwaysLogged = []string{
	instance.EventCreated, instance.EventReplaced, instance.EventDeleted, instance.EventDeletedOld,
	instance.EventMoved, instance.EventResourceLeft,
}

// Log returns a logger that names the object and its Terraform type.
func (s *Source) Log() logr.Logger {
	return s.shared.Log.WithValues("object", s.instance.Object.String(), "type", s.instance.TerraformName)
}

// PassOnWarnings records each of the provider's warnings once.
func (s *Source) PassOnWarnings(o *observe.Observation) {
	for _, text := range o.TakeNewWarnings() {
		s.Warn(instance.EventProviderWarning, text)
	}
}

// gistOf is equal for two conditions that tell of the same failure.
func gistOf(c xpv2.Condition) uint64 {
	return maphash.String(gistSeed, string(c.Reason)+" "+problem.Gist(c.Message))
}

var gistSeed = maphash.MakeSeed()

// announceFailure records a Synced condition that is False, unless it only repeats the last one.
func (s *Source) announceFailure(cause error, old, synced xpv2.Condition) {
	if old.Reason == synced.Reason && old.Message == synced.Message || synced.Reason == managed.ReasonAwaitingChange {
		return
	}
	// The status knows of earlier processes, and the memory of a status that could not be written.
	gist, last := gistOf(synced), s.Memory.failure
	if s.Memory.failure = gist; gist == last || gist == gistOf(old) {
		return
	}
	if synced.Reason == xpv2.ReasonReconcilePaused || synced.Reason == managed.ReasonApprovalRequired {
		s.Inform(string(synced.Reason), synced.Message)
		return
	}
	s.Warn(string(synced.Reason), synced.Message)
	log := s.Log().WithValues("reason", synced.Reason, "message", synced.Message)
	if bug, ok := errors.AsType[*problem.Bug](cause); ok {
		log = log.WithValues("stack", string(bug.Stack))
	}
	log.Info("not synced")
}
