package convgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
)

// ruleKey holds all that decides the rule for two structs.
type ruleKey struct {
	old, new         *object
	oldOnly, newOnly string
	groups           string
	// at is set for a struct that the author cannot mark, so that each use has its own errors.
	at gosource.Place
}

// object declares a variable for the rule, and returns its address, which a recursive type uses before it is set.
func (r *rules) object(p pair) string {
	for _, m := range p.markers.All(catalog.ConvertAdded) {
		p.newOnly = append(slices.Clip(p.newOnly), listed(m, nil)...)
	}
	p.oldOnly.note(r.used, p.old.object)
	p.newOnly.note(r.used, p.new.object)
	key := ruleKey{old: p.old.object, new: p.new.object, oldOnly: p.oldOnly.String(), newOnly: p.newOnly.String()}
	for _, m := range p.markers.All(catalog.ConvertFunc) {
		key.groups += m.At.Pos().String()
	}
	if key.old == key.new && key.oldOnly+key.newOnly+key.groups == "" {
		return ""
	}
	if p.old.object.at.File.Package != r.pkg {
		key.at = p.at
	}
	if rule, ok := r.ruleNames[key]; ok {
		return rule
	}
	name := r.variable(p.old.object.name + "Rule")
	r.ruleNames[key] = "&" + name
	rule := newPlan(r, p).write()
	if rule == "" {
		r.ruleNames[key] = ""
		delete(r.variables, name)
		return ""
	}
	r.rules.declare(name, "*"+rule)
	return "&" + name
}

func (pl *plan) write() (rule string) {
	var lines []string
	for _, m := range pl.moves {
		lines = append(lines, pl.writeMove(m)...)
	}
	pl.oldOnly.note(pl.used, pl.old.object)
	pl.newOnly.note(pl.used, pl.new.object)
	lines = slices.Concat(lines, pl.writeOldOnly(), pl.writeNewOnly())
	if len(lines) > 0 {
		rule = pl.call("Fields", "\n"+strings.Join(lines, ",\n")+",\n")
	}
	for _, m := range pl.groups {
		rule = pl.call("Together", listLiteral(m.Strings("old")), listLiteral(m.Strings("new")),
			pl.funcs(m, pl.pair), rule)
	}
	return rule
}

// siteOf returns where to report on an old field.
func (pl *plan) siteOf(path []string) site {
	s := pl.site
	for i, name := range path {
		if f := pl.old.object.find(path[:i+1]); f.File.Package.Root && f.File.Package != pl.newPackage {
			s = site{at: f.Place}
		} else {
			s.path = append(slices.Clip(s.path), name)
		}
	}
	return s
}

func (pl *plan) writeMove(m move) []string {
	old, next := pl.old.object.find(m.from), pl.new.object.find(m.to)
	rule := pl.value(pair{
		old: old.node, new: next.node, markers: old.markers, site: pl.siteOf(m.from),
		oldOnly: pl.oldOnly.below(m.from), newOnly: pl.newOnly.below(m.to),
	})
	// A rule or a move may empty a value, and a struct that a field comes out of may be absent.
	reshaped := func(f *field, from []string, moved claims) bool {
		if f.zeroMode() == writesZero {
			return moved != nil || len(from) > 1 || rule != "" && f.object == nil
		}
		return moved != nil || rule != ""
	}
	oldZero := old.zeroOnEntering(next, reshaped(old, m.to, pl.newOnly.below(m.to)))
	newZero := next.zeroOnEntering(old, reshaped(next, m.from, pl.oldOnly.below(m.from)))
	if unset := pl.own(old.markers).Get(catalog.ConvertZeroIsUnset); unset != nil {
		pl.used.note(unset, "")
		newZero = conversion.OmitZero
	}
	if len(m.from) == 1 && slices.Equal(m.from, m.to) && rule == "" && oldZero+newZero == "" {
		return nil
	}
	return []string{pl.fieldRule(m, rule, oldZero, newZero)}
}

func (pl *plan) writeOldOnly() (lines []string) {
	for _, f := range pl.old.object.fields {
		path := []string{f.JSONName}
		if slices.Contains(pl.oldGrouped, f.JSONName) ||
			slices.ContainsFunc(pl.moves, func(m move) bool { return slices.Equal(m.from, path) }) {
			continue
		}
		for _, missing := range pl.oldOnly.uncovered(f, path) {
			s := pl.siteOf(missing)
			remedy := fmt.Sprintf("add +%s:to=PATH or +%s", catalog.ConvertMove, catalog.ConvertRemoved)
			if inner := strings.Join(s.path, "."); inner != "" {
				remedy = fmt.Sprintf("add +%s:from=%s,to=PATH or +%s=%[2]s",
					catalog.ConvertMove, inner, catalog.ConvertRemoved)
			}
			if pl.newOnly.lists(missing) && pl.new.object.find(missing) != nil {
				pl.job.Errorf(s.at, fmt.Sprintf("take it out of +%s, or else %s", catalog.ConvertAdded, remedy),
					"both versions have %s, but it is marked as added in %s", strings.Join(missing, "."), pl.newVersion)
				continue
			}
			pl.job.Errorf(s.at, remedy, "%s has no counterpart in %s of %s",
				strings.Join(missing, "."), pl.new.object.name, pl.newVersion)
		}
		lines = append(lines, pl.fieldRule(move{from: path}, "", pl.oldOnly.zeroOf(f), ""))
	}
	return lines
}

func (pl *plan) writeNewOnly() (lines []string) {
	at := pl.at
	if pl.old.object.at.File.Package == pl.pkg {
		at = pl.old.object.at
	}
	for _, f := range pl.new.object.fields {
		path := []string{f.JSONName}
		if slices.Contains(pl.newGrouped, f.JSONName) ||
			slices.ContainsFunc(pl.moves, func(m move) bool { return slices.Equal(m.to, path) }) {
			continue
		}
		for _, missing := range pl.newOnly.uncovered(f, path) {
			name := strings.Join(missing, ".")
			remedy := fmt.Sprintf("move a field there, or add +%s=%s", catalog.ConvertAdded, name)
			if old := pl.old.object.find(missing); old != nil && old.markers.Has(catalog.ConvertRemoved) &&
				pl.oldOnly.has(missing) {
				pl.job.Errorf(pl.siteOf(missing).at, "delete +"+catalog.ConvertRemoved+", or else "+remedy,
					"both versions have %s, but it is marked as removed in %s", name, pl.newVersion)
				continue
			}
			pl.job.Errorf(at, remedy, "nothing becomes %s in %s of %s", name, pl.new.object.name, pl.newVersion)
		}
		lines = append(lines, pl.fieldRule(move{to: path}, "", "", pl.newOnly.zeroOf(f)))
	}
	return lines
}

// zeroOf returns the Zero of a field that only one version has. One that only holds moved fields needs none.
func (cs claims) zeroOf(f *field) conversion.Zero {
	if !cs.has([]string{f.JSONName}) {
		return ""
	}
	return f.zeroOnEntering(nil, false)
}

func (f *file) fieldRule(m move, rule string, oldZero, newZero conversion.Zero) string {
	zero := func(z conversion.Zero) string {
		switch value, omit := strings.CutPrefix(string(z), string(conversion.OmitZero)); {
		case z == "":
			return ""
		case omit && value == "":
			return f.library() + ".OmitZero"
		case omit:
			return f.library() + ".OmitZero + " + literal(value)
		}
		return literal(string(z))
	}
	return f.library() + ".FieldRule" + composite("Old", listLiteral(m.from), "New", listLiteral(m.to), "Rule", rule,
		"OldZero", zero(oldZero), "NewZero", zero(newZero))
}
