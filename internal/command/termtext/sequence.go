package termtext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// These bound the work of a comparison, which is quadratic. Beyond them, all that lies between the first and the last
// difference is shown as removed and added.
const (
	maxCompared = 2000
	maxPaired   = 100
)

const same = 'e'

// compare returns the runs that lead from one sequence to the other.
func compare(a, b []string) []difflib.OpCode {
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	a, b = a[head:len(a)-tail], b[head:len(b)-tail]
	middle := []difflib.OpCode{{Tag: 'r', I2: len(a), J2: len(b)}}
	if max(len(a), len(b)) <= maxCompared {
		middle = difflib.NewMatcher(a, b).GetOpCodes()
	}
	middle = append(middle, difflib.OpCode{Tag: same, I1: len(a), I2: len(a) + tail, J1: len(b), J2: len(b) + tail})
	runs := []difflib.OpCode{{Tag: same, I2: head, J2: head}}
	for _, r := range middle {
		r.I1, r.I2, r.J1, r.J2 = r.I1+head, r.I2+head, r.J1+head, r.J2+head
		runs = append(runs, r)
	}
	return runs
}

// items compares lists and sets. An item that has only changed in part is shown once, at its new position.
func (d *differ) items(at place, from, to []*value) {
	runs, kept := compare(shorts(from), shorts(to)), 0
	var removed, added []int
	for _, r := range runs {
		for i := r.I1; i < r.I2 && r.Tag != same; i++ {
			removed = append(removed, i)
		}
		for j := r.J1; j < r.J2 && r.Tag != same; j++ {
			added = append(added, j)
		}
	}
	earlier, paired := pair(from, to, removed, added)
	for _, r := range runs {
		if r.Tag == same {
			kept += r.I2 - r.I1
			continue
		}
		for i := r.I1; i < r.I2; i++ {
			if !paired[i] {
				d.whole(at, Removed, itemLabel(from[i], i, i), from[i])
			}
		}
		for j := r.J1; j < r.J2; j++ {
			if i, found := earlier[j]; found {
				d.change(at, itemLabel(to[j], i, j), from[i], to[j])
			} else {
				d.whole(at, Added, itemLabel(to[j], j, j), to[j])
			}
		}
	}
	d.unchanged(at, kept, "item")
}

// pair finds, for objects that are added, the removed one that is most alike.
func pair(from, to []*value, removed, added []int) (earlier map[int]int, paired map[int]bool) {
	type match struct {
		i, j     int
		likeness float64
	}
	var matches []match
	if max(len(removed), len(added)) <= maxPaired {
		for _, i := range removed {
			for _, j := range added {
				if l := likeness(from[i], to[j]); l >= 0.5 && from[i].short != to[j].short {
					matches = append(matches, match{i, j, l})
				}
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	earlier, paired = map[int]int{}, map[int]bool{}
	for _, m := range matches {
		if _, taken := earlier[m.j]; !taken && !paired[m.i] {
			earlier[m.j], paired[m.i] = m.i, true
		}
	}
	return earlier, paired
}

// likeness is the share of two objects' fields that are equal, of those that both have set.
func likeness(a, b *value) float64 {
	equal, compared := 0.0, 0.0
	for key, x := range a.fields {
		if y := b.fields[key]; y != nil && !x.empty() && !y.empty() {
			if compared++; x.short == y.short {
				equal++
			}
		}
	}
	return equal / max(compared, 1)
}

// contextLines is how many unchanged lines of a text stand beside each change.
const contextLines = 2

func (d *differ) text(at place, from, to string) {
	a, b := slices.Collect(strings.Lines(from)), slices.Collect(strings.Lines(to))
	runs := compare(a, b)
	for n, r := range runs {
		lines := a[r.I1:r.I2]
		if r.Tag != same {
			d.textLines(at, Removed, lines)
			d.textLines(at, Added, b[r.J1:r.J2])
			continue
		}
		after := min(len(lines), contextLines*min(n, 1))
		before := min(len(lines)-after, contextLines*min(len(runs)-1-n, 1))
		d.textLines(at, Kept, lines[:after])
		d.unchanged(at, len(lines)-after-before, "line")
		d.textLines(at, Kept, lines[len(lines)-before:])
	}
	if from != "" && to != "" && strings.HasSuffix(from, "\n") != strings.HasSuffix(to, "\n") {
		d.add(at, Changed, "(the line break at the end)")
	}
}

// textLines puts a bar before each line, so that no text can pass for a line of the plan.
func (d *differ) textLines(at place, sign Sign, lines []string) {
	for _, line := range lines {
		d.add(at, sign, "|", strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "→   "))
	}
}
