package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

type operation string

const (
	create  operation = "create"
	update  operation = "update"
	destroy operation = "destroy"
)

// apply is one create, update or destroy, with what was true when graft sent it.
type apply struct {
	*session
	op operation
	// address has no ID for the create of an item.
	address address
	// target is the resource that the prior state is of. It is nil for a create.
	target         *resource
	prior, planned values
	// record is the object's, as it is stored. It is empty if there is none.
	record *storedRecord
	// began is when the turn did, or when its last apply ended. versions are those that the object has had since.
	// graft must go by one of them, as it has the API server confirm the object before each apply.
	began    time.Time
	versions []*managed.Object
}

func (a *apply) String() string {
	return fmt.Sprintf("%s %s %s in %s", a.name, a.op, a.address.id, a.account)
}

// anyVersion says whether the object has passed a test at any time since graft must have confirmed it.
func (a *apply) anyVersion(test func(*managed.Object) bool) bool {
	return slices.ContainsFunc(a.versions, test)
}

func (s *session) Apply(
	_ context.Context, t plugin.Type, prior cty.Value, planned plugin.Object, _ cty.Value,
) (plugin.Object, error) {
	w := s.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.process.pool.applying.Err() != nil {
		return plugin.Object{}, plugin.ErrClosed
	}
	a := s.newApply(t, prior, planned.Value)
	w.tracef("%s: sent %+v", a, a.planned)
	w.counts[string(a.op)]++
	w.checkApply(a)
	w.ledger.inFlight = append(w.ledger.inFlight, a)
	sent := time.Now()
	defer func() {
		w.ledger.ended = append(w.ledger.ended, timedStep{step{strings.Replace(s.user, itemType+".", "", 1), a.op}, sent, time.Now()})
		w.ledger.inFlight = slices.DeleteFunc(w.ledger.inFlight, func(other *apply) bool { return other == a })
		s.process.since[s.subject] = time.Now()
	}()
	result, err := a.carry(s.failure(planned.Value))
	w.tracef("%s: ended with %v", a, err)
	if err != nil {
		s.subject.failedAt = append(s.subject.failedAt, time.Now())
	}
	return result, err
}

func (s *session) newApply(t plugin.Type, prior, planned cty.Value) *apply {
	a := &apply{
		session: s, op: update, address: address{s.account, t.Name, text(prior, "id")},
		target: s.world.ledger.withSecret(text(prior, "secret")), prior: valuesOf(prior), planned: valuesOf(planned),
		record: s.world.recordOf(s.subject), began: s.process.since[s.subject],
	}
	a.versions = s.subject.versionsFor(a.record, a.began)
	if lost := s.subject.lostRecord; lost != nil && s.subject.recordLostAt.After(a.began) {
		a.record = lost.record
	}
	switch {
	case planned.IsNull():
		a.op = destroy
	case prior.IsNull() && naming[t.Name] != "":
		a.op, a.address.id = create, text(planned, naming[t.Name])
	case prior.IsNull():
		a.op = create
	}
	return a
}

// carry takes the apply to the service and its result back, with whatever goes wrong on the way.
func (a *apply) carry(failure error) (plugin.Object, error) {
	w, p := a.world, a.process
	chance := w.chance(a.String())
	fault, stopped := noFault, w.sleep(p.pool.applying, w.applyTime(chance)) != nil
	if !stopped {
		fault = w.meetFault(chance, providerApply)
	}
	if w.strike(fault, before, p); fault == hang || fault == hangCutOff || fault == stopBefore {
		stopped = w.sleep(p.pool.applying, upTo(chance, 2*shutdownGrace)) != nil
	}
	switch {
	case p.killed, fault == arriveLate:
		return plugin.Object{}, errNoAnswer
	case stopped, fault == failBefore:
		return plugin.Object{}, failure
	}
	r, err := a.takeEffect()
	var result plugin.Object
	if r != nil {
		result = r.state()
	}
	w.strike(fault, after, p)
	stopped = w.sleep(p.pool.applying, w.applyTime(chance)) != nil
	if p.killed || fault == loseAnswer {
		return plugin.Object{}, errNoAnswer
	}
	if r != nil && r.madeBy == a {
		r.reportedTo = p
	}
	if err == nil && (stopped || fault == failAfter) {
		err = failure
	}
	return result, err
}

func (w *world) applyTime(r *rand.Rand) time.Duration {
	switch n := r.IntN(20); {
	case w.slowApplies && n < 5:
		return upTo(r, time.Second)
	case w.faults.ended || n >= 5:
		return upTo(r, 20*time.Millisecond)
	case n >= 1:
		return upTo(r, 2*time.Second)
	}
	return upTo(r, shutdownGrace)
}

// takeEffect returns the resource that is left, or nil.
func (a *apply) takeEffect() (*resource, error) {
	w := a.world
	r := w.ledger.visible(a.address)
	switch {
	case a.op == create && w.ledger.at(a.address) != nil && a.address.typeName == overwritingType:
		r = w.ledger.at(a.address)
		r.values = a.planned
	case a.op == create && w.ledger.at(a.address) != nil:
		return nil, refusal("%s already exists", a.address.id)
	case a.op == create:
		r = w.addResource(a.address, a.planned)
		r.madeBy, r.hiddenUntil = a, time.Now().Add(w.faults.readLag)
	case a.op == update && r == nil:
		return nil, refusal("%s does not exist", a.address.id)
	case a.op == update:
		r.values = a.planned
	case w.ledger.at(a.address) == nil:
		return nil, nil
	default:
		// A resource that is hidden after the read is destroyed all the same, as nobody could tell if it were not.
		if r = w.ledger.at(a.address); r.lock != "" {
			return r, refusal("%s is locked", r.id)
		}
		r.gone, w.lastChange = true, time.Now()
		w.tracef("%s: done", a)
		return nil, nil
	}
	w.lastChange = time.Now()
	w.tracef("%s: done, %s", a, r.id)
	return r, nil
}
