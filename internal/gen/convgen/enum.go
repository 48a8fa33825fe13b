package convgen

import (
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

// enumSide is one version's values in JSON.
type enumSide struct {
	*node
	version, arg string
	// marked holds the value that each marker gives, or "".
	marked []string
}

func (r *rules) enum(p pair) string {
	old := enumSide{node: p.old, version: r.oldVersion, arg: "old"}
	next := enumSide{node: p.new, version: r.newVersion, arg: "new"}
	for _, m := range p.markers.All(catalog.ConvertEnum) {
		r.used.note(m, "")
		old.marked, next.marked = append(old.marked, r.enumValue(m, old)), append(next.marked, r.enumValue(m, next))
	}
	up, down := r.replacements(p, old, next), r.replacements(p, next, old)
	if len(up)+len(down) == 0 {
		return ""
	}
	if drops(up) && drops(down) {
		// Both values would show as an absent one, so an edit from one to the other would go unnoticed.
		r.job.Errorf(p.at, "give those of one version a counterpart, with both old and new in their markers",
			"%s has values with no counterpart in both %s and %s", p.describe(), old.version, next.version)
	}
	return r.call("Enum", mapLiteral(up), mapLiteral(down))
}

func drops(replaced map[string]string) bool {
	return slices.Contains(slices.Collect(maps.Values(replaced)), "")
}

func (r *rules) enumValue(m *job.Marker, side enumSide) string {
	if !m.Has(side.arg) {
		return ""
	}
	value := m.Text(side.arg)
	if side.typ == conversion.String {
		value = string(marker.Encode(value))
	}
	parsed, _ := conversion.Parse([]byte(value))
	if values := side.values(); values != nil && !slices.Contains(values, value) || parsed == nil {
		r.job.Errorf(m.At, "", "%s has no value %s here", side.version, value)
	}
	return value
}

// values returns nil if there is no end to them.
func (n *node) values() []string {
	if n.typ == conversion.Bool {
		return []string{"false", "true"}
	}
	return n.enum()
}

// replacements leaves a value alone if the other version has it too, unless a marker gives that one another meaning.
func (r *rules) replacements(p pair, from, to enumSide) map[string]string {
	replaced := map[string]string{}
	stays := func(value string) bool {
		i := slices.Index(to.marked, value)
		return slices.Contains(to.values(), value) && (i < 0 || !slices.Contains(from.marked, value))
	}
	for i, value := range from.marked {
		if _, done := replaced[value]; value != "" && !done && (!stays(value) || to.marked[i] == "") {
			replaced[value] = to.marked[i]
		}
	}
	if from.typ != to.typ && from.values() == nil {
		r.job.Errorf(p.at, "give it an Enum marker, or use +"+catalog.ConvertFunc,
			"%s has another type in %s, and %s does not list its values", p.describe(), to.version, from.version)
	}
	for _, value := range from.values() {
		if _, ok := replaced[value]; !ok && to.values() != nil && !slices.Contains(to.values(), value) {
			r.job.Errorf(p.at, "add +"+catalog.ConvertEnum+":"+from.arg+"="+strings.Trim(value, `"`)+", with "+to.arg+
				"=VALUE if it has a counterpart", "%s can be %s in %s, but not in %s",
				p.describe(), value, from.version, to.version)
		}
	}
	return replaced
}

func mapLiteral(m map[string]string) string {
	if len(m) == 0 {
		return ""
	}
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, literal(key)+": "+literal(m[key]))
	}
	return "map[string]string{" + strings.Join(entries, ", ") + "}"
}
