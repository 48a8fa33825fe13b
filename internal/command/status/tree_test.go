package status

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func item(name string, dependsOn ...string) Object {
	o := Object{Dependency: managed.Dependency{Namespace: "team", Name: name}, TerraformName: "t", State: Ready}
	for _, other := range dependsOn {
		o.DependsOn = append(o.DependsOn, managed.Dependency{Namespace: "team", Name: other})
	}
	return o
}

func TestText(t *testing.T) {
	stopped := item("c", "a")
	stopped.State, stopped.Reason, stopped.Message = Stopped, "Why", "one\ntwo\x1b[2J"
	report := Report{Objects: []Object{item("a"), item("b", "a"), stopped, item("d", "b", "c", "gone")}, Summary: map[State]int{Ready: 3, Stopped: 1}}
	const want = `Namespace team:
t/a        Ready
├─ t/b     Ready
└─ t/c     Stopped  Why
   │   one
   │   two\x1b[2J
   └─ t/d  Ready  (also depends on t/b)

4 objects: 3 ready, 1 stopped.
`
	if got := report.Text(false); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestNoDestroyIsLeftOut(t *testing.T) {
	o := item("a")
	actions := append(slices.Repeat([]managed.PlanAction{managed.PlanCreate}, maxChanges+3),
		managed.PlanDestroy, managed.PlanCreateThenDestroy, managed.PlanDestroyOld)
	for i, action := range actions {
		address := fmt.Sprint("r.n", i)
		o.PendingChanges = append(o.PendingChanges, managed.Change{Field: address, To: string(action)})
		o.Resources = append(o.Resources, managed.Resource{Address: address, Pending: string(action)})
	}
	o.PendingChanges = append(o.PendingChanges, managed.Change{Field: "r.n14.zone", From: "1", To: "2", ForcesReplacement: true})
	expect.Contains(t, (&Report{Objects: []Object{o}}).Text(false),
		"- r.n13: destroy\n", "-/+ r.n14: replace", "- r.n15: destroy the old", "zone: 1 → 2  # forces replacement", "… and 3 more\n",
		"r.n13  Pending  Destroy\n", "r.n14  Pending  CreateThenDestroy", "r.n15  Pending  DestroyOld", "… and 3 more; name")
}

func TestEachObjectHasOneRowAfterItsReferents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cyclic, objects := rapid.Bool().Draw(t, "cyclic"), make([]Object, rapid.IntRange(1, 30).Draw(t, "objects"))
		for i := range objects {
			var dependsOn []string
			for _, other := range rapid.SliceOfN(rapid.IntRange(0, len(objects)), 0, 3).Draw(t, "dependsOn") {
				if cyclic || other > i {
					dependsOn = append(dependsOn, fmt.Sprint(other))
				}
			}
			objects[i] = item(fmt.Sprint(i), dependsOn...)
		}
		rows := arrange(objects)
		at := func(id managed.Dependency) int {
			return slices.IndexFunc(rows, func(r row) bool { return r.Dependency == id })
		}
		for _, o := range objects {
			late := slices.ContainsFunc(o.DependsOn, func(d managed.Dependency) bool { return at(d) > at(o.Dependency) })
			if at(o.Dependency) < 0 || len(rows) != len(objects) || late && !cyclic {
				t.Fatalf("%s is missing, or stands before what it depends on, among %d rows", o.Name, len(rows))
			}
		}
	})
}

func TestAChainTakesRoomInProportion(t *testing.T) {
	var report Report
	for i := range 10_000 {
		report.Objects = append(report.Objects, item(fmt.Sprint(i), fmt.Sprint(i-1)))
	}
	for line := range strings.Lines(report.Text(false)) {
		if len(line) > 150 {
			t.Fatalf("a line has %d bytes", len(line))
		}
	}
}
