// Package suites tests that the Makefile's targets leave no test out, and name none that does not exist.
package suites

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// test is a test function, in the folder of its package.
type test struct{ folder, name string }

// testFile is a file of tests, with what a build on Linux needs for it: no tag, or the one that is named.
type testFile struct {
	path, tag string
	tests     []test
}

// targetTags are those for which the Makefile has a target, and no tag at all.
var targetTags = []string{"", "e2e", "checkout"}

func testFiles(t *testing.T) (files []testFile) {
	check(t, fs.WalkDir(os.DirFS(tool.Root()), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (base == "testdata" || base[0] == '.' || name == "bench" || name == "bin") {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, "_test.go") {
			files = append(files, readTestFile(t, name))
		}
		return nil
	}))
	return files
}

func readTestFile(t *testing.T, name string) testFile {
	syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(tool.Root(), name), nil, parser.ParseComments)
	check(t, err)
	file := testFile{path: name}
	for _, declaration := range syntax.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil && isTest(f.Name.Name) {
			file.tests = append(file.tests, test{path.Dir(name), f.Name.Name})
		}
	}
	if len(syntax.Comments) == 0 || !constraint.IsGoBuild(syntax.Comments[0].List[0].Text) {
		return file
	}
	needs, err := constraint.Parse(syntax.Comments[0].List[0].Text)
	check(t, err)
	for _, file.tag = range targetTags {
		for _, system := range []string{"linux", "darwin"} {
			if needs.Eval(func(tag string) bool { return tag == file.tag || tag == system || tag == "unix" }) {
				return file
			}
		}
	}
	t.Errorf("no target builds %s", name)
	return file
}

func isTest(name string) bool { return strings.HasPrefix(name, "Test") && name != "TestMain" }

// variable returns the value of one of the Makefile's variables, as it is written.
func variable(t *testing.T, name string) string {
	makefile, err := os.ReadFile(filepath.Join(tool.Root(), "Makefile"))
	check(t, err)
	match := regexp.MustCompile(`(?m)^` + name + ` [:?]= (.+)$`).FindSubmatch(makefile)
	if match == nil {
		t.Fatalf("the Makefile does not set %s", name)
	}
	return string(match[1])
}

var goTestCall = regexp.MustCompile(`(?m)-run \^\((.*)\)\$ \./(\S+)$`)

// testsOf returns the tests that a suite runs. The go command is replaced by one that prints its arguments.
func testsOf(t *testing.T, suite string) (tests []test) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "go"), []byte("#!/bin/sh\necho \"$@\"\n"), 0o755))
	cmd := exec.Command(filepath.Join(tool.Root(), "scripts", "e2e.sh"), suite)
	cmd.Env = append(os.Environ(), "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, call := range goTestCall.FindAllStringSubmatch(string(out), -1) {
		for name := range strings.SplitSeq(call[1], "|") {
			tests = append(tests, test{call[2], name})
		}
	}
	return tests
}

func TestEachEndToEndTestIsInOneSuite(t *testing.T) {
	all, suites := strings.Fields(variable(t, "SUITES")), map[test][]string{}
	for _, suite := range all {
		for _, run := range testsOf(t, suite) {
			suites[run] = append(suites[run], suite)
		}
	}
	for _, file := range testFiles(t) {
		for _, defined := range file.tests {
			switch in := suites[defined]; {
			case file.tag == "e2e" && len(in) != 1:
				t.Errorf("%s is in the suites %v; give %s one line \"// Suite: NAME\", with one of %v",
					defined.name, in, file.path, all)
			case file.tag != "e2e" && len(in) > 0:
				t.Errorf("%s is in the suites %v, but %s lacks the tag e2e", defined.name, in, file.path)
			}
		}
	}
}

func TestRaceNamesTestsThatExist(t *testing.T) {
	var tests []test
	for _, file := range testFiles(t) {
		tests = append(tests, file.tests...)
	}
	names := strings.TrimSuffix(strings.TrimPrefix(variable(t, "RACE_TESTS"), "^Test("), ")$$")
	for name := range strings.SplitSeq(names, "|") {
		pattern := regexp.MustCompile("^Test" + name + "$")
		if !slices.ContainsFunc(tests, func(d test) bool { return d.folder == "test/runtime" && pattern.MatchString(d.name) }) {
			t.Errorf("test/runtime has no Test%s", name)
		}
	}
}
