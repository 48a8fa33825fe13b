package simulation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

const (
	// quietTime is long enough for every object to be polled.
	quietTime = poll + poll/5
	// settleLimit allows for the waits after a diff that survived its apply, which are the longest.
	settleLimit = 10 * time.Minute
)

// settle waits until graft has changed nothing for a round of polls, and each object is in order or says why not.
func (w *world) settle(converged func() error) {
	began := time.Now()
	w.lastChange = began
	for w.broken == nil {
		w.wait(max(quietTime-time.Since(w.lastChange), 0) + time.Second)
		quiet := time.Since(w.lastChange) > quietTime && len(w.ledger.inFlight) == 0
		if quiet && converged() == nil {
			return
		}
		if time.Since(began) > settleLimit {
			w.judge(ruleAtRest, unless(quiet, "graft still makes changes, %s after the last edit", settleLimit))
			w.judge(ruleConverges, converged())
		}
	}
}

func (w *world) converged() error {
	for _, s := range w.subjects {
		v := w.store.objects[s.recordKey]
		// A finished record holds nothing, and goes with its object.
		if v != nil && v.GetDeletionTimestamp() != nil && w.recordOf(s).Phase != "finished" || w.store.objects[s.copyKey()] != nil {
			return fmt.Errorf("the record of %s is not put back", s)
		}
		obj := s.object()
		if obj == nil {
			if w.recordOf(s).Phase == "finished" {
				return fmt.Errorf("%s is gone, and its empty record is not", s)
			}
			continue
		}
		if err := w.checkStatus(s, obj); err != nil {
			return fmt.Errorf("%s says %s (%s), but %w", s, synced(obj).Reason, synced(obj).Message, err)
		}
	}
	return nil
}

// checkStatus returns an error unless what the object's Synced condition says is true.
func (w *world) checkStatus(s *subject, obj *managed.Object) error {
	switch {
	case synced(obj).ObservedGeneration != obj.Generation:
		return errors.New("that is of an earlier spec")
	case synced(obj).Reason == xpv2.ReasonReconcileSuccess:
		return w.inOrder(s, obj)
	}
	return unless(w.hasCause(s, obj), "there is no cause for that")
}

// hasCause says whether the reason that an object gives for not being in order is a true one, and one that lasts.
func (w *world) hasCause(s *subject, obj *managed.Object) bool {
	record, r, in := w.recordOf(s), w.resourceOf(s), w.resolve(s)
	config, named := configOf(obj), w.namedResource(s, obj)
	switch synced(obj).Reason {
	case xpv2.ReasonReconcilePaused:
		return paused(obj)
	case managed.ReasonApprovalRequired:
		return obj.Spec.ApprovalPolicy == managed.Manual && managed.AwaitsApproval(obj)
	case managed.ReasonDestroyPrevented:
		return protected(obj)
	case managed.ReasonReplacementRequired:
		return r != nil && (in.zone != r.zone || parametersOf(obj).replace(r) && zoneExpression(obj) == "" ||
			record.Change != nil && w.awaitsNewResource(s))
	case managed.ReasonAwaitingChange, managed.ReasonReplacementBlocked:
		return w.waitsOnPerson(s) || w.damagedBeside(s)
	case xpv2.ReasonUpdateRestricted:
		return !obj.Spec.Allows(xpv2.ManagementActionUpdate) && (record.Change != nil || w.awaitsNewResource(s))
	case managed.ReasonInvalidSpec:
		return in.value == invalidValue
	case managed.ReasonReferenceCycle:
		return in.missing || parametersOf(obj).ParentSelector != nil || w.reaches(s, s, nil)
	case managed.ReasonInputUnavailable:
		return in.missing || in.leaving || parametersOf(obj).ParentSelector != nil
	case managed.ReasonConfigUnavailable:
		c := stored[*managed.Config](&w.store, configKey(config))
		return c == nil || c.DeletionTimestamp != nil
	case managed.ReasonConfigChanged:
		return record.Config.Name != config
	case managed.ReasonResourceNotFound:
		return named == nil
	case managed.ReasonResourceExists:
		return s.is(namedType) && named != nil || w.atPath(s, obj) != nil
	case managed.ReasonResourceMismatch:
		return named != nil && parametersOf(obj).replace(named)
	case managed.ReasonResourceClaimed:
		return slices.ContainsFunc(w.subjects, func(other *subject) bool {
			theirs, wanted := w.recordOf(other), []string{w.idOf(s, obj), meta.GetExternalName(obj), parametersOf(obj).Path}
			state := cmp.Or(theirs.State, theirs.Deposed, &storedState{})
			return other != s && theirs.live() && theirs.Owner && slices.Contains(wanted, state.Attributes.ID)
		})
	case managed.ReasonDependantsRemain:
		depends := func(other *subject) bool { return w.recordOf(other).dependsOn(s) }
		oldIsNeeded := record.Deposed != nil && (w.waitsOnPerson(s) || w.replacedAgainInRing(s))
		return w.damagedBeside(s) || slices.ContainsFunc(w.subjects, depends) && (deleted(obj) || oldIsNeeded)
	case managed.ReasonResourceReturned:
		return w.anyRecord(func(aside *storedRecord) bool {
			return aside.Object.Name == s.name && aside.Returned &&
				w.ledger.at(w.resourceIn(aside.State).address) != nil
		})
	case managed.ReasonCreateIncomplete:
		return record.Tainted != ""
	case managed.ReasonCreateUnconfirmed:
		return record.Phase == "creating" || r != nil && (r.gone || r.account != accounts[config])
	case managed.ReasonUpdateUnconfirmed:
		return record.Phase == "updating" && named == nil
	case managed.ReasonRecordMissing, managed.ReasonRecordUnreadable:
		return s.lostRecord != nil || s.takenOver ||
			!strings.HasPrefix(obj.Annotations[managed.AnnotationToken], string(obj.UID))
	case managed.ReasonRecordConflict:
		return record.holds() && (!record.live() || !w.belongs(s))
	case managed.ReasonExternalNameChanged:
		return meta.GetExternalName(obj) != record.ExternalName || obj.Annotations[managed.AnnotationIdentity] != ""
	case managed.ReasonAccountUnconfirmed:
		// An old resource stays in its account when a person moves the object to another configuration.
		return w.credentialsChanged(record.Config.Name) || record.Deposed != nil && s.answered(managed.Accept)
	case xpv2.ReasonReconcileError:
		locked := func(r *resource) bool { return r != nil && r.lock != "" }
		if s.is(dataType) {
			return !in.missing &&
				w.ledger.at(address{accounts[config], itemType, w.resourceOf(in.referents[0]).id}) == nil
		}
		return locked(r) || locked(w.resourceIn(record.Deposed)) ||
			obj.Spec.WriteConnectionSecretToRef.Name == passwordSecret
	}
	return false
}

func configOf(obj *managed.Object) string {
	return cmp.Or(obj.Spec.ProviderConfigRef.Name, defaultConfig)
}

func (w *world) credentialsChanged(config string) bool {
	changes := slices.Concat(w.store.changes[secrets], w.store.changes[configMaps])
	return slices.ContainsFunc(changes, func(c change) bool {
		read := c.key == credentialsKey(config) || config == secondConfig && c.resource == configMaps
		return read && c.by == nil && c.at.After(w.began)
	})
}

// atPath returns what the object's create would overwrite, or nil.
func (w *world) atPath(s *subject, obj *managed.Object) *resource {
	return w.ledger.at(address{accounts[configOf(obj)], s.kind.TypeName(), parametersOf(obj).Path})
}

// idOf returns the ID of the resource that the object's record stands for, or else of the one that the object names.
func (w *world) idOf(s *subject, obj *managed.Object) string {
	var identity struct{ ID string }
	switch r := w.recordOf(s); {
	case r.State != nil && r.live():
		return r.State.Attributes.ID
	case json.Unmarshal([]byte(obj.Annotations[managed.AnnotationIdentity]), &identity) == nil:
		return identity.ID
	}
	return w.nameOf(s)
}

// namedResource returns what a read for the object finds, or nil.
func (w *world) namedResource(s *subject, obj *managed.Object) *resource {
	return w.ledger.at(address{accounts[configOf(obj)], s.kind.TypeName(), w.idOf(s, obj)})
}

func (w *world) inOrder(s *subject, obj *managed.Object) error {
	record, r, in := w.recordOf(s), w.resourceOf(s), w.resolve(s)
	var shown struct{ ID, Value string }
	_ = json.Unmarshal(obj.Status.AtProvider, &shown) // an absent one shows nothing, which is found below
	switch {
	case deleted(obj) || paused(obj) || in.missing:
		return errors.New("it is deleted or paused, or lacks an input")
	case obj.Annotations[managed.AnnotationResolve] != "":
		return errors.New("an answer is still there")
	case r == nil || r.gone || !obj.Status.Is(xpv2.TypeReady):
		return errors.New("it has no resource, or is not Ready")
	case shown.ID != r.id || shown.Value != r.value:
		return fmt.Errorf("its status shows %v, and the resource is %s with %s", shown, r, r.value)
	case record.Phase != "" || record.Deposed != nil && obj.Spec.Allows(xpv2.ManagementActionDelete):
		return fmt.Errorf("its record has %s", record)
	case !s.is(dataType) && obj.Spec.Allows(xpv2.ManagementActionUpdate) && !in.matches(r.values):
		return fmt.Errorf("the resource has %+v, and the spec %+v", r.values, in.values)
	case slices.ContainsFunc(in.referents, func(referent *subject) bool { return !record.dependsOn(referent) }):
		return fmt.Errorf("its record does not list all of %s", in.referents)
	}
	// A secret that the object takes from another is not passed on, even if both stand for one resource.
	if name := obj.Spec.WriteConnectionSecretToRef.Name; name != "" && in.note != r.secret {
		secret := stored[*corev1.Secret](&w.store, key{secrets, s.namespace, name})
		return unless(secret != nil && string(secret.Data[connectionKey]) == r.secret,
			"its connection Secret lacks the secret")
	}
	return nil
}

// matches leaves out what the spec leaves open, which an adopted resource keeps.
func (v values) matches(actual values) bool {
	return actual == values{
		cmp.Or(v.value, actual.value), cmp.Or(v.zone, actual.zone), cmp.Or(v.parent, actual.parent),
		cmp.Or(v.note, actual.note), cmp.Or(v.lock, actual.lock), cmp.Or(v.password, actual.password),
	}
}
