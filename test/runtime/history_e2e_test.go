//go:build e2e

// Suite: histories

package runtime

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

var (
	historyCount = flag.Int("histories", 1000, "how many seeds TestSeededHistories plays")
	firstSeed    = flag.Int("first-history", 0, "the first of them")
)

// A wave of histories shares one graft, and so the faults that strike a whole graft.
const wave = 125

const historyGrace = 2 * time.Second

// history is what one seed does to one object, and what it has asked for.
type history struct {
	*rand.Rand
	name, kind string
	object     *testenv.Object
	edits      int
	zone       int
	// mayDestroy counts the deletions and replacements that were asked for.
	mayDestroy int
}

// world is a lane with a second account that its configuration can be pointed at.
type world struct {
	*lane
	staging   *ledger.Ledger
	histories []*history
	// drawn counts what has happened, by name.
	drawn map[string]int
}

func TestSeededHistories(t *testing.T) {
	for first := *firstSeed; first < *firstSeed+*historyCount; first += wave {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			t.Parallel()
			staging := ledger.New(t)
			w := &world{staging: staging, drawn: map[string]int{}}
			w.lane = startLedger(t, "", "--sandbox-write", staging.Dir, "--creation-grace", historyGrace.String(), "--poll", "20s")
			for seed := first; seed < min(first+wave, *firstSeed+*historyCount); seed++ {
				h := &history{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), name: fmt.Sprint("seed-", seed)}
				h.kind = []string{"Item", "Entry"}[h.IntN(2)]
				w.histories = append(w.histories, h)
			}
			w.play(rand.New(rand.NewPCG(uint64(first), 1)))
			w.settle()
			w.check()
			t.Logf("%d seeds drew %v", len(w.histories), w.drawn)
		})
	}
}

// play gives each history one step a round. Each later round has one of the faults that strike all, in a drawn order.
func (w *world) play(random *rand.Rand) {
	faults := []func(steps func()){w.outage, w.repoint, w.deleteCRD, w.restartDuring, func(steps func()) { steps() }}
	random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	steps := func() {
		for _, h := range w.histories {
			w.strike(h)
			w.step(h)
		}
	}
	steps()
	for _, fault := range faults {
		time.Sleep(time.Duration(random.Int64N(int64(2 * historyGrace))))
		fault(steps)
	}
}

// strike draws what the service does to one history's resources until its next step.
func (w *world) strike(h *history) {
	w.heal(h)
	switch h.IntN(8) {
	case 0, 1:
		w.ledger.InjectOnce(ledger.Read, h.name, ledger.Miss)
		w.drawn["false misses"]++
	case 2:
		w.ledger.Inject(ledger.Read, h.name, ledger.HideFromRead)
		w.drawn["lasting false misses"]++
	case 3:
		w.ledger.Inject(ledger.Create, h.name, ledger.Lag)
		w.drawn["lagging reads"]++
	case 4:
		w.ledger.Inject([]ledger.Op{ledger.Create, ledger.Update, ledger.Destroy}[h.IntN(3)], h.name, ledger.Fail)
		w.drawn["failing applies"]++
	}
}

func (w *world) heal(h *history) {
	for _, op := range []ledger.Op{ledger.Create, ledger.Read, ledger.Update, ledger.Destroy} {
		w.ledger.Clear(op, h.name)
	}
}

// step draws what the user does next. Every step draws once, so that a seed's draws do not depend on timing.
func (w *world) step(h *history) {
	draw := h.IntN(8)
	if h.object == nil || !h.object.Exists() {
		h.object = w.create(h.kind, h.name, fmt.Sprintf("forProvider: {name: %s, zone: z%d}", h.name, h.zone))
		return
	}
	if h.object.GetDeletionTimestamp() != nil {
		return
	}
	h.edits++
	switch draw {
	case 0, 1:
		h.object.Patch(fmt.Sprintf("spec: {forProvider: {value: v%d}}", h.edits))
	case 2, 3:
		h.zone++
		h.mayDestroy++
		h.object.Patch(fmt.Sprintf("spec: {replacementPolicy: %s, forProvider: {zone: z%d}}", []string{"CreateFirst", "DestroyFirst"}[draw-2], h.zone))
	case 4:
		h.mayDestroy++
		h.object.Delete()
	case 5:
		h.object.Patch("spec: {managementPolicies: [Observe, Create, Update]}").Delete()
	default:
		h.object.Annotate("crossplane.io/reconcile-requested-at", fmt.Sprint(h.edits))
	}
}

func (w *world) outage(steps func()) {
	steps()
	w.proxy.Meddle(func(testenv.Request, func()) bool { return false })
	w.proxy.Disconnect()
	time.Sleep(historyGrace + time.Second)
	w.proxy.Meddle(nil)
	w.drawn["API outages"]++
}

func (w *world) repoint(steps func()) {
	point := func(book *ledger.Ledger) {
		w.cluster.Secret(w.t, w.home, "credentials").Patch(fmt.Sprintf(`stringData: {json: '{"dir": %q}'}`, book.Dir))
	}
	point(w.staging)
	steps()
	time.Sleep(2 * historyGrace)
	point(w.ledger)
	w.drawn["repointed configurations"]++
}

func (w *world) deleteCRD(steps func()) {
	steps()
	w.crd("items").Delete().AwaitGone()
	w.restart()
	w.drawn["deleted CRDs"]++
}

func (w *world) restartDuring(steps func()) {
	steps()
	w.restart()
	w.drawn["restarts"]++
}

// settle ends all faults, and lets graft finish what it can do without a person.
func (w *world) settle() {
	for _, h := range w.histories {
		w.heal(h)
	}
	w.restart()
	for _, h := range w.histories {
		testenv.Eventually(w.t, func() error {
			if !h.object.Exists() {
				return nil
			}
			reason := h.object.Reason()
			passing := slices.Contains([]string{"", "AwaitingResource", "ReconcileError"}, reason)
			if passing || reason == "ReconcileSuccess" && (!h.object.Ready() || h.object.GetDeletionTimestamp() != nil) {
				return fmt.Errorf("%s has not settled: %s", h.name, h.object.Field("status"))
			}
			w.drawn["ended as "+reason]++
			return nil
		})
	}
	w.graft.Stop()
}

func (w *world) check() {
	var recorded bytes.Buffer
	var records corev1.SecretList
	if err := w.cluster.Client.List(w.t.Context(), &records, client.InNamespace(w.home), client.HasLabels{"graft.dev/record"}); err != nil {
		w.t.Fatal(err)
	}
	for _, secret := range records.Items {
		session.Must(io.Copy(&recorded, session.Must(gzip.NewReader(bytes.NewReader(secret.Data["record.json.gz"])))(w.t)))(w.t)
	}
	text := recorded.String()
	for _, item := range append(w.ledger.Items(), w.staging.Items()...) {
		w.drawn["resources at the end"]++
		if !strings.Contains(text, item.ID) {
			w.t.Errorf("%s: no record names %s; the provider did %s", item.Name, item.ID, w.told(item.Name))
		} else if !strings.Contains(text, item.Secret) {
			w.t.Errorf("%s: the secret of %s is lost", item.Name, item.ID)
		}
	}
	destroys := map[string]int{}
	for _, e := range append(w.ledger.Entries(), w.staging.Entries()...) {
		if e.Op == ledger.Destroy {
			destroys[e.Name]++
		}
	}
	for _, h := range w.histories {
		if destroys[h.name] > h.mayDestroy {
			w.t.Errorf("%s: %d destroys were asked for, and the provider did %s", h.name, h.mayDestroy, w.told(h.name))
		}
	}
}

// told returns what the provider did to the resources of a name, in each account.
func (w *world) told(name string) string {
	var accounts [2][]string
	for i, book := range []*ledger.Ledger{w.ledger, w.staging} {
		for _, e := range book.Entries() {
			if e.Name == name {
				accounts[i] = append(accounts[i], string(e.Op)+" "+e.ID)
			}
		}
	}
	return fmt.Sprint(accounts)
}
