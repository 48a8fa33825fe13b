package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/api/history"
)

// Report words the plan: first the kinds that get a new version, then those that change in place.
func (p *Plan) Report() string {
	var b strings.Builder
	versioned := slices.DeleteFunc(slices.Clone(p.Changed), func(c *Change) bool { return c.NewVersion == "" })
	for _, c := range versioned {
		fmt.Fprintf(&b, "%s: %s would break, so %s is added\n", c.title(), c.Version, c.NewVersion)
		c.describe(&b, p.noun())
	}
	for _, c := range p.Changed {
		if c.NewVersion == "" {
			fmt.Fprintf(&b, "%s: %s changes in place\n", c.title(), c.Version)
			c.describe(&b, p.noun())
		}
	}
	section(&b, "New types:", p.Added)
	section(&b, "Types that are no longer served:", p.Dropped)
	section(&b, "Also:", p.Notes)
	fmt.Fprintf(&b, "New versions: %d. Changed in place: %d. New types: %d. Dropped: %d.\n",
		len(versioned), len(p.Changed)-len(versioned), len(p.Added), len(p.Dropped))
	for _, q := range p.Questions {
		fmt.Fprintf(&b, "\n%s\n", q.Text)
		for i, answer := range q.Answers {
			fmt.Fprintf(&b, "  %s %s\n", []string{"yes:", "no: "}[i], answer)
		}
	}
	return b.String()
}

// AddsVersions reports whether any kind gets a new version.
func (p *Plan) AddsVersions() bool {
	return slices.ContainsFunc(p.Changed, func(c *Change) bool { return c.NewVersion != "" })
}

func (c *Change) title() string {
	if c.TerraformName == history.ConfigRelease {
		return "The provider's configuration (" + history.ConfigRelease + ")"
	}
	return c.TerraformName
}

// describe marks an addition with +, a change that is converted with ~, and one that needs a look with !.
func (c *Change) describe(b *strings.Builder, noun string) {
	for _, from := range slices.Sorted(maps.Keys(c.Renamed)) {
		fmt.Fprintf(b, "  ~ %s is renamed to %s\n", from, c.Renamed[from])
	}
	// A renamed field also shows as removed and added, under either name of its block.
	var moved []string
	for from, to := range c.Renamed {
		moved = append(moved, from, to)
		if i := strings.LastIndexByte(from, '.'); i >= 0 {
			moved = append(moved, follow(c.Renamed, from[:i])+from[i:])
		}
	}
	for _, d := range c.Differences {
		switch {
		case (d.New == nil || d.Old == nil) && slices.Contains(moved, d.Path):
		case d.Unsent:
			fmt.Fprintf(b,
				"  ! %s %s; a value that the new version cannot hold is kept, but not sent to the %s\n",
				d.Path, d.Message, noun)
		case d.New != nil && d.New.Required && (d.Old == nil || !d.Old.Required):
			fmt.Fprintf(b, "  ! %s %s\n", d.Path, d.Message)
		case d.Old == nil:
			fmt.Fprintf(b, "  + %s\n", d.Path)
		default:
			fmt.Fprintf(b, "  ~ %s %s\n", d.Path, d.Message)
		}
	}
	b.WriteByte('\n')
}

func section(b *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(b, "%s\n  %s\n\n", title, strings.Join(lines, "\n  "))
	}
}

func (p *Plan) noun() string {
	if p.module != nil {
		return "module"
	}
	return "provider"
}
