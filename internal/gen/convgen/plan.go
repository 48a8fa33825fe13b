package convgen

import (
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// plan says what becomes of each field of two structs.
type plan struct {
	*rules
	pair
	moves []move
	// unmarked are the old fields that keep their names, unless a marker gives that name to another.
	unmarked []move
	// groups are the markers that hand some fields to functions, which are then no concern of the plan's.
	groups                 job.Markers
	oldGrouped, newGrouped []string
}

type move struct{ from, to []string }

// newPlan reads the markers. Afterwards the claims hold the moves too.
func newPlan(r *rules, p pair) *plan {
	pl := &plan{rules: r, pair: p}
	pl.oldOnly, pl.newOnly = slices.Clone(p.oldOnly), slices.Clone(p.newOnly)
	for _, m := range slices.Concat(p.markers, r.own(p.old.object.markers)).All(catalog.ConvertFunc) {
		pl.addGroup(m)
	}
	pl.readObject(p.old.object, nil)
	for _, m := range pl.unmarked {
		if p.new.object.find(m.to) != nil && !pl.oldOnly.has(m.from) && !pl.newOnly.has(m.to) &&
			!slices.Contains(pl.newGrouped, m.to[0]) {
			pl.add(m)
		}
	}
	return pl
}

func (pl *plan) add(m move) {
	pl.moves = append(pl.moves, m)
	pl.oldOnly, pl.newOnly = append(pl.oldOnly, claim{path: m.from}), append(pl.newOnly, claim{path: m.to})
}

func (pl *plan) addGroup(m *job.Marker) {
	pl.groups = append(pl.groups, m)
	both := m.Has("up") == m.Has("down")
	for _, side := range []struct {
		arg, reader string
		own, other  *object
		grouped     *[]string
		only        *claims
	}{
		{"old", "up", pl.old.object, pl.new.object, &pl.oldGrouped, &pl.oldOnly},
		{"new", "down", pl.new.object, pl.old.object, &pl.newGrouped, &pl.newOnly},
	} {
		for _, name := range m.Strings(side.arg) {
			switch {
			case side.own.field(name) == nil:
				pl.job.Errorf(m.At, didYouMean(name, side.own), "the %s type has no field %s", side.arg, name)
			case both:
				*side.grouped = append(*side.grouped, name)
			case m.Has(side.reader) || side.other.field(name) == nil:
				*side.only = append(*side.only, claim{path: []string{name}})
			}
		}
	}
}

// readObject reads the markers of the old struct, or of one inside it whose fields move up into it.
func (pl *plan) readObject(o *object, prefix []string) {
	for _, m := range pl.own(o.markers).All(catalog.ConvertAdded) {
		pl.newOnly = append(pl.newOnly, listed(m, nil)...)
	}
	for _, f := range o.fields {
		path := append(slices.Clip(prefix), f.JSONName)
		if !pl.oldOnly.has(path) && !slices.Contains(pl.oldGrouped, path[0]) {
			pl.readField(f, path)
		}
	}
}

func (pl *plan) readField(f *field, path []string) {
	markers := pl.own(f.markers)
	for _, m := range markers {
		switch {
		case m.Name == catalog.ConvertRemoved && m.Has(""):
			pl.oldOnly = append(pl.oldOnly, listed(m, path)...)
		case m.Name == catalog.ConvertRemoved && !pl.oldOnly.has(path):
			pl.used.note(m, "")
			pl.oldOnly = append(pl.oldOnly, claim{path: path})
		case m.Name == catalog.ConvertMove && m.Has("from"):
			pl.readMove(m, slices.Concat(path, strings.Split(m.Text("from"), ".")))
		}
	}
	for _, m := range markers.All(catalog.ConvertMove) {
		switch {
		case m.Has("from"):
			continue
		case m.Text("to") != ".":
			pl.readMove(m, path)
		case f.object == nil || len(path) > maxNesting:
			pl.job.Errorf(m.At, "name the field that it becomes", "only the fields of a struct can move up")
		default:
			pl.used.note(m, "")
			for _, added := range pl.own(slices.Concat(markers, f.node.markers)).All(catalog.ConvertAdded) {
				pl.newOnly = append(pl.newOnly, listed(added, nil)...)
			}
			pl.readObject(f.object, path)
			return
		}
	}
	pl.unmarked = append(pl.unmarked, move{path, []string{f.JSONName}})
}

// maxNesting ends a recursive struct whose fields are said to move up.
const maxNesting = 20

func (pl *plan) readMove(m *job.Marker, from []string) {
	pl.used.note(m, "")
	to := strings.Split(m.Text("to"), ".")
	switch {
	case pl.old.object.find(from) == nil:
		pl.job.Errorf(m.At, pathHint(pl.old.object, from), "the field has no %s", m.Text("from"))
	case pl.new.object.find(to) == nil:
		pl.job.Errorf(m.At, pathHint(pl.new.object, to), "%s of %s has no field %s",
			pl.new.goType.Name, pl.newVersion, m.Text("to"))
		pl.oldOnly = append(pl.oldOnly, claim{path: from})
	case pl.oldOnly.has(from):
		pl.job.Errorf(m.At, "remove one of them", "another marker also says what becomes of %s",
			strings.Join(from, "."))
	case slices.ContainsFunc(pl.moves, func(other move) bool { return slices.Equal(other.to, to) }):
		pl.job.Errorf(m.At, "use +"+catalog.ConvertFunc+" for both", "another field also moves to %s", m.Text("to"))
	default:
		pl.add(move{from, to})
	}
}

func pathHint(o *object, path []string) string {
	for _, name := range path {
		f := o.field(name)
		if f == nil {
			return didYouMean(name, o)
		}
		if o = f.object; f.elem != nil {
			return "a field cannot move into or out of a list or map; use +" + catalog.ConvertFunc
		}
	}
	return ""
}
