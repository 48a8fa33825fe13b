package termtext

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// Sign says what becomes of a line of a diff.
type Sign string

// The signs.
const (
	Kept    Sign = " "
	Added   Sign = "+"
	Removed Sign = "-"
	Changed Sign = "~"
	// Replaced is only for an instance of a module.
	Replaced Sign = "-/+"
)

var signColours = map[Sign]Colour{Added: Green, Removed: Red, Changed: Yellow, Replaced: Red}

// DiffLine is one line of a diff.
type DiffLine struct {
	Sign  Sign
	Depth int
	Text  string
}

// Diff returns the lines of one field's change. Blocks, sets and documents are taken apart, and text is compared line
// by line.
func Diff(c managed.Change) []DiffLine {
	if line, isAction := actionLine(c); isAction {
		return []DiffLine{line}
	}
	var d differ
	from, to := cmp.Or(parseJSON(c.From), &value{short: c.From}), cmp.Or(parseJSON(c.To), &value{short: c.To})
	if d.change(place{}, c.Field+":", from, to); c.ForcesReplacement {
		d.lines[0].Text += "  # forces replacement"
	}
	return d.lines
}

// Change writes one field's change after the indent.
func (p *Printer) Change(indent string, c managed.Change) {
	for i, line := range Diff(c) {
		colour := signColours[line.Sign]
		if i == 0 && c.ForcesReplacement {
			colour = Red
		}
		p.Line(colour, "%s%s%s %s", indent, strings.Repeat("    ", line.Depth), line.Sign, line.Text)
	}
}

type differ struct{ lines []DiffLine }

// place is where a value stands. In a document, unlike in a block, a null or empty field is not the same as none.
type place struct {
	depth      int
	inDocument bool
}

func (at place) inside() place { return place{at.depth + 1, at.inDocument} }

// maxShort is the longest list of scalars that stays on one line.
const maxShort = 60

func (d *differ) add(at place, sign Sign, words ...string) {
	words = slices.DeleteFunc(words, func(w string) bool { return w == "" })
	d.lines = append(d.lines, DiffLine{sign, at.depth, strings.Join(words, " ")})
}

// nested adds a label with the lines of its parts below. If no part gets a line, as all are empty, short follows the label.
func (d *differ) nested(at place, sign Sign, label, short string, addParts func()) {
	before := len(d.lines)
	d.add(at, sign, label)
	if addParts(); len(d.lines) == before+1 {
		d.lines = d.lines[:before]
		d.add(at, sign, label, short)
	}
}

// change adds at least one line. A value is nil where there is none.
func (d *differ) change(at place, label string, from, to *value) {
	absent := func(v *value) bool { return v == nil || !at.inDocument && v.short == "null" }
	switch {
	case to != nil && absent(from):
		d.whole(at, Added, label, to)
	case absent(to):
		d.whole(at, Removed, label, from)
	case from.fields != nil && to.fields != nil:
		d.nested(at, Changed, label, from.short+" → "+to.short, func() { d.fields(at.inside(), from, to) })
	case from.items != nil && to.items != nil:
		d.nested(at, Changed, label, from.short+" → "+to.short, func() { d.items(at.inside(), from.items, to.items) })
	case isString(from) && isString(to) && d.strings(at, label, from.text, to.text):
	case oneLine(from) && oneLine(to):
		d.add(at, Changed, label, from.short, "→", to.short)
	default:
		d.whole(at, Removed, label, from)
		d.whole(at, Added, label, to)
	}
}

func isString(v *value) bool { return v.text != "" || v.short == `""` }

func oneLine(v *value) bool {
	if v.scalar() {
		return !multiline(v.text)
	}
	nested := slices.ContainsFunc(v.items, func(item *value) bool { return !item.scalar() })
	return len(v.fields) == 0 && !nested && len(v.short) <= maxShort
}

// strings compares two documents or texts, and returns false for any other strings.
func (d *differ) strings(at place, label, from, to string) bool {
	a, b, format := documents(from, to)
	switch inside := (place{at.depth + 1, true}); {
	case at.depth > maxDepth || from == "" && to == "":
		return false
	case format != "" && a != nil && b != nil && a.short == b.short:
		d.add(at, Changed, label, "("+format+"; only the spacing or the order of keys changes)")
	case format != "" && a != nil && b != nil && a.fields != nil && b.fields != nil:
		d.add(at, Changed, label, "("+format+")")
		d.fields(inside, a, b)
	case format != "" && a != nil && b != nil && a.items != nil && b.items != nil:
		d.add(at, Changed, label, "("+format+")")
		d.items(inside, a.items, b.items)
	case format != "":
		d.add(at, Changed, label, "("+format+")")
		d.parts(inside, Removed, a)
		d.parts(inside, Added, b)
	case multiline(from) || multiline(to):
		d.add(at, Changed, label, "(text)")
		d.text(inside, from, to)
	default:
		return false
	}
	return true
}

// whole adds a value that comes or goes.
func (d *differ) whole(at place, sign Sign, label string, v *value) {
	switch document := parseJSON(v.text); {
	case document != nil && !document.scalar() && !document.empty() && at.depth <= maxDepth:
		d.add(at, sign, label, "(JSON)")
		d.parts(place{at.depth + 1, true}, sign, document)
	case oneLine(v):
		d.add(at, sign, label, v.short)
	case v.scalar():
		d.add(at, sign, label, "(text)")
		d.textLines(at.inside(), sign, slices.Collect(strings.Lines(v.text)))
	default:
		d.nested(at, sign, label, v.short, func() { d.parts(at.inside(), sign, v) })
	}
}

func (d *differ) parts(at place, sign Sign, v *value) {
	if v == nil {
		return
	}
	if v.empty() {
		d.add(at, sign, v.short)
	}
	for _, key := range slices.Sorted(maps.Keys(v.fields)) {
		if at.inDocument || !v.fields[key].empty() {
			d.whole(at, sign, keyLabel(key), v.fields[key])
		}
	}
	for i, item := range v.items {
		d.whole(at, sign, itemLabel(item, i, i), item)
	}
}

// maxContext bounds the unchanged fields that are shown so that a reader can tell which block or item it is.
const maxContext = 4

func (d *differ) fields(at place, from, to *value) {
	all := maps.Clone(from.fields)
	maps.Copy(all, to.fields)
	shown, hidden := 0, 0
	for _, key := range slices.Sorted(maps.Keys(all)) {
		switch a, b := from.fields[key], to.fields[key]; {
		case a == nil || b == nil || a.short != b.short:
			d.change(at, keyLabel(key), a, b)
		case a.empty() && !at.inDocument:
		case shown < maxContext && oneLine(a) && len(a.short) <= maxShort:
			shown++
			d.add(at, Kept, keyLabel(key), a.short)
		default:
			hidden++
		}
	}
	d.unchanged(at, hidden, "field")
}

func (d *differ) unchanged(at place, n int, noun string) {
	if n > 0 {
		d.add(at, Kept, "("+Count(n, "unchanged "+noun)+")")
	}
}

var plainKey = regexp.MustCompile(`^[\w$@][\w./:$@-]*$`)

func keyLabel(key string) string {
	if !plainKey.MatchString(key) {
		key = strconv.Quote(key)
	}
	return key + ":"
}

// itemLabel gives an item's position before and after. A scalar speaks for itself.
func itemLabel(item *value, from, to int) string {
	switch {
	case item.scalar():
		return ""
	case from == to:
		return fmt.Sprintf("[%d]:", to)
	}
	return fmt.Sprintf("[%d → %d]:", from, to)
}
