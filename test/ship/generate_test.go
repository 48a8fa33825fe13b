package ship

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func shapes(out string, more ...string) []string {
	return append([]string{"generate", "--config", "testdata/shapes/graft.yaml", "--schema", "testdata/shapes/schema.json", "--out", out}, more...)
}

func TestGeneratedFiles(t *testing.T) {
	out := t.TempDir()
	graft(t, "", shapes(out, "--examples", "--reference", "--go", "--go-import-path", "example.org/provider")...)
	golden := map[bool]func() *output.Set{true: output.New, false: output.NewVerifier}[*update]()
	defer golden.Discard()
	for name, path := range map[string]string{
		"listener.yaml":    "examples/net.shapes.m.graft.dev/listener.yaml",
		"window.yaml":      "examples/interface.shapes.graft.dev/window.yaml",
		"listener.md":      "reference/net.shapes.m.graft.dev/listener.md",
		"index.md":         "reference/README.md",
		"net_setup.go.txt": "controller/net/zz_setup.go",
	} {
		must(t, golden.Add(filepath.Join("testdata/golden", name), []byte(read(t, out, path))))
	}
	if _, err := golden.Commit(); err != nil {
		stale, _ := errors.AsType[*output.StaleError](err)
		t.Errorf("%v; see -update\n%s", err, cmp.Or(stale, &output.StaleError{}).Diff)
	}
	contains(t, read(t, out, "reference/interface.shapes.graft.dev/window.md"), `\<script\>`, `\| a \| \[b\](c)`)
}

func TestGenerateLeavesTheUsersFilesAlone(t *testing.T) {
	out := t.TempDir()
	all := []string{"--examples", "--reference", "--go", "--go-import-path", "example.org/provider"}
	write(t, filepath.Join(out, "reference/README.md"), "mine")
	fail(t, "", testenv.Graft(t, shapes(out, all...)...), "README.md was not written by graft")
	if entries, _ := os.ReadDir(out); len(entries) != 1 {
		t.Errorf("a failed run left %v", entries)
	}
	must(t, os.Rename(filepath.Join(out, "reference/README.md"), filepath.Join(out, "reference/notes.md")))
	graft(t, "", shapes(out, all...)...)
	graft(t, "", shapes(out, append(all, "--verify")...)...)
	graft(t, "", shapes(out, append(all, "--include", "shapes_net_*")...)...)
	left, _ := filepath.Glob(filepath.Join(out, "*/interface*/*"))
	if read(t, out, "reference/notes.md") != "mine" || len(left) > 0 {
		t.Errorf("left from the earlier run: %v", left)
	}
	fail(t, "", testenv.Graft(t, shapes(out, "--go")...), "is in no Go module")
	fail(t, "", testenv.Graft(t, shapes(out, "--provider-docs", out)...), "holds no provider's docs")
}
