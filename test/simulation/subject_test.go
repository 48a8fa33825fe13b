package simulation

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// subject is one name for an object, with what has happened under it. Objects of that name come and go.
type subject struct {
	key
	kind      *kind.Kind
	recordKey key
	// versions are all that there have been. One without an object stands for a time when there was none.
	versions []objectVersion
	// misses holds, by ID, the reads that have missed a resource since one last found it.
	misses map[string]misses
	// dependsSince holds when the record began to need each referent.
	dependsSince map[*subject]time.Time
	// changeSince is when the record last began to have a part in a change.
	changeSince time.Time
	// failedAt holds when its applies have failed, and writtenAt when graft has written its record or its status.
	failedAt, writtenAt []time.Time

	// lostRecord is what a person last took away, at recordLostAt.
	lostRecord   *version
	recordLostAt time.Time
	// disownedAt is when a person last took on whatever graft had made for the object and lost track of.
	disownedAt time.Time
	// vanished are the objects that went despite their finalizers.
	vanished []*managed.Object
	// takenOver is set once an object of the name has come from Upjet.
	takenOver bool
	consent
}

// consent is what people have allowed for an object.
type consent struct {
	approvals []*approval
	// replaceFor has the object's generation at each `graft resolve --replace`, and replaced what those were used for.
	replaceFor []int64
	replaced   []*resource
	// answers are the other answers that have been given.
	answers []managed.Resolution
	// goesWithCRD is set for an object that was deleted only because its CRD was.
	goesWithCRD bool
}

type objectVersion struct {
	*managed.Object
	from time.Time
}

type misses struct {
	first time.Time
	// lasted is when a miss last came at least the creation grace after the first.
	lasted time.Time
}

func newSubject(k *kind.Kind, namespace, name string) *subject {
	ref := record.Ref{Group: k.Group, Kind: k.Kind, Namespace: namespace, Name: name}
	return &subject{
		key: key{k.Plural, namespace, name}, kind: k, recordKey: key{secrets, home, ref.RecordName()},
		misses: map[string]misses{}, dependsSince: map[*subject]time.Time{},
	}
}

func (s *subject) String() string {
	if s == nil {
		return "-"
	}
	return s.name
}

// subjectNamed also takes the name of an instance of a module's object.
func (w *world) subjectNamed(name string) *subject {
	name, _, _ = strings.Cut(name, "/")
	if i := slices.IndexFunc(w.subjects, func(s *subject) bool { return s.name == name }); i >= 0 {
		return w.subjects[i]
	}
	return nil
}

func (s *subject) is(terraformName string) bool { return s.kind.TerraformName == terraformName }

// object returns the object as it is stored, or nil.
func (s *subject) object() *managed.Object {
	if len(s.versions) == 0 {
		return nil
	}
	return s.versions[len(s.versions)-1].Object
}

// versionsSince returns the versions that have been the stored one at any time since then.
func (s *subject) versionsSince(then time.Time) (objects []*managed.Object) {
	for _, v := range slices.Backward(s.versions) {
		if v.Object != nil {
			objects = append(objects, v.Object)
		}
		if !v.from.After(then) {
			break
		}
	}
	return objects
}

func (s *subject) noteRead(id string, found bool, sent time.Time) {
	switch m := s.misses[id]; {
	case found:
		s.misses[id] = misses{lasted: m.lasted}
	case m.first.IsZero():
		s.misses[id] = misses{sent, m.lasted}
	case sent.Sub(m.first) >= creationGrace:
		s.misses[id] = misses{m.first, sent}
	}
}

// believedGone says whether a read since then has ended a run of misses that lasted for all of the grace.
func (s *subject) believedGone(id string, then time.Time) bool {
	return s.misses[id].lasted.After(then)
}

func (s *subject) answered(answer managed.Resolution) bool { return slices.Contains(s.answers, answer) }

// parameters is spec.forProvider.
type parameters struct {
	ID                string                       `json:"id,omitempty"`
	Path              string                       `json:"path,omitempty"`
	Value             string                       `json:"value,omitempty"`
	Zone              string                       `json:"zone,omitempty"`
	Lock              string                       `json:"lock,omitempty"`
	ParentRef         *xpv2.Reference              `json:"parentRef,omitempty"`
	ParentSelector    *xpv2.Selector               `json:"parentSelector,omitempty"`
	PasswordSecretRef *xpv2.LocalSecretKeySelector `json:"passwordSecretRef,omitempty"`
	GeneratePassword  bool                         `json:"generatePassword,omitempty"`
}

func parametersOf(obj *managed.Object) (p parameters) {
	check(json.Unmarshal(obj.Spec.ForProvider, &p))
	return p
}

func (p parameters) storeIn(obj *managed.Object) {
	if zoneExpression(obj) != "" {
		p.Zone = ""
	}
	obj.Spec.ForProvider = must(json.Marshal(p))
}

// replace says whether the parameters differ from a resource in what cannot be changed.
func (p parameters) replace(r *resource) bool {
	return p.Zone != r.zone || p.Path != "" && p.Path != r.id
}

func deleted(obj *managed.Object) bool { return obj.DeletionTimestamp != nil }

func paused(obj *managed.Object) bool { return meta.IsPaused(obj) || obj.Spec.Pauses() }

func protected(obj *managed.Object) bool {
	return obj.Annotations[managed.AnnotationPreventDestroy] != ""
}

func synced(obj *managed.Object) xpv2.Condition { return obj.Status.Condition(xpv2.TypeSynced) }
