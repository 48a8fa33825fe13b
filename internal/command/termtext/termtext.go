// Package termtext writes plans and messages for a terminal.
package termtext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// Colour is an ANSI code.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// Printer collects lines.
type Printer struct {
	strings.Builder
	Coloured bool
}

// Line escapes what a terminal would act on, as names and messages come from users and providers.
func (p *Printer) Line(colour Colour, format string, args ...any) {
	if p.Coloured && colour != Plain {
		p.WriteString("\x1b[" + string(colour) + "m")
	}
	for _, r := range fmt.Sprintf(format, args...) {
		if unicode.IsGraphic(r) {
			p.WriteRune(r)
		} else {
			p.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	if p.Coloured && colour != Plain {
		p.WriteString("\x1b[0m")
	}
	p.WriteByte('\n')
}

// Lines writes each line of a text after the indent.
func (p *Printer) Lines(indent, text string) {
	for line := range strings.Lines(text) {
		p.Line(Plain, "%s%s", indent, strings.TrimSuffix(line, "\n"))
	}
}

// NeverSet says whether a replacement's change is none: the SDK stores what was never set as empty,
// and a replacement then "removes" it.
func NeverSet(c managed.Change) bool {
	return !c.ForcesReplacement && c.To == "null" && slices.Contains([]string{`""`, "{}", "[]"}, c.From)
}

// Count returns a number with a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
