package upgrade

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/history"
)

// unmatchedField is a field that only one of the two trees has.
type unmatchedField struct {
	path  string
	field *fieldtree.Field
}

func (p unmatchedField) parent() string { return strings.TrimSuffix(p.path, p.field.TerraformName) }

// isAlone reports whether no other of the fields is in the same block.
func (p unmatchedField) isAlone(fields []unmatchedField) bool {
	return !slices.ContainsFunc(fields, func(other unmatchedField) bool {
		return other != p && other.parent() == p.parent()
	})
}

// likely is the similarity from which graft asks whether a field was renamed.
const likely = 0.6

// proposeRenames asks about each removed field that a new one resembles, best match first.
func (p *planner) proposeRenames(s subject, c *Change) {
	var removed, added []unmatchedField
	for _, d := range c.Differences {
		if d.New == nil {
			removed = appendUnmatched(removed, d.Path, d.Old)
		} else if d.Old == nil {
			added = appendUnmatched(added, d.Path, d.New)
		}
	}
	taken := slices.Collect(maps.Values(c.Renamed))
	name, asked := history.TypeOf(s.name), map[string]string{}
	maps.Copy(asked, p.answers.Renames[name])
	for _, pair := range candidates(removed, added) {
		from, to := pair.from.path, pair.to.path
		// Nothing is asked about a field that goes along with its block.
		_, answered := asked[from]
		if answered || slices.Contains(taken, to) || s.tree.Find(follow(asked, from)) != nil {
			continue
		}
		all := fieldtree.Moves(c.Renamed)
		move := fieldtree.Moves(map[string]string{from: to})
		if fieldtree.CheckMove(s.newest.Tree, s.tree, move[0], append(all, move...)) != nil {
			continue
		}
		asked[from], taken = to, append(taken, to)
		p.ask(Question{
			Text: fmt.Sprintf("In %s, has %s become %s?", name, from, to),
			Answers: []string{
				"--rename " + shellWord(name+":"+from+"="+to),
				"--rename " + shellWord(name+":"+from+"="),
			},
		})
	}
}

// appendUnmatched also looks one level into a block, as fields are often gathered into one or taken out of it.
func appendUnmatched(fields []unmatchedField, path string, f *fieldtree.Field) []unmatchedField {
	fields = append(fields, unmatchedField{path, f})
	for _, inner := range f.Type.Inner().Fields {
		fields = append(fields, unmatchedField{path + "." + inner.TerraformName, inner})
	}
	return fields
}

type candidate struct {
	from, to   unmatchedField
	similarity float64
}

// candidates returns the likely renames: blocks before their fields, and then the most similar first. Where a block
// loses one required field and gains another, they are a candidate however little their names share.
func candidates(removed, added []unmatchedField) []candidate {
	var all []candidate
	for _, from := range removed {
		for _, to := range added {
			l := similarity(from, to)
			replaces := from.parent() == to.parent() && from.isAlone(removed) && to.isAlone(added)
			if replaces && from.field.Required && to.field.Required && l > 0 {
				l = max(l, likely)
			}
			if l >= likely {
				all = append(all, candidate{from, to, l})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(strings.Count(a.from.path, ".")-strings.Count(b.from.path, "."),
			cmp.Compare(b.similarity, a.similarity))
	})
	return all
}

func similarity(from, to unmatchedField) float64 {
	a, b := from.field, to.field
	if a.Input != b.Input || a.Type.Inner().Base != b.Type.Inner().Base {
		return 0
	}
	if from.parent() != to.parent() {
		// In another block, the name must be the same, or the same once the block's name is put before it.
		if a.TerraformName == b.TerraformName ||
			strings.ReplaceAll(from.path, ".", "_") == strings.ReplaceAll(to.path, ".", "_") {
			return likely
		}
		return 0
	}
	return max(
		levenshtein.Match(a.TerraformName, b.TerraformName, nil),
		overlap(strings.Split(a.TerraformName, "_"), strings.Split(b.TerraformName, "_")),
		overlap(fieldNames(a.Type), fieldNames(b.Type)),
	)
}

// overlap is 1 for the same words and 0 for none in common.
func overlap(a, b []string) float64 {
	shared := slices.DeleteFunc(slices.Clone(a), func(word string) bool { return !slices.Contains(b, word) })
	return 2 * float64(len(shared)) / float64(max(1, len(a)+len(b)))
}

func fieldNames(t *fieldtree.Type) (names []string) {
	for _, f := range t.Inner().Fields {
		names = append(names, f.TerraformName)
	}
	return names
}

var plainWord = regexp.MustCompile(`^[\w.:=-]+$`)

// shellWord keeps a provider's names text in a command that the user will paste.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
