//go:build reference

package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graft-k8s/graft/internal/docgen"
)

// With the tag reference, the program only writes the manual's page of commands to the file that its argument names.
// No other program could, as none can import the commands of package main.
func init() {
	// Some defaults are different in a pod.
	os.Clearenv()
	cobra.EnableCommandSorting = false
	if err := os.WriteFile(os.Args[1], []byte(referencePage(rootCommand())), 0o644); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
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
type flagRow struct{ name, syntax, meaning string }

func flagRows(cmd *cobra.Command) (rows []flagRow) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		syntax := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		row := flagRow{f.Name, "`" + syntax + "`", docgen.Sentence(usage)}
		if f.Shorthand != "" {
			row.syntax = "`-" + f.Shorthand + "`, " + row.syntax
		}
		// As in --help, a default that is the type's zero value goes without saying.
		zero := slices.Contains([]string{"false", "0", "0s", "[]"}, f.DefValue) && f.Value.Type() != "string"
		if f.DefValue != "" && !zero {
			row.meaning += " The default is `" + f.DefValue + "`."
		}
		rows = append(rows, row)
	})
	return rows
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
		rows = append(rows, []string{f.syntax, f.meaning})
	}
	return docgen.Table([]string{"flag", "meaning"}, rows)
}
