// Package convert_test sets graft-gen's conversions beside those that Kueue and cluster-api have written by hand.
//
// It downloads each project, copies the types of its v1beta1, and adds the markers and functions in testdata. The
// comparison itself, testdata/compare, then runs in that copy's module. CONVERT_DIR names a folder to keep it in.
package convert_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/gen/gentest"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

type project struct {
	name string
	// api is the import path above v1beta1 and v1beta2.
	api string
	// edits are flags for go mod edit.
	edits []string
	// byHand lists the files of their conversions, by package and pattern.
	byHand [][2]string
}

var projects = []project{
	{
		name: "kueue", api: "sigs.k8s.io/kueue/apis/kueue", edits: []string{"-require=sigs.k8s.io/kueue@v0.17.8"},
		byHand: [][2]string{{"sigs.k8s.io/kueue/apis/kueue/v1beta1", "*_conversion.go"}},
	},
	{
		name: "cluster-api", api: "sigs.k8s.io/cluster-api/api/core",
		edits: []string{
			"-require=sigs.k8s.io/cluster-api@v1.14.2", "-require=sigs.k8s.io/cluster-api/api@v1.14.2",
			"-exclude=sigs.k8s.io/cluster-api/api@v0.0.0-00010101000000-000000000000",
		},
		byHand: [][2]string{
			{"sigs.k8s.io/cluster-api/api/core/v1beta1", "conversion.go"},
			{"sigs.k8s.io/cluster-api/core/webhooks/conversion", "machine*.go"},
			{"sigs.k8s.io/cluster-api/core/webhooks/conversion", "cluster.go"},
			{"sigs.k8s.io/cluster-api/core/webhooks/conversion", "clusterclass.go"},
			{"sigs.k8s.io/cluster-api/core/webhooks/conversion", "common.go"},
		},
	},
}

// copyOf is a module with a marked copy of a project's v1beta1.
type copyOf struct {
	project
	testing.TB
	dir string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

func (c copyOf) run(name string, args ...string) string {
	c.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = c.dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		c.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (c copyOf) files(pkg, pattern string) []string {
	paths := must(filepath.Glob(filepath.Join(c.run("go", "list", "-mod=mod", "-find", "-f={{.Dir}}", pkg), pattern)))
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") })
}

func (c copyOf) generateArgs() []string {
	return []string{"conversion:convertible=false", "paths=./v1beta1;" + c.api + "/v1beta2"}
}

func (p project) copy(t testing.TB) copyOf {
	c := copyOf{p, t, t.TempDir()}
	if kept := os.Getenv("CONVERT_DIR"); kept != "" {
		c.dir = filepath.Join(kept, p.name)
	}
	gentest.Tree{
		"compare/compare_test.go": read("testdata/compare/compare_test.go"),
		"compare/cost_test.go":    read("testdata/compare/cost_test.go"),
		"compare/project_test.go": read("testdata", p.name, "project_test.go"),
	}.UnpackTo(t, c.dir)
	c.run("go", append([]string{"mod", "edit"}, p.edits...)...)
	types := gentest.Tree{}
	for _, path := range c.files(p.api+"/v1beta1", "*.go") {
		if name := filepath.Base(path); !strings.Contains(name, "conversion") {
			types["v1beta1/"+name] = strings.ReplaceAll(read(path), "localSchemeBuilder = ", "_ = ")
		}
	}
	for line := range strings.Lines(read("testdata", p.name, "markers.txt")) {
		if err := mark(types, line); err != nil {
			t.Fatal(err)
		}
	}
	types["v1beta1/funcs.go"] = read("testdata", p.name, "funcs.go")
	types.Write(t, c.dir)
	c.run("go", "list", "-mod=mod", "-deps", "-test", "./...")
	c.run(tool.Build(t, "./cmd/graft-gen"), c.generateArgs()...)
	return c
}

// mark takes a line such as "Type.Field move:to=x", and puts the marker above that type or field.
func mark(files gentest.Tree, line string) error {
	target, marker, _ := strings.Cut(line, " ")
	typeName, field, _ := strings.Cut(target, ".")
	pattern := `(?m)^()type ` + typeName + ` `
	if field != "" {
		pattern = `(?m)^type ` + typeName + ` struct {.*\n(?:(?:[^}\n].*)?\n)*?()\t` + field + ` `
	}
	declaration := regexp.MustCompile(pattern)
	for name, source := range files {
		if at := declaration.FindStringSubmatchIndex(source); at != nil {
			files[name] = source[:at[2]] + "// +graft:convert:" + marker + source[at[2]:]
			return nil
		}
	}
	return fmt.Errorf("there is no %s", target)
}
