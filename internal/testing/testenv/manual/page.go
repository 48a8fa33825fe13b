// Package manual reads the examples out of the manual's pages, and types them into a shell as a reader would.
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// Page is one Markdown file.
type Page struct {
	// Path starts at the checkout's top.
	Path   string
	Blocks []Block
	// Inline is each piece of code within the prose.
	Inline []string
}

// Block is a fenced block, without its fences and its indentation.
type Block struct {
	// Position is the page and the line.
	Position, Language, Text string
}

// Command is one command of a block.
type Command struct {
	Text string
	// Output is what a console block shows below it.
	Output string
}

var (
	fence    = regexp.MustCompile("^([ >]*)(```+|~~~+)(.*)")
	inline   = regexp.MustCompile("`([^`]+)`")
	progress = regexp.MustCompile(`(?m)^.* \((\d+m)?\d+s\)$`)
	fileName = regexp.MustCompile(`^# ([\w./-]+\.\w+)\n`)
)

// Read parses the page at a path in the checkout.
func Read(t testing.TB, path string) Page {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(tool.Root(), path))
	must(t, err)
	page := Page{Path: path}
	var prose strings.Builder
	var opening []string
	for i, line := range strings.Split(string(content), "\n") {
		match := fence.FindStringSubmatch(line)
		switch {
		case opening == nil && match != nil:
			opening = match
			page.Blocks = append(page.Blocks, Block{Position: fmt.Sprintf("%s:%d", path, i+1), Language: match[3]})
		case opening == nil:
			prose.WriteString(line + " ")
		case match != nil && match[2] == opening[2]:
			opening = nil
		default:
			page.Blocks[len(page.Blocks)-1].Text += strings.TrimPrefix(line, opening[1]) + "\n"
		}
	}
	if opening != nil {
		t.Fatalf("%s: the block does not end", page.Blocks[len(page.Blocks)-1].Position)
	}
	for _, match := range inline.FindAllStringSubmatch(prose.String(), -1) {
		page.Inline = append(page.Inline, match[1])
	}
	return page
}

// File returns the name under which a reader is to save the block: a first line such as "# values.yaml".
func (b Block) File() string {
	if match := fileName.FindStringSubmatch(b.Text); match != nil && (b.Language == "yaml" || b.Language == "hcl") {
		return match[1]
	}
	return ""
}

// Commands returns those of an sh block, and those that follow a "$ " in a console block.
func (b Block) Commands() []Command {
	if b.Language != "sh" && b.Language != "console" {
		return nil
	}
	var commands []Command
	for line := range strings.Lines(b.Text) {
		text, prompted := strings.CutPrefix(line, "$ ")
		last := len(commands) - 1
		switch {
		case last >= 0 && strings.HasSuffix(commands[last].Text, "\\\n"):
			commands[last].Text += line
		case b.Language == "sh" || prompted:
			commands = append(commands, Command{Text: text})
		case last < 0:
			return nil
		default:
			commands[last].Output += line
		}
	}
	return commands
}

// Shows reports whether a page's text stands for an output. Spacing is free, and "…" is any text.
// The progress that graft prints on a slow machine does not count.
func Shows(shown, output string) bool {
	output = progress.ReplaceAllString(output, "")
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := regexp.MustCompile(" ?… ?").ReplaceAllString(regexp.QuoteMeta(squeeze(shown)), ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(squeeze(output))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
