package output

import "github.com/rogpeppe/go-internal/diff"

// Diff returns a unified diff from a file's content on disk to its generated content, or "" if they are equal.
func Diff(path string, old, generated []byte) string {
	return string(diff.Diff(path, old, path+" (generated)", generated))
}
