package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

func TestModules(t *testing.T) {
	r := runFromEnvironment(t, 25)
	playHistories(t, r, func(seed uint64) *outcome { return simulateIn(t, seed, newModuleWorld, (*world).playModules) })
}

// Graft is killed before and after each write and each apply of an object's whole life, one at a time.
func TestAKillAtAnyMomentOfAModule(t *testing.T) {
	for _, call := range []callSort{clusterWrite, providerApply} {
		for _, kill := range []fault{killBefore, killAfter} {
			spared := 0
			for struck := true; struck; spared++ {
				result := simulateIn(t, uint64(spared), newModuleWorld, func(w *world) {
					w.faults = faults{trap: kill, trapped: call, spared: spared}
					w.liveOneLife(w.subjects[0])
					struck = w.faults.trap == noFault
					w.finishModules()
				})
				if v := result.broken; v != nil {
					t.Fatalf("a kill at call %d breaks the rule %s: %s\n%s", spared, v.rule, v.text, result.ending())
				}
			}
			if t.Logf("%d kills", spared); spared < 15 {
				t.Errorf("the life had only %d calls", spared)
			}
		}
	}
}

// liveOneLife creates an object, replaces its resources in both orders, and deletes it.
func (w *world) liveOneLife(s *subject) {
	w.createSite(s, managed.Spec{Policies: managed.Policies{ReplacementPolicy: managed.ReplaceAllowed}},
		variables{Value: "v", Zone: "north", Edge: "north", Size: 2})
	w.attendUntil(w.sitesInOrder)
	w.editSite(s, func(_ *managed.Object, v *variables) { v.Zone, v.Edge, v.Size = "south", "south", 1 })
	w.attendUntil(w.sitesInOrder)
	deleteObject(w, s)
	w.attendUntil(w.sitesInOrder)
}

func newModuleWorld(seed uint64) *world {
	w := newWorld(seed)
	w.rules, w.subjects, w.settings.events = moduleRules, nil, nil
	w.settings.parallelism = oneOf(w.draw, 1, 10)
	for i, namespace := range tenants {
		w.subjects = append(w.subjects, newSubject(moduleAPIs()[0].Module(), namespace, fmt.Sprint("m", i)))
	}
	shared := slices.DeleteFunc(slices.Clone(allEvents), func(e event) bool { return !slices.Contains(sharedEvents, e.name) })
	for _, e := range append(shared, moduleEvents...) {
		if w.draw.IntN(3) > 0 || e.weight >= 10 {
			w.settings.events = append(w.settings.events, slices.Repeat([]*event{&e}, e.weight)...)
		}
	}
	return w
}

// sharedEvents are those of other histories that also suit a module's object.
var sharedEvents = []string{
	"kill graft", "stop graft", "cut graft off", "fail many calls", "hold watches up", "cut watches",
	"rotate the password", "rotate the token", "ask for a reconcile", "move to the other shard", "approve",
}

var moduleEvents = []event{
	{"apply the manifest", 10, applySite},
	{"answer all that wait", 10, always((*world).attendSites)},
	{"edit the variables", 10, editVariables},
	{"delete the object", 3, deleteObject},
	{"make an error of the count", 2, editingSite(func(_ *managed.Object, v *variables) { v.Size = -1 })},
	{"name a Secret that is missing", 1, editingSite(func(_ *managed.Object, v *variables) { v.PasswordSecretRef.Name = "absent" })},
	{"edit the replacement policy", 2, editingSite(func(obj *managed.Object, _ *variables) {
		obj.Spec.ReplacementPolicy = toggled(obj.Spec.ReplacementPolicy, managed.ReplaceAllowed)
	})},
	{"drift", 3, toInstance(func(w *world, r *resource) { r.value = w.unique("drift") })},
	{"delete a resource outside", 3, toInstance(func(_ *world, r *resource) { r.gone = true })},
	{"have reads lag", 1, always(func(w *world) { w.faults.readLag = oneOf(w.draw, 0, time.Second, creationGrace/2) })},
	{"lose a record", 4, loseSiteRecord},
	{"roll out the second revision", 1, rollOut},
	{"set a trap", 15, func(w *world, s *subject) bool {
		w.faults.trap = oneOf(w.draw, failBefore, failAfter, loseAnswer, arriveLate, killBefore, killAfter, stopBefore, cutOffAfter)
		if w.faults.trapped, w.faults.spared = clusterWrite, w.draw.IntN(16); w.oneIn(2) {
			w.faults.trapped, w.faults.spared = providerApply, w.draw.IntN(5)
		}
		return applySite(w, s) || oneOf(w.draw, editVariables, editVariables, editVariables, deleteObject)(w, s)
	}},
}

func rollOut(w *world, _ *subject) bool {
	if w.release > 0 {
		return false
	}
	w.release++
	for _, p := range w.processes {
		p.kill()
	}
	return true
}

func (w *world) playModules() {
	for _, s := range w.subjects {
		applySite(w, s)
	}
	for played := 0; played < eventCount && w.broken == nil; played++ {
		w.wait(upTo(w.draw, oneOf(w.draw, 20*time.Millisecond, 300*time.Millisecond, 3*time.Second, 10*time.Second)))
		for happened := false; !happened; {
			happened = w.try(oneOf(w.draw, w.settings.events...), oneOf(w.draw, w.subjects...))
		}
	}
	w.finishModules()
}

// finishModules ends the faults and corrects the specs. With a person's answers, every object must then come in order.
func (w *world) finishModules() {
	w.tracef("* the faults end")
	w.endFaults()
	for _, s := range w.subjects {
		w.editSite(s, func(_ *managed.Object, v *variables) {
			v.Size, v.PasswordSecretRef.Name = max(v.Size, 0), passwordSecret
		})
	}
	w.attendUntil(w.sitesInOrder)
	w.settle(func() error {
		for _, s := range w.subjects {
			// Drift in what the module leaves open looks in order until a poll has found it. Its repair may need approval.
			if slices.ContainsFunc(w.resourcesOf(s), func(r *resource) bool { return strings.HasPrefix(r.value, "drift") }) && approve(w, s) {
				return fmt.Errorf("%s has only just been approved", s)
			}
		}
		return w.sitesInOrder()
	})
	w.checkEnd()
}

func (w *world) attendUntil(done func() error) {
	for began := time.Now(); w.broken == nil; w.attendSites() {
		if w.wait(2 * time.Second); done() == nil {
			return
		}
		if time.Since(began) > settleLimit {
			w.judge(ruleConverges, done())
		}
	}
}

func applySite(w *world, s *subject) bool {
	var spec managed.Spec
	if spec.ReplacementPolicy = oneOf(w.draw, "", managed.ReplaceAllowed); w.oneIn(w.settings.manual) {
		spec.ApprovalPolicy = managed.Manual
	}
	return w.createSite(s, spec, variables{Value: w.unique("v"), Zone: w.anyZone(), Edge: w.anyZone(), Size: w.draw.IntN(3)})
}

func (w *world) createSite(s *subject, spec managed.Spec, v variables) bool {
	if s.object() != nil {
		return false
	}
	w.destroyUnfitted(s)
	v.PasswordSecretRef, spec.WriteConnectionSecretToRef.Name = secretRef(passwordSecret, personsKey), s.name+connectionSuffix
	spec.ForProvider = toJSON(v)
	w.tracef("  %s gets %s", s, toJSON(spec))
	must(w.store.create(nil, s.key, &managed.Object{
		TypeMeta:   metav1.TypeMeta{APIVersion: s.kind.Group + "/" + s.kind.Reconcile.Name, Kind: s.kind.Kind},
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{shardLabel: oneOf(w.draw, slots[:]...)}}, Spec: spec,
	}))
	return true
}

func (w *world) editSite(s *subject, change func(*managed.Object, *variables)) bool {
	modify(&w.store, s.key, func(obj *managed.Object) {
		v := variablesOf(obj)
		change(obj, &v)
		obj.Spec.ForProvider = toJSON(v)
		w.tracef("  %s gets %s", s, toJSON(obj.Spec))
	})
	return s.object() != nil
}

func editingSite(change func(*managed.Object, *variables)) func(*world, *subject) bool {
	return func(w *world, s *subject) bool { return w.editSite(s, change) }
}

func editVariables(w *world, s *subject) bool {
	return w.editSite(s, func(_ *managed.Object, v *variables) {
		v.PasswordSecretRef.Name, v.Size = passwordSecret, oneOf(w.draw, max(v.Size, 0), w.draw.IntN(3))
		v.Value = oneOf(w.draw, v.Value, w.unique("v"))
		v.Zone, v.Edge = oneOf(w.draw, v.Zone, w.anyZone()), oneOf(w.draw, v.Edge, w.anyZone())
	})
}

func toInstance(do func(*world, *resource)) func(*world, *subject) bool {
	return func(w *world, s *subject) bool {
		resources := w.resourcesOf(s)
		if len(resources) > 0 {
			do(w, oneOf(w.draw, resources...))
		}
		return len(resources) > 0
	}
}

// loseSiteRecord takes away the record of an object that is in order, or that of one of its instances.
func loseSiteRecord(w *world, s *subject) bool {
	for range 5 {
		w.attendSites()
		w.wait(2 * time.Second)
	}
	keys := w.recordKeysOf(s)
	if s.object() == nil || s.lostRecord != nil || w.siteInOrder(s) != nil || managed.ModuleAnswer(s.object()).Resolution != "" {
		return false
	}
	k := oneOf(w.draw, s.recordKey, oneOf(w.draw, keys...))
	s.lostRecord, s.recordLostAt = w.store.objects[k], time.Now()
	w.store.commit(nil, k, nil)
	return w.oneIn(3) || oneOf(w.draw, editVariables, deleteObject)(w, s)
}

// attendSites is a person who answers truthfully, and restores a lost record from a backup.
func (w *world) attendSites() {
	for _, s := range w.subjects {
		obj := s.object()
		if lost := s.lostRecord; lost != nil {
			if k := (key{secrets, home, lost.GetName()}); w.store.objects[k] == nil {
				w.store.commit(nil, k, lost.DeepCopyObject().(object))
			}
			s.lostRecord = nil
			continue
		}
		busy := slices.ContainsFunc(w.ledger.inFlight, func(a *apply) bool { return a.subject == s })
		// A graft that is cut off may yet save what it has created.
		busy = busy || slices.ContainsFunc(w.ledger.resources, func(r *resource) bool {
			return r.reportedTo != nil && !r.saved && r.reportedTo.life.Err() == nil
		})
		if w.destroyUnfitted(s); obj == nil || busy || managed.ModuleAnswer(obj).Resolution != "" || approve(w, s) {
			continue
		}
		if synced(obj).Reason == managed.ReasonReplacementRequired {
			w.requestReplacement(s)
		} else if i := slices.IndexFunc(obj.Status.Resources, stopped); i >= 0 {
			w.answerFor(s, obj.Status.Resources[i])
		}
	}
}

// destroyUnfitted is a person who destroys what they have named for adoption, if the object went before it had fitted.
// If it was to succeed another, graft has left both in a released record.
func (w *world) destroyUnfitted(s *subject) {
	for _, k := range w.store.keys(secrets) {
		r := w.store.objects[k].record
		if r == nil || r.Standing != "released" || r.Fitted || r.Deposed == nil || w.subjectNamed(r.Object.Name) != s {
			continue
		}
		for _, left := range w.resourcesOf(s) {
			left.gone = r.names(left)
		}
		w.counts["left unfitted"]++
		w.store.commit(nil, k, nil)
	}
	for _, r := range w.resourcesOf(s) {
		if r.gone = s.object() == nil && r.lost && !r.saved; r.gone {
			w.counts["left unfitted"]++
		}
	}
}

func stopped(r managed.Resource) bool {
	return len(managed.Resolutions[r.Reason]) > 0 || managed.CorrectsName(r.Reason, managed.Create) || undecidable(r)
}

// undecidable is true of an instance that was adopted and then dropped, before graft knew that its resource fits.
func undecidable(r managed.Resource) bool {
	return r.Reason == managed.ReasonInputUnavailable && strings.Contains(r.Message, "--forget")
}

// answerFor is `graft resolve --address`.
func (w *world) answerFor(s *subject, instance managed.Resource) {
	if instance.Reason == managed.ReasonReplacementRequired {
		if w.requestReplacement(s) {
			modify(&w.store, s.key, func(obj *managed.Object) { annotate(obj, managed.AnnotationResolveAddress, instance.Address) })
		}
		return
	}
	obj := s.object().DeepCopyObject().(*managed.Object)
	answer := managed.Answer{Resolution: managed.Accept, Address: instance.Address, Generation: obj.Generation}
	if !slices.Contains(managed.Resolutions[instance.Reason], managed.Accept) {
		_, role, _ := strings.Cut(strings.NewReplacer("worker", "node", "late[0]", "late", "[", "", "]", "").Replace(instance.Address), ".")
		answer.Resolution = managed.Create
		for _, r := range w.resourcesOf(s) {
			if r.role() != role || w.recorded(r) {
				continue
			}
			if r.gone = undecidable(instance); !r.gone {
				answer.Resolution, answer.ExternalName, r.lost = managed.Adopt, r.id, true
			}
		}
	}
	if undecidable(instance) {
		modify(&w.store, s.key, func(obj *managed.Object) { annotate(obj, managed.AnnotationResolveAddress, instance.Address) })
		w.resolveWith(s, managed.Forget, "")
		return
	}
	w.tracef("  %s gets the answer %+v", s, answer)
	w.counts["answer "+string(answer.Resolution)]++
	obj.Status.Answer = &answer
	must(w.store.update(nil, s.key, obj, true))
}
