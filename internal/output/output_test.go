package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start moves to a folder that holds the files "old" and "same".
func start(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("old", []byte("1\n"), 0o600))
	must(t, os.WriteFile("same", []byte("s\n"), 0o644))
}

func fill(t *testing.T, s *Set) *Set {
	for path, content := range map[string]string{"a/b/new": "n\n", "old": "2\n", "same": "s\n"} {
		must(t, s.Add(path, []byte(content)))
	}
	return s
}

func wantTree(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	must(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		got = append(got, path+"="+strings.TrimSpace(string(data)))
		return err
	}))
	if diff := cmp.Diff(want, got[1:]); diff != "" {
		t.Error(diff)
	}
}

func TestCommitTouchesOnlyWhatChanged(t *testing.T) {
	start(t)
	must(t, os.Chtimes("same", time.Time{}, time.Unix(1, 0)))
	must(t, os.WriteFile("gone", nil, 0o644))
	s := fill(t, New())
	must(t, s.Remove("gone"))
	result, err := s.Commit()
	must(t, err)
	if result != (Result{Written: 2, Removed: 1, Unchanged: 1}) {
		t.Errorf("result %+v", result)
	}
	wantTree(t, "a=", "a/b=", "a/b/new=n", "old=2", "same=s")
	if info, _ := os.Stat("same"); info.ModTime().Unix() != 1 {
		t.Error("the unchanged file was touched")
	}
	if info, _ := os.Stat("old"); info.Mode().Perm() != 0o600 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestDiscardLeavesNoTrace(t *testing.T) {
	start(t)
	fill(t, New()).Discard()
	wantTree(t, "old=1", "same=s")
}

func TestFailedCommitPutsFilesBack(t *testing.T) {
	start(t)
	s := fill(t, New())
	must(t, s.Add("z", nil))
	must(t, os.MkdirAll("z/in-the-way", 0o755))
	if _, err := s.Commit(); err == nil || !strings.Contains(err.Error(), "cannot write z") {
		t.Errorf("got %v", err)
	}
	wantTree(t, "old=1", "same=s", "z=", "z/in-the-way=")
}

func TestVerifierReportsAndWritesNothing(t *testing.T) {
	start(t)
	_, err := fill(t, NewVerifier()).Commit()
	stale, ok := errors.AsType[*StaleError](err)
	if !ok || !cmp.Equal(stale.Paths, []string{"a/b/new", "old"}) || !strings.Contains(stale.Diff, "-1\n+2\n") {
		t.Fatalf("got %#v", err)
	}
	wantTree(t, "old=1", "same=s")
}

func TestSymbolicLinkIsWrittenThrough(t *testing.T) {
	start(t)
	must(t, os.Symlink("old", "link"))
	s := New()
	must(t, s.Add("link", []byte("3\n")))
	_, err := s.Commit()
	must(t, err)
	wantTree(t, "link=3", "old=3", "same=s")
}

func TestBadPathsAreRefused(t *testing.T) {
	start(t)
	s := fill(t, New())
	defer s.Discard()
	for path, want := range map[string]string{"./old": "same path", "a": "not a regular file", "same/x": "a file stands"} {
		if err := s.Add(path, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
