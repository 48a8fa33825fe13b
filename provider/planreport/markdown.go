package planreport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/command/termtext"
)

// These keep the Markdown within the 65,536 characters of a comment on GitHub.
const (
	maxMarkdown = 60_000
	maxSection  = 15_000
)

// gravity has the actions that a reviewer must not miss, the gravest last.
var gravity = []string{"update", ActionError, "replace", ActionDestroy}

// Markdown renders the report for a pull request: the summary, and then each object that would change, the gravest
// first. If that is too long for a comment, it says how many objects it leaves out.
func (r *Report) Markdown() string {
	results := slices.DeleteFunc(slices.Clone(r.Objects), func(r Result) bool {
		words, _ := r.headline()
		return words == ""
	})
	slices.SortStableFunc(results, func(a, b Result) int {
		return slices.Index(gravity, b.Action) - slices.Index(gravity, a.Action)
	})
	var b strings.Builder
	b.WriteString("### " + r.Summary.String() + "\n")
	for i, result := range results {
		section := result.markdown()
		if b.Len()+len(section) > maxMarkdown {
			more := termtext.Count(len(results)-i, "more object")
			b.WriteString("\n**Left out: " + more + ".** `-o text` shows all.\n")
			break
		}
		b.WriteString(section)
	}
	return b.String()
}

var (
	backquotes = regexp.MustCompile("`+")
	// signed matches the indent and the sign of a change's line.
	signed = regexp.MustCompile(`(?m)^    ( *)([-+~]|-/\+) `)
)

// markdown has all text of users and providers in code, which it cannot end.
func (r Result) markdown() string {
	var heading, details printer
	heading.Line(termtext.Plain, "%s", r.title())
	details.details(r)
	// Only a sign in the first column is coloured.
	body := signed.ReplaceAllString(details.String(), "$2 $1")
	body = strings.ReplaceAll("\n"+body, "\n    ", "\n")
	if len(body) > maxSection {
		body = body[:strings.LastIndexByte(body[:maxSection], '\n')] + "\n… cut short; -o text shows all\n"
	}
	title := strings.TrimSuffix(heading.String(), "\n")
	section := "\n**" + fence(title, 1) + " " + title + " " + fence(title, 1) + "**\n"
	if body != "\n" {
		section += "\n" + fence(body, 3) + "diff" + body + fence(body, 3) + "\n"
	}
	return section
}

// fence returns more backquotes than the text has in a row.
func fence(text string, least int) string {
	for _, run := range backquotes.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
