package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// AddGenerated is Add for a folder that also holds the user's files. The first line of data marks it as
// generated, and a file that is there without that line is not replaced.
func (s *Set) AddGenerated(path string, data []byte) error {
	header, _, _ := bytes.Cut(data, []byte("\n"))
	if marked, err := startsWith(path, string(header)); err == nil && !marked {
		return fmt.Errorf("%s was not written by graft; move it, or write to another folder", path)
	}
	return s.Add(path, data)
}

// RemoveGenerated stages the removal of each file, at any depth of dir, that starts with header and was not added.
func (s *Set) RemoveGenerated(dir, header string) error {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		// Staged files are hidden.
		if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") || s.Has(path) {
			return err
		}
		if marked, err := startsWith(path, strings.TrimSpace(header)); err != nil || !marked {
			return err
		}
		return s.Remove(path)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func startsWith(path, text string) (bool, error) {
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, int64(len(text))))
	return string(start) == text, err
}
