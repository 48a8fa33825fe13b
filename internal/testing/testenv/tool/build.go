package tool

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var builds sync.Map

// Build compiles a main package of this module, such as "./cmd/graft", into bin/ and returns the binary.
// It builds once per test process, and the go command leaves an up-to-date binary alone.
// Even that check takes a second, so `make test` builds first and names the packages in GRAFT_TEST_BUILT.
// A test that runs under the race detector, or under scripts/cover.sh, gets a graft that does too.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	folder, flags := "test", []string(nil)
	switch covered := os.Getenv("GRAFT_TEST_COVER"); {
	case pkg == "./cmd/graft" && racing():
		folder, flags = "race", []string{"-race"}
	case pkg == "./cmd/graft" && covered != "":
		// A program writes no counts unless its main package is instrumented.
		folder, flags = "cover", []string{"-tags=cover", "-covermode=atomic", "-coverpkg=" + pkg + "," + covered}
	}
	binary := filepath.Join(root, "bin", folder, filepath.Base(pkg))
	if flags == nil && slices.Contains(strings.Fields(os.Getenv("GRAFT_TEST_BUILT")), pkg) {
		return binary
	}
	return build(t, root, pkg, binary, flags...)
}

// BuildCommit is Build for a commit of this repository's history.
func BuildCommit(t testing.TB, commit, pkg string) string {
	t.Helper()
	checkout := Checkout(t, commit)
	return build(t, checkout, pkg, filepath.Join(checkout, "bin", filepath.Base(pkg)))
}

// Checkout returns a folder with the files of a commit of this repository's history.
func Checkout(t testing.TB, commit string) string {
	t.Helper()
	dir := t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	for _, words := range [][]string{{"git", "-C", root, "archive", "-o", archive, commit}, {"tar", "-xf", archive, "-C", dir}} {
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("checking out %s, which takes a clone with its history: %v\n%s", commit, err, out)
		}
	}
	return dir
}

func build(t testing.TB, module, pkg, binary string, flags ...string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(binary, sync.OnceValue(func() error { return compile(module, pkg, binary, flags) }))
	if err := once.(func() error)(); err != nil {
		t.Fatalf("building %s: %v", pkg, err)
	}
	return binary
}

// compile holds a lock, as the tests of several packages build the same binary at once.
func compile(module, pkg, binary string, flags []string) error {
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(binary + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	args := slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary}, flags, []string{pkg})
	cmd := exec.Command("go", args...)
	cmd.Dir = module
	if !slices.Contains(flags, "-race") {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

// racing says whether the test itself was built with the race detector.
func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
