package expression

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// verb matches a verb of format: its width, precision, argument's number and letter.
var verb = regexp.MustCompile(`%[-+# 0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([a-zA-Z%])`)

func estimateFormat(r *evaluation, args []cty.Value) {
	format, next := textOf(args[0]), 1
	r.pay(strings.Count(format, "%") + len(format)/bytesPerStep)
	for _, m := range verb.FindAllStringSubmatch(format, -1) {
		if m[4] == "%" {
			continue
		}
		for _, digits := range m[1:3] {
			n, _ := strconv.Atoi(digits) // too many digits give the largest int
			r.pay(n / bytesPerStep)
		}
		if m[3] != "" {
			next, _ = strconv.Atoi(m[3])
		}
		if next < 1 || next >= len(args) {
			return
		}
		if r.payFor(args[next]); !strings.Contains("svqt", m[4]) {
			checkNumber(args[next])
		}
		next++
	}
}

func estimateFormatList(r *evaluation, args []cty.Value) {
	columns, rows := make([][]cty.Value, len(args)), 1
	for i, arg := range args {
		if t := arg.Type(); lengthOf(arg) > 0 && !t.IsMapType() && !t.IsObjectType() {
			columns[i] = arg.AsValueSlice()
			rows = max(rows, len(columns[i]))
		}
	}
	for row := range rows {
		r.pay(len(args))
		one := slices.Clone(args)
		for i, column := range columns {
			if row < len(column) {
				one[i] = column[row]
			}
		}
		estimateFormat(r, one)
	}
}

func estimateReplace(r *evaluation, args []cty.Value) {
	text, search, replacement := textOf(args[0]), textOf(args[1]), textOf(args[2])
	matches := strings.Count(text, search)
	if pattern, ok := patternIn(search); ok {
		matches = r.payForMatches(pattern, text)
		r.payProduct(bytesPerStep, strings.Count(replacement, "$"), len(text))
	}
	r.payProduct(bytesPerStep, matches, len(replacement))
}

// payForSearch pays for one pass of a regular expression over a text. It returns nil for a faulty pattern.
func (r *evaluation) payForSearch(pattern, text string) *regexp.Regexp {
	r.pay(len(pattern))
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	r.payProduct(4*bytesPerStep, patternSize(parsed), 4*bytesPerStep+len(text))
	compiled, _ := regexp.Compile(pattern)
	return compiled
}

// patternSize is about the number of instructions that a regular expression compiles to.
func patternSize(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)/8
	for _, sub := range re.Sub {
		size += patternSize(sub)
	}
	return product(size, max(1, re.Min, re.Max))
}

// payForMatches pays for finding every match, and returns how many there are. The search for each may
// run to the end of the text, so no more are looked for than could be paid for at that price.
func (r *evaluation) payForMatches(pattern, text string) int {
	compiled := r.payForSearch(pattern, text)
	if compiled == nil {
		return 0
	}
	each := 1 + compiled.NumSubexp()
	if strings.ContainsAny(pattern, "*+{") {
		each += len(text) / bytesPerStep
	}
	matches := len(compiled.FindAllStringIndex(text, (r.limit-r.scope.steps)/each+1))
	r.payProduct(1, matches, each)
	return matches
}
