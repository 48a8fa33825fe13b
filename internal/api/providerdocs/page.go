package providerdocs

import (
	"regexp"
	"slices"
	"strings"
)

// page is what one Markdown page says.
type page struct {
	entries []entry
	// code holds the text of each fenced block.
	code []string
}

// entry is a list item that describes a field.
type entry struct {
	name, text string
	// owners are the blocks named where the list begins. There are none at the top level.
	owners []string
}

// unknownOwner stands for a section that names no block, but is not about the top level either.
const unknownOwner = "?"

var (
	item      = regexp.MustCompile("^(\\s*)[*+-]\\s+(?:<a [^>]*>(?:</a>)?)?\\**\\[?`(\\w+)`(?:\\]\\([^)]*\\))?\\**(?:</a>)?\\s*(?:[-–—:]\\s*)?(.*)$")
	quoted    = regexp.MustCompile("`([\\w.]+)`|\\*\\*([\\w. ]+)\\*\\*")
	topLevel  = regexp.MustCompile(`(?i)^(arguments?|attributes?|argument and attributes?|schema|required|optional|read-only)( references?| arguments| attributes)?$`)
	offTopic  = regexp.MustCompile(`(?i)^(examples?|import|timeouts|identity)\b`)
	filler    = regexp.MustCompile(`(?i)\b(nested schema for|the|configuration blocks?|blocks?|arguments?|attributes?|references?|objects?)\b`)
	qualifier = regexp.MustCompile(`^(?:[*_]*\((?:Optional|Required|Computed|String|Number|Boolean|Block|Attributes|List of|Set of|Map of)[^)]*\)[*_]*\s*(?:[-:]\s+)?)+`)
	link      = regexp.MustCompile(`\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])`)
	nonWord   = regexp.MustCompile(`[^a-z0-9]+`)
)

// parser reads a page line by line. It knows the names of the type's blocks, to tell what a list is about.
type parser struct {
	page
	blocks map[string]bool
	owners []string
	// skipBelow is the level of the heading whose section is being passed over, or 0.
	skipBelow int
	// open holds the items that a more indented item would belong to. The last one takes further lines of text.
	open       []openItem
	continuing bool
	// lines holds the lines of each entry.
	lines [][]string
}

type openItem struct{ indent, entry int }

func parsePage(text string, blocks map[string]bool) page {
	p := &parser{blocks: blocks}
	var code *strings.Builder
	for line := range strings.Lines(text) {
		switch fence := strings.HasPrefix(strings.TrimSpace(line), "```"); {
		case fence && code == nil:
			code, p.continuing = &strings.Builder{}, false
		case fence:
			p.code, code = append(p.code, code.String()), nil
		case code != nil:
			code.WriteString(line)
		default:
			p.line(strings.TrimRight(line, " \t\r\n"))
		}
	}
	for i, lines := range p.lines {
		text := qualifier.ReplaceAllString(strings.TrimSpace(strings.Join(lines, " ")), "")
		p.entries[i].text = strings.TrimSpace(link.ReplaceAllString(text, "$1"))
	}
	return p.page
}

func (p *parser) line(line string) {
	trimmed := strings.TrimSpace(line)
	if title := strings.TrimLeft(line, "#"); title != line && strings.HasPrefix(title, " ") {
		p.heading(len(line)-len(title), strings.TrimSpace(title))
	} else if p.skipBelow > 0 || trimmed == "" || strings.HasPrefix(trimmed, "~>") || strings.HasPrefix(trimmed, "->") {
		p.continuing = false
	} else if match := item.FindStringSubmatch(line); match != nil {
		p.item(len(match[1]), match[2], match[3])
	} else if p.continuing {
		last := len(p.lines) - 1
		p.lines[last] = append(p.lines[last], trimmed)
	} else if owners := p.named(trimmed); len(owners) > 0 && strings.HasSuffix(trimmed, ":") {
		p.owners, p.open = owners, nil
	}
}

func (p *parser) heading(level int, title string) {
	if p.continuing, p.open = false, nil; p.skipBelow > 0 && level > p.skipBelow {
		return
	}
	p.skipBelow, p.owners = 0, p.named(title)
	plain := snake(filler.ReplaceAllString(title, ""))
	switch {
	case topLevel.MatchString(title) || level == 1:
		p.owners = nil
	case offTopic.MatchString(title) && level <= 2:
		p.skipBelow = level
	case p.blocks[snake(title)]:
		p.owners = []string{snake(title)}
	case len(p.owners) > 0:
	case p.blocks[plain]:
		p.owners = []string{plain}
	case p.blocks[plain+"_configuration"]:
		p.owners = []string{plain + "_configuration"}
	default:
		p.owners = []string{unknownOwner}
	}
}

func snake(title string) string {
	return strings.Trim(nonWord.ReplaceAllString(strings.ToLower(title), "_"), "_")
}

// named returns the blocks that a heading or sentence names in code or bold. Of a path, that is its last part.
func (p *parser) named(text string) (owners []string) {
	for _, match := range quoted.FindAllStringSubmatch(text, -1) {
		path := match[1] + match[2]
		if name := snake(path[strings.LastIndex(path, ".")+1:]); p.blocks[name] {
			owners = append(owners, name)
		}
	}
	return owners
}

func (p *parser) item(indent int, name, text string) {
	p.open = slices.DeleteFunc(p.open, func(o openItem) bool { return o.indent >= indent-1 })
	owners := p.owners
	if len(p.open) > 0 {
		owners = []string{p.entries[p.open[len(p.open)-1].entry].name}
	}
	p.open, p.continuing = append(p.open, openItem{indent, len(p.entries)}), true
	p.entries = append(p.entries, entry{name: name, owners: owners})
	p.lines = append(p.lines, []string{text})
}

// describe returns what the page says of a field in a block, or at the top level if parent is "".
// An entry in a section that could not be placed counts only for a field whose name is unique.
func (p page) describe(parent, name string, unique bool) string {
	var loose string
	for _, e := range p.entries {
		switch {
		case e.name != name || e.text == "":
		case parent == "" && e.owners == nil || slices.Contains(e.owners, parent):
			return e.text
		case unique && loose == "":
			loose = e.text
		}
	}
	return loose
}
