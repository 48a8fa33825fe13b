package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graft-k8s/graft/internal/docgen"
)

var update = flag.Bool("update", false, "rewrite the manual's page of commands")

// A test writes the page for go generate, as no other program can import the commands of package main.
func TestCommandsPageIsCurrent(t *testing.T) {
	// Some defaults are different in a pod and under Crossplane.
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("REVISION_NAME", "")
	cobra.EnableCommandSorting = false
	t.Cleanup(func() { cobra.EnableCommandSorting = true })

	const path = "../../docs/reference/commands.md"
	want := referencePage(rootCommand())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(got), want); diff != "" {
		t.Errorf("run `go generate ./cmd/graft`:\n%s", diff)
	}
}

const referenceIntro = "# Commands\n\n%s\n\n" +
	"This page has the same text as `graft --help` and each command's `--help`. " +
	"`graft completion` writes a completion script for your shell.\n\n%s\n"

func referencePage(root *cobra.Command) string {
	commands := descendants(root)
	common := commonFlags(commands)
	var index [][]string
	for _, cmd := range commands {
		link := fmt.Sprintf("[`%s`](#%s)", cmd.CommandPath(), strings.ReplaceAll(cmd.CommandPath(), " ", "-"))
		index = append(index, []string{link, docgen.Sentence(cmd.Short)})
	}
	var page strings.Builder
	page.WriteString(docgen.Header("the help texts in cmd/graft"))
	fmt.Fprintf(&page, referenceIntro, docgen.Markdown(root.Long), docgen.Table([]string{"command", "purpose"}, index))
	for _, cmd := range commands {
		writeCommand(&page, cmd, common)
	}
	page.WriteString("\n## Common flags\n\nEach command above says which of these it takes.\n\n")
	page.WriteString(flagTable(common) + "\n")
	return page.String()
}

func descendants(cmd *cobra.Command) (all []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		all = append(append(all, sub), descendants(sub)...)
	}
	return all
}

func writeCommand(page *strings.Builder, cmd *cobra.Command, common []flagRow) {
	fmt.Fprintf(page, "\n## %s\n\n", cmd.CommandPath())
	if cmd.Runnable() {
		fmt.Fprintf(page, "`%s`\n\n", cmd.UseLine())
	}
	description := docgen.Markdown(cmd.Long)
	if description == "" {
		description = docgen.Sentence(cmd.Short)
	}
	fmt.Fprintf(page, "%s\n\nExamples:\n\n%s", description, exampleList(cmd.Example))
	var own []flagRow
	var shared []string
	for _, row := range flagRows(cmd) {
		if slices.Contains(common, row) {
			shared = append(shared, "`--"+row.name+"`")
		} else {
			own = append(own, row)
		}
	}
	if len(own) > 0 {
		fmt.Fprintf(page, "\n%s\n", flagTable(own))
	}
	if len(shared) > 0 {
		fmt.Fprintf(page, "\n[Common flags](#common-flags): %s.\n", strings.Join(shared, ", "))
	}
}

// exampleList writes the commands as inline code, since test/manual would run those of a fenced block.
func exampleList(examples string) (list string) {
	indent := ""
	for line := range strings.Lines(strings.ReplaceAll(examples, "\\\n", "")) {
		line = strings.Join(strings.Fields(line), " ")
		switch comment, isComment := strings.CutPrefix(line, "# "); {
		case line == "":
			indent = ""
		case isComment:
			list += "- " + docgen.Markdown(comment) + "\n"
			indent = "  "
		default:
			list += indent + "- `" + line + "`\n"
		}
	}
	return list
}

// flagRow is a flag as the page shows it.
type flagRow struct{ name, syntax, byDefault, meaning string }

func flagRows(cmd *cobra.Command) (rows []flagRow) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			rows = append(rows, newFlagRow(f))
		}
	})
	return rows
}

// newFlagRow makes a sentence of each clause of a flag's usage, which may end with "(default: some words)".
func newFlagRow(f *pflag.Flag) flagRow {
	value, usage := pflag.UnquoteUsage(f)
	row := flagRow{name: f.Name, syntax: "`" + strings.TrimSpace("--"+f.Name+" "+strings.ToUpper(value)) + "`"}
	if f.Shorthand != "" {
		row.syntax = "`-" + f.Shorthand + "`, " + row.syntax
	}
	usage, inWords, found := strings.Cut(usage, " (default: ")
	// As in --help, a default that is the type's zero value goes without saying.
	zero := f.DefValue == "" || f.Value.Type() != "string" && slices.Contains([]string{"false", "0", "0s", "[]"}, f.DefValue)
	if found {
		row.byDefault = docgen.Markdown(strings.TrimSuffix(inWords, ")"))
	} else if !zero {
		row.byDefault = "`" + f.DefValue + "`"
	}
	var sentences []string
	for clause := range strings.SplitSeq(usage, "; ") {
		sentences = append(sentences, docgen.Sentence(clause))
	}
	row.meaning = strings.Join(sentences, " ")
	return row
}

// minCommands is how many commands must have the very same flag for the page to describe it only once.
const minCommands = 5

func commonFlags(commands []*cobra.Command) (common []flagRow) {
	counts := map[flagRow]int{}
	for _, cmd := range commands {
		for _, row := range flagRows(cmd) {
			counts[row]++
			nameTaken := slices.ContainsFunc(common, func(c flagRow) bool { return c.name == row.name })
			if counts[row] == minCommands && !nameTaken {
				common = append(common, row)
			}
		}
	}
	slices.SortFunc(common, func(a, b flagRow) int { return strings.Compare(a.name, b.name) })
	return common
}

func flagTable(flags []flagRow) string {
	var rows [][]string
	for _, f := range flags {
		rows = append(rows, []string{f.syntax, f.byDefault, f.meaning})
	}
	return docgen.Table([]string{"flag", "default", "meaning"}, rows)
}
