package simulation

import (
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// provenance is what the rules know of a resource and the service does not.
type provenance struct {
	// madeBy is nil for a resource that graft did not create.
	madeBy *apply
	// reportedTo is the graft that the provider gave the create's result to, if any.
	reportedTo *process
	// saved is set once a record has named it.
	saved bool
	// lost is set while it is no fault of graft's that no record names it.
	lost bool
	// owners has, for each object whose record owns it, the write with which that began.
	owners map[*subject]change
	// fits are the objects whose specs have fitted it while their records named it.
	fits []*subject
}

// write is one change that a graft has made in the cluster.
type write struct {
	change
	// subject is nil unless the change is to an object or to one of its records.
	subject *subject
	// was and is are empty where there is no record.
	was, is *storedRecord
	// began and versions are as in an apply.
	began    time.Time
	versions []*managed.Object
}

// changed keeps up with the cluster, and has the rules judge what graft has written.
func (w *world) changed(c change) {
	w.notifyWatches(c.resource)
	if c.resource == leases {
		return
	}
	wr := &write{change: c, was: c.before.recordOrNone(), is: c.after.recordOrNone(), subject: w.subjectNamed(c.name)}
	if wr.subject != nil {
		w.noteObject(wr.subject, c.after)
	}
	for _, r := range []*storedRecord{wr.was, wr.is} {
		if s := w.subjectNamed(r.Object.Name); s != nil {
			wr.subject = s
		}
	}
	if c.by != nil && wr.subject != nil {
		wr.began = c.by.since[wr.subject]
		wr.versions = wr.subject.versionsSince(wr.began)
		wr.subject.writtenAt = append(wr.subject.writtenAt, time.Now())
	}
	if c.resource == secrets && wr.subject != nil {
		w.noteRecord(wr)
	}
	if c.by != nil {
		w.checkWrite(wr)
	}
	if c.by != nil && !wr.retries() && !w.showsRetry(wr) {
		w.lastChange = time.Now()
	}
}

// retries says whether a write is the intent or the outcome of an apply that the service keeps refusing.
func (wr *write) retries() bool {
	if wr.is.Object.Name == "" || wr.subject.object() == nil {
		return false
	}
	reason := synced(wr.subject.object()).Reason
	return reason == xpv2.ReasonReconcileError || reason == managed.ReasonResourceExists
}

// showsRetry says whether a write is the status of a dependant, which waits during each try of a refused destroy.
func (w *world) showsRetry(wr *write) bool {
	return wr.resource != secrets && wr.subject != nil && slices.ContainsFunc(w.subjects, func(s *subject) bool {
		failing := s.object() != nil && synced(s.object()).Reason == xpv2.ReasonReconcileError
		return failing && w.recordOf(s).Phase == "replacing" && w.reaches(wr.subject, s, nil)
	})
}

func (v *version) recordOrNone() *storedRecord {
	if v == nil || v.record == nil {
		return &storedRecord{}
	}
	return v.record
}

func (w *world) noteObject(s *subject, v *version) {
	old, obj := s.object(), stored[*managed.Object](&w.store, s.key)
	s.versions = append(s.versions, objectVersion{obj, time.Now()})
	switch {
	case v == nil:
		w.tracef("  %s is gone", s)
		if s.lostRecord != nil {
			s.disownedAt = time.Now()
		}
	case old == nil:
		s.goesWithCRD = false
	case !synced(old).Equal(synced(obj)):
		w.counts["reason "+string(synced(obj).Reason)]++
		w.tracef("  %s is %s: %.200s", s, synced(obj).Reason, synced(obj).Message)
	}
}

func (w *world) noteRecord(wr *write) {
	s := wr.subject
	w.tracef("  %s has the record %s: %s", s, wr.name[len(s.recordKey.name)-4:], wr.is)
	for _, r := range w.ledger.resources {
		switch {
		case s.is(dataType):
		case wr.is.names(r):
			// An observer's record does not make up for the owner's.
			r.saved, r.lost = true, r.lost && !wr.is.owns(r)
		case wr.was.names(r) && wr.by == nil:
			r.lost = true
		}
		if wr.key != s.recordKey || w.store.objects[s.copyKey()] != nil && wr.by != nil && (wr.before == nil || wr.after == nil) {
			continue
		}
		if !wr.is.owns(r) {
			delete(r.owners, s)
		} else if !wr.was.owns(r) || !wr.was.Claimed.Equal(wr.is.Claimed) {
			r.owners[s] = wr.change
		}
		if wr.is.names(r) {
			r.noteFit(s, wr.versions)
		}
	}
	if wr.key == s.recordKey && wr.is.Change != nil && wr.was.Change == nil {
		s.changeSince = time.Now()
	}
	for _, referent := range w.subjects {
		if wr.key == s.recordKey && wr.is.needs(referent) && !wr.was.needs(referent) {
			s.dependsSince[referent] = time.Now()
		}
	}
}

// needs says whether the record lists the referent, and stands for a resource of its object's own.
func (r *storedRecord) needs(referent *subject) bool {
	return (r.Owner || r.Phase == "creating") && r.dependsOn(referent)
}

func (r *resource) noteFit(s *subject, versions []*managed.Object) {
	fits := func(obj *managed.Object) bool { return slices.Contains([]string{"", r.zone}, parametersOf(obj).Zone) }
	created := r.madeBy != nil && r.madeBy.subject == s
	if !slices.Contains(r.fits, s) && (created || slices.ContainsFunc(versions, fits)) {
		r.fits = append(r.fits, s)
	}
}

func (r *storedRecord) String() string {
	if r.Object.Name == "" {
		return "none"
	}
	id := func(s *storedState) string {
		if s == nil {
			return "-"
		}
		return s.Attributes.ID
	}
	return fmt.Sprintf("standing %q, phase %q, owner %t, state %s, deposed %s, change %s %s",
		r.Standing, r.Phase, r.Owner, id(r.State), id(r.Deposed), r.Change, r.Outstanding)
}
