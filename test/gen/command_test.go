// Package gen_test runs the graft-gen binary, and tries its output on the compiler and an API server.
package gen_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/gen/gentest"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

type result struct {
	stdout, stderr string
	code           int
}

func run(t *testing.T, dir, line string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(tool.Build(t, "./cmd/graft-gen"), strings.Fields(line)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), "GOGC=")
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func TestVerify(t *testing.T) {
	input := gentest.Load(t, "markers/kubebuilder.validation.MaxLength").Input
	dir := input.Unpack(t)
	if r := run(t, dir, "--verify crd paths=./..."); r.code != 1 || len(input.Changes(t, dir)) > 0 {
		t.Fatalf("with no files yet: %+v", r)
	}
	if r := run(t, dir, "crd paths=./..."); r != (result{}) {
		t.Fatalf("generating: %+v", r)
	}
	path := filepath.Join(dir, "config", "crd", "lab.test_kettles.yaml")
	if err := os.Chtimes(path, time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"crd paths=./... --verify", "crd paths=./..."} {
		if r := run(t, dir, line); r != (result{}) {
			t.Fatalf("%s, when up to date: %+v", line, r)
		}
	}
	gentest.Tree{"api/v1/spec.go": strings.Replace(input["api/v1/spec.go"], "63", "64", 1)}.Write(t, dir)
	r := run(t, dir, "--verify crd paths=./...")
	if r.code != 1 || !strings.Contains(r.stdout, "\n+                maxLength: 64\n") || !strings.Contains(r.stderr, "lab.test_kettles.yaml is out of date") {
		t.Errorf("when stale: %+v", r)
	}
	if info, err := os.Stat(path); err != nil || info.ModTime().Unix() != 1 {
		t.Errorf("the file was touched: %v", err)
	}
}

func TestCommandLines(t *testing.T) {
	input := gentest.Tree{
		"typo/a.go":   "package typo\n\n// +kubebuilder:rbca:groups=a,resources=b,verbs=get\n",
		"tagged/a.go": "package tagged\n\n// +kubebuilder:rbac:groups=a,resources=always,verbs=get\n",
		"tagged/b.go": "//go:build extra\n\npackage tagged\n\n// +kubebuilder:rbac:groups=a,resources=extras,verbs=get\n",
		"file":        "",
	}
	dir := input.Unpack(t)
	for line, want := range map[string]result{
		"--help":             {stdout: "Examples:"},
		"-hh":                {stdout: "maxDescLen: Cuts"},
		"--version":          {stdout: "Version: "},
		"rbac:roleName=r -w": {stdout: "+kubebuilder:rbac:verbs=<[]string>"},
		"crd -www":           {stdout: "JSONPath: Where"},
		"":                   {stderr: "no generator is named", code: 1},
		"--verfy":            {stderr: "unknown flag", code: 1},

		"rbac:roleName=r paths=./tagged/a.go output:stdout":                    {stdout: "  - always\n  verbs"},
		"rbac:roleName=r paths=./tagged output:stdout --load-build-tags=extra": {stdout: "  - always\n  - extras\n"},
		"rbac:roleName=r paths=./typo":                                         {stderr: "typo/a.go:3:1: unknown marker", code: 1},
		"rbac:roleName=r paths=./typo --allow-unknown-markers":                 {stderr: "typo/a.go:3:1: warning: unknown marker"},
		"rbac:roleName=r paths=./tagged output:dir=file/sub":                   {stderr: "a file stands where its folder should be", code: 1},
		"object paths=k8s.io/api/apps/v1":                                      {stderr: "would write into the module cache", code: 1},
	} {
		got := run(t, dir, line)
		if got.code != want.code || !strings.Contains(got.stdout, want.stdout) || !strings.Contains(got.stderr, want.stderr) || want.stderr == "" && got.stderr != "" {
			t.Errorf("graft-gen %s: got %+v, want %+v", line, got, want)
		}
	}
	if changed := input.Changes(t, dir); len(changed) > 0 {
		t.Errorf("it wrote %v", changed)
	}
}

func TestMarkerHelpInJSON(t *testing.T) {
	var categories []struct {
		Markers []struct{ Name, Target string }
	}
	if err := json.Unmarshal([]byte(run(t, "", "webhook -wwww").stdout), &categories); err != nil {
		t.Fatal(err)
	}
	if len(categories) != 1 || categories[0].Markers[0].Name != "kubebuilder:webhook" || categories[0].Markers[0].Target != "package" {
		t.Errorf("got %+v", categories)
	}
}

func TestItLinksNoHeavyLibrary(t *testing.T) {
	cmd := exec.Command("go", "list", "-deps", "./cmd/graft-gen")
	cmd.Dir = tool.Root()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range strings.FieldsSeq(string(out)) {
		// The API server's parser of printer columns needs only the standard library and its own copy of a part of it.
		light := pkg == "k8s.io/client-go/util/jsonpath" || pkg == "k8s.io/client-go/third_party/forked/golang/template"
		if strings.HasPrefix(pkg, "k8s.io/") && !light || strings.Contains(pkg, "grpc") || strings.Contains(pkg, "controller-runtime") {
			t.Errorf("graft-gen links %s", pkg)
		}
	}
}
