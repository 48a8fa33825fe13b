// Package tool finds the programs that tests run. It imports the standard library only.
package tool

import (
	"os"
	"path/filepath"
	"testing"
)

// The working directory is read at start-up, as tests may change it.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "scripts", "tools.lock")); err == nil {
			break
		}
	}
	return dir
}()

// Root returns the checkout's top folder.
func Root() string { return root }

// Path returns the pinned tool of that name in scripts/tools.lock. A missing tool fails the test.
func Path(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(filepath.Join(root, ".tools", "bin", name))
	if err != nil {
		t.Fatalf("%s is not installed: run scripts/tools.sh %[1]s", name)
	}
	return path
}

// Provider returns a pinned provider binary, such as "random" or "random-3.1.0".
func Provider(t testing.TB, name string) string {
	t.Helper()
	return Path(t, "terraform-provider-"+name)
}
