package convgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// pair is one place in a version, and its counterpart in the next.
type pair struct {
	old, new *node
	// markers are the old field's, less those that a list or map around this place has used.
	markers job.Markers
	// oldOnly and newOnly are the fields below that have no counterpart here, as markers further out have said.
	oldOnly, newOnly claims
	site
}

// site is where a mismatch is reported: at the nearest field that the author can mark, with the path from there.
type site struct {
	at   gosource.Place
	path []string
}

// rules writes the Go expressions of the rules from one package's version to the next. An empty one changes nothing.
type rules struct {
	*file
	oldVersion, newVersion string
	newPackage             *gosource.Package
}

// own leaves out the markers of the newer package, which lead to the version after it.
func (r *rules) own(markers job.Markers) job.Markers {
	return slices.DeleteFunc(slices.Clone(markers), func(m *job.Marker) bool {
		return !strings.HasPrefix(m.Name, catalog.Convert) || m.At.File.Package == r.newPackage
	})
}

func (r *rules) value(p pair) string {
	all := r.own(slices.Concat(p.markers, p.old.markers))
	if i := slices.IndexFunc(all, isWholeFunc); i >= 0 {
		return r.funcs(all[i], p)
	}
	p.markers = all
	old, next := p.old.typ, p.new.typ
	switch first, keyed := all.Get(catalog.ConvertFirst), all.Get(catalog.ConvertKeyed); {
	case first != nil && listDepth(p.old) != listDepth(p.new):
		return r.first(p.without(first), first)
	case keyed != nil && p.isMapAndList():
		return r.keyed(p.without(keyed), keyed)
	case old == next && p.old.elem != nil:
		p.old, p.new = p.old.elem, p.new.elem
		if item := r.value(p); item != "" {
			return r.call("Each", item)
		}
		return ""
	case old == conversion.Object && next == conversion.Object:
		return r.object(p)
	}
	return r.scalar(p)
}

func (p pair) without(m *job.Marker) pair {
	p.markers = slices.DeleteFunc(slices.Clone(p.markers), func(other *job.Marker) bool { return other == m })
	return p
}

func (p pair) isMapAndList() bool {
	return p.old.elem != nil && p.new.elem != nil && p.old.typ != p.new.typ
}

func listDepth(n *node) (depth int) {
	for ; n.typ == conversion.List; n = n.elem {
		depth++
	}
	return depth
}

// call returns a call of a function of the package conversion.
func (f *file) call(name string, args ...string) string {
	for i, arg := range args {
		if arg == "" {
			args[i] = "nil"
		}
	}
	return f.library() + "." + name + "(" + strings.Join(args, ", ") + ")"
}

// oriented builds a rule that the library has for one direction. The function wraps the rule for the inside.
func (r *rules) oriented(forwards bool, inner string, wrap func(inner string) string) string {
	if forwards {
		return wrap(inner)
	}
	if inner != "" {
		inner = r.call("Reverse", inner)
	}
	return r.call("Reverse", wrap(inner))
}

func (r *rules) first(p pair, m *job.Marker) string {
	r.used.note(m, "")
	oldIsList := listDepth(p.old) > listDepth(p.new)
	if oldIsList {
		p.old = p.old.elem
	} else {
		p.new = p.new.elem
	}
	return r.oriented(oldIsList, r.value(p), func(item string) string { return r.call("First", item) })
}

func (r *rules) keyed(p pair, m *job.Marker) string {
	r.used.note(m, "")
	key, value, oldIsMap := m.Text("key"), m.Text("value"), p.old.typ == conversion.Map
	p.old, p.new = p.old.elem, p.new.elem
	item, only := &p.new, &p.newOnly
	if !oldIsMap {
		item, only = &p.old, &p.oldOnly
	}
	switch o := (*item).object; {
	case o.field(key) == nil || o.field(key).typ != conversion.String:
		r.job.Errorf(m.At, didYouMean(key, o), "the list's items have no string field %s", key)
		return ""
	case value == "":
		*only = append(slices.Clip(*only), claim{path: []string{key}})
	case o.field(value) == nil:
		r.job.Errorf(m.At, didYouMean(value, o), "the list's items have no field %s", value)
		return ""
	case len(o.fields) > 2:
		r.job.Errorf(m.At, "use +"+catalog.ConvertFunc, "the list's items have more fields than %s and %s", key, value)
		return ""
	default:
		*item = o.field(value).node
	}
	return r.oriented(oldIsMap, r.value(p), func(item string) string {
		return r.call("Keyed", literal(key), literal(value), item)
	})
}

func (r *rules) scalar(p pair) string {
	plain := func(n *node, types ...conversion.Type) bool { return n.encoding == "" && slices.Contains(types, n.typ) }
	for _, forwards := range []bool{true, false} {
		from, to := p.old, p.new
		if !forwards {
			from, to = to, from
		}
		var name, rule string
		switch {
		case plain(to, conversion.Integer) && from.typ == conversion.String &&
			(from.encoding == "Duration" || p.markers.Has(catalog.ConvertSeconds)):
			least, most := to.integerRange()
			name, rule = catalog.ConvertSeconds, r.call("Seconds", fmt.Sprint(least), fmt.Sprint(most))
		case plain(from, conversion.Bool, conversion.Integer, conversion.Number) && plain(to, conversion.String) &&
			!p.markers.Has(catalog.ConvertSeconds, catalog.ConvertEnum):
			name, rule = catalog.ConvertString, r.text(from)
		default:
			continue
		}
		if m := p.markers.Get(name); m != nil {
			r.used.note(m, "")
			return r.oriented(forwards, "", func(string) string { return rule })
		}
		return r.mismatch(p, name)
	}
	switch {
	case p.old.elem != nil || p.new.elem != nil || p.old.object != nil || p.new.object != nil:
		return r.mismatch(p, containerMarker(p))
	case p.markers.Has(catalog.ConvertEnum) && p.old.encoding+p.new.encoding == "":
		return r.enum(p)
	case p.old.typ != p.new.typ || p.old.encoding != p.new.encoding:
		return r.mismatch(p, catalog.ConvertFunc)
	case p.old.schema.Enum != nil && p.new.schema.Enum != nil:
		return r.enum(p)
	case p.old.typ == conversion.Integer:
		return r.narrow(p)
	}
	return ""
}

// text also keeps a number that is too large for the Go type out of it.
func (r *rules) text(n *node) string {
	text := r.call("Text", r.typeName(n.typ))
	if least, most := n.integerRange(); n.typ == conversion.Integer {
		return r.call("Chain", r.call("Reverse", r.call("Narrow", fmt.Sprint(least), fmt.Sprint(most))), text)
	}
	return text
}

// narrow needs no marker, as a number that does not fit is kept.
func (r *rules) narrow(p pair) (rule string) {
	oldLeast, oldMost := p.old.integerRange()
	newLeast, newMost := p.new.integerRange()
	if newLeast > oldLeast || newMost < oldMost {
		rule = r.call("Narrow", fmt.Sprint(newLeast), fmt.Sprint(newMost))
	}
	if oldLeast > newLeast || oldMost < newMost {
		back := r.call("Reverse", r.call("Narrow", fmt.Sprint(oldLeast), fmt.Sprint(oldMost)))
		if rule == "" {
			return back
		}
		return r.call("Chain", rule, back)
	}
	return rule
}

func containerMarker(p pair) string {
	switch old, next := p.old.typ, p.new.typ; {
	case p.isMapAndList():
		return catalog.ConvertKeyed + ":key=FIELD"
	case old == conversion.List || next == conversion.List:
		return catalog.ConvertFirst
	}
	return catalog.ConvertFunc
}

func (r *rules) mismatch(p pair, marker string) string {
	if len(p.path) > 0 {
		marker = catalog.ConvertFunc // the field is in another package
	}
	r.job.Errorf(p.at, "add +"+marker, "%s is %s in %s, but %s in %s",
		p.describe(), p.old.goType, r.oldVersion, p.new.goType, r.newVersion)
	return ""
}

func (s site) describe() string {
	if len(s.path) == 0 {
		return "this value"
	}
	return "its " + strings.Join(s.path, ".")
}
