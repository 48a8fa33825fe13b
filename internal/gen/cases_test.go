package gen

import (
	"errors"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gentest"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var update = flag.Bool("update", false, "rewrite the expected output of the cases")

// generate runs a command line over the files in a new module, and returns what it wrote and said.
func generate(t *testing.T, input gentest.Tree, args []string) (gentest.Tree, diag.List) {
	t.Helper()
	dir := input.Unpack(t)
	t.Chdir(dir)
	command, err := Parse(args)
	problems, failed := errors.AsType[diag.List](err)
	if !failed {
		problems = command.Run(io.Discard)
	}
	return input.Changes(t, dir), problems
}

func TestCases(t *testing.T) {
	for _, c := range gentest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			got, problems := generate(t, c.Input, c.Args)
			if failed := problems.Err() != nil; failed != strings.HasPrefix(c.Name, "errors/") || failed && len(got) > 0 {
				t.Errorf("it wrote %d files, and said:\n%v", len(got), problems)
			}
			if len(problems) > 0 {
				got[gentest.Messages] = problems.Error() + "\n"
			}
			if *update {
				rewrite(t, c, got)
			} else if diff := cmp.Diff(c.Want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func rewrite(t *testing.T, c gentest.Case, want gentest.Tree) {
	archive, err := txtar.ParseFile(c.Path)
	if err != nil {
		t.Fatal(err)
	}
	archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
	for _, name := range slices.Sorted(maps.Keys(want)) {
		archive.Files = append(archive.Files, txtar.File{Name: "want/" + name, Data: []byte(want[name])})
	}
	if err := os.WriteFile(c.Path, txtar.Format(archive), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestEveryMarkerHasACaseThatThePeerShares(t *testing.T) {
	for _, d := range catalog.Markers() {
		if strings.HasSuffix(d.Name, ":SchemaOneOf") || strings.HasSuffix(d.Name, ":SchemaAnyOf") {
			continue // controller-gen lacks these; types/alternatives has them
		}
		if strings.HasPrefix(d.Name, catalog.Convert) {
			continue // and these; conversion/markers and options/conversion-webhook have them
		}
		c := gentest.Load(t, "markers/"+strings.ReplaceAll(d.Name, ":", "."))
		used := slices.ContainsFunc(slices.Collect(maps.Values(c.Input)), func(source string) bool { return strings.Contains(source, "// +"+d.Name) })
		if !used || c.Peer != "" {
			t.Errorf("%s must use +%s, and give controller-gen's output", c.Path, d.Name)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	got, err := os.ReadFile(filepath.Join(tool.Root(), "docs", "reference", "markers.md"))
	if err != nil || string(got) != catalog.Reference() {
		t.Errorf("docs/reference/markers.md is stale (%v): run go generate ./internal/gen/catalog", err)
	}
}
