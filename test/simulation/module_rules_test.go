package simulation

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// moduleRules judge a history with modules. docs/internals/simulation.md says what each promises.
var moduleRules = []rule{
	{name: "IntentFirst", apply: listedFirst},
	{name: "NoTwin", apply: noTwinInstance},
	{name: "OutcomeSaved", end: outcomeSaved},
	{name: "ReadFirst", apply: readFirst},
	{name: "NoUnaskedDestroy", apply: noUnaskedDrop},
	{name: "DeletionOrder", apply: dependantsFirst},
	{name: "Approval", apply: planApproved},
	{name: "OwnWritesOnly", write: ownWritesOnly},
	{name: "MaxApplies", apply: maxApplies},
	{name: "Backoff", apply: backoff, write: backoffOfWrites},
	{name: "SecretsHidden", shown: secretsHidden},
	{name: "NoInternalError", shown: noInternalError},
}

func toJSON[T any](v T) []byte { return must(json.Marshal(v)) }

// instanceRecord returns the live record with that name in it, or an empty one.
func (w *world) instanceRecord(s *subject, name string) *storedRecord {
	for _, k := range w.recordKeysOf(s) {
		if r := w.store.objects[k].record; r.Object.Name == name {
			return r
		}
	}
	if s.lostRecord != nil && s.lostRecord.record.Object.Name == name {
		return s.lostRecord.record
	}
	return &storedRecord{}
}

// addressOf returns that under which the object's record lists the instance of an apply, or "".
func (w *world) addressOf(a *apply) string {
	if own := w.instanceRecord(a.subject, a.subject.name); own.Module != nil {
		for _, i := range own.Module.Instances {
			if i.Name == a.user {
				return i.Address
			}
		}
	}
	return ""
}

// specsOf returns the versions of the object since the apply's turn began. All its applies follow one plan.
func specsOf(a *apply) []*managed.Object { return a.subject.versionsSince(a.process.turns[a.subject]) }

func listedFirst(w *world, a *apply) error {
	if w.addressOf(a) == "" {
		return errors.New("the object's record does not list the instance")
	}
	phase := w.instanceRecord(a.subject, a.user).Phase
	return unless(a.op != create || phase == "creating", "the record's phase is %q", phase)
}

// noTwinInstance lets a resource be made beside another of its role only as that one's successor.
func noTwinInstance(w *world, a *apply) error {
	for _, r := range w.resourcesOf(a.subject) {
		if a.op == create && r.note == a.planned.note && r.address != a.address && !w.instanceRecord(a.subject, a.user).Deposed.is(r) {
			return fmt.Errorf("%s is the instance's, and exists", r)
		}
	}
	return nil
}

// noUnaskedDrop wants a spec that has no place for the resource, and consent. No unknown value or error stands for that.
func noUnaskedDrop(w *world, a *apply) error {
	if a.op != destroy || slices.ContainsFunc(specsOf(a), deleted) || w.instanceRecord(a.subject, a.user).Deposed.is(a.target) {
		return nil
	}
	asks := func(obj *managed.Object) bool {
		v := variablesOf(obj)
		zone, wanted := v.zones()[a.prior.role()]
		consents := obj.Spec.ReplacementPolicy == managed.ReplaceAllowed || len(a.subject.replaceFor) > 0
		return v.Size >= 0 && (!wanted || zone != a.prior.zone) && consents
	}
	// As in the rule CreateFirst, a new resource that is not whole makes way for another try.
	own := w.instanceRecord(a.subject, a.user)
	switch role, halfMade := a.prior.role(), own.Deposed != nil && own.Tainted != ""; {
	case role != "net" && !strings.HasPrefix(role, "node") && !halfMade:
		return fmt.Errorf("nothing but a deletion destroys the present %s", role)
	case !slices.ContainsFunc(specsOf(a), asks):
		return errors.New("no spec asks for that, with consent")
	}
	return nil
}

// dependantsFirst allows for a node that stays, as it has had the new zone since before its net was created again, and for
// a resource that a deleted object leaves as it has never fitted.
func dependantsFirst(w *world, a *apply) error {
	for _, r := range w.resourcesOf(a.subject) {
		if a.op == destroy && r.parent == a.address.id && (r.zone == a.prior.zone || r.role() == "alias") &&
			(r.saved || !r.lost || !slices.ContainsFunc(specsOf(a), deleted)) {
			return fmt.Errorf("%s is built on it", r)
		}
	}
	return nil
}

func planApproved(w *world, a *apply) error {
	automatic := func(obj *managed.Object) bool { return obj.Spec.ApprovalPolicy != managed.Manual }
	address := w.addressOf(a)
	shows := func(c managed.Change) bool { return c.Field == address || c.Field+"[0]" == address && a.op == create }
	return unless(slices.ContainsFunc(specsOf(a), automatic) ||
		slices.ContainsFunc(a.subject.approvals, func(given *approval) bool { return slices.ContainsFunc(given.Changes, shows) }),
		"no approved plan has %s", address)
}

func (w *world) sitesInOrder() error {
	for _, s := range w.subjects {
		if err := w.siteInOrder(s); err != nil {
			if obj := s.object(); obj != nil {
				return fmt.Errorf("%s says %s (%s), and %w", s, synced(obj).Reason, synced(obj).Message, err)
			}
			return fmt.Errorf("%s is gone, and %w", s, err)
		}
	}
	return nil
}

// siteInOrder wants exactly the resources that the spec calls for, and nothing at all of an object that is gone.
func (w *world) siteInOrder(s *subject) error {
	obj, byRole, zones := s.object(), map[string]*resource{}, map[string]string{}
	for _, r := range w.resourcesOf(s) {
		if byRole[r.role()] != nil || !w.recorded(r) || obj == nil {
			return fmt.Errorf("%s is left over", r)
		}
		byRole[r.role()], zones[r.role()] = r, r.zone
	}
	if obj == nil {
		return unless(len(w.recordKeysOf(s)) == 0, "it has left the records %v", w.recordKeysOf(s))
	}
	v := variablesOf(obj)
	wanted := v.zones()
	if w.release > 0 {
		wanted["extra"] = ""
	}
	if c := synced(obj); deleted(obj) || c.Reason != xpv2.ReasonReconcileSuccess || c.ObservedGeneration != obj.Generation ||
		!obj.Status.Is(xpv2.TypeReady) || !maps.Equal(zones, wanted) {
		return fmt.Errorf("it is not Ready with %v, but has %v", wanted, zones)
	}
	net, password := byRole["net"], string(stored[*corev1.Secret](&w.store, key{secrets, s.namespace, passwordSecret}).Data[personsKey])
	for role, r := range byRole {
		want := values{note: r.note, zone: r.zone}
		switch {
		case role == "net":
			want.value, want.password = v.Value, password
		case role == "alias":
			want.parent, want.value = byRole["front"].id, "for "+password
		case strings.HasPrefix(role, "node"):
			want.parent = net.id
		}
		// An adopted resource keeps what the module leaves open.
		if !want.matches(r.values) {
			return fmt.Errorf("%s has %+v, and the module %+v", r, r.values, want)
		}
	}
	connection := stored[*corev1.Secret](&w.store, key{secrets, s.namespace, s.name + connectionSuffix})
	return unless(string(obj.Status.AtProvider) == fmt.Sprintf(`{"net":%q}`, net.id) &&
		connection != nil && string(connection.Data["attribute.token"]) == net.secret, "its outputs are %s", obj.Status.AtProvider)
}
