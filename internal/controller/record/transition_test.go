package record

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// transitions are those that a reconcile can ask for, with any arguments.
func transitions(now time.Time) map[string]func(Record) Record {
	state := func() *lifecycle.Stored { return &lifecycle.Stored{Attributes: []byte(`"` + rand.Text() + `"`)} }
	change := func(p Phase) func(Record) Record { return func(r Record) Record { return BeginChange(r, p) } }
	return map[string]func(Record) Record{
		"BeginCreate": func(r Record) Record { return BeginCreate(r, "", nil, now) },
		"Created": func(r Record) Record {
			return Created(Refresh(r, Refreshed{State: state()}), now, "", false)
		},
		"Import": func(r Record) Record { return Refresh(Import(r, Name{}, ""), Refreshed{State: state()}) },
		"Claim":  func(r Record) Record { return Claim(r, now) },
		"Update": change(Updating), "Replace": change(Replacing), "Delete": change(Deleting),
		"Updated":    func(r Record) Record { return Updated(r, true) },
		"Release":    func(r Record) Record { return Release(r, "", now) },
		"TakeBack":   func(r Record) Record { return TakeBack(r, New(Subject{}), false) },
		"MarkFitted": MarkFitted, "Destroyed": Destroyed, "Depose": Depose, "DropDeposed": DropDeposed,
		"BeginDestroyDeposed": BeginDestroyDeposed, "Withdraw": Withdraw, "Found": Found, "Finish": Finish,
	}
}

// lastIsRefused makes the named transitions in turn, of which only the last may be refused.
func lastIsRefused(t *testing.T, history string) (refused bool) {
	t.Helper()
	names, made := strings.Fields(history), 0
	defer func() {
		value := recover()
		if _, refused = value.(*IllegalTransition); value != nil && (!refused || made < len(names)-1) {
			t.Errorf("%s: at %s: %v", history, names[made], value)
		}
	}()
	for r := New(Subject{}); made < len(names); made++ {
		r = transitions(time.Now())[names[made]](r)
	}
	return false
}

func TestTransitionsRefuseIllegalMoves(t *testing.T) {
	const owned = "BeginCreate Created "
	const deposed = owned + "Depose BeginCreate Created "
	for history, refused := range map[string]bool{
		owned + "Update Updated Replace Destroyed BeginCreate Created Delete Finish": false,
		deposed + "BeginDestroyDeposed DropDeposed Finish":                           false,
		owned + "Depose BeginCreate Withdraw Update":                                 false,
		"Import MarkFitted Claim Update":                                             false,
		owned + "Release TakeBack MarkFitted Update":                                 false,

		"BeginCreate BeginCreate":         true, // a twin
		"Created":                         true, // no intent
		"Update":                          true,
		"BeginCreate Found":               true,
		"Import MarkFitted Delete":        true, // not the owner
		"Import Claim Replace":            true, // never compared with the spec
		owned + "Import":                  true, // the state would be lost
		owned + "Updated":                 true,
		owned + "Destroyed":               true,
		owned + "DropDeposed":             true,
		owned + "TakeBack":                true,
		owned + "Release Update":          true,
		owned + "Release TakeBack Delete": true,
		owned + "Finish BeginCreate":      true,
		deposed + "Depose":                true, // the old resource would be lost
		deposed + "Finish":                true,
	} {
		if got := lastIsRefused(t, history); got != refused {
			t.Errorf("%s: refused is %t", history, got)
		}
	}
}
