package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/internal/textfile"
)

// ModulesFolder stands beside a module's lock, and holds a copy of each package that the lock names.
const ModulesFolder = "graft.modules"

// moduleLockFormat is that of a module's lock. A provider's keeps lockFormat.
const moduleLockFormat = 2

// ModuleLock pins a module, and all that it calls, by their content.
type ModuleLock struct {
	Format int `yaml:"format"`
	// Kind tells the lock from that of another module.
	Kind string `yaml:"kind"`
	// Revisions has the current one first. Objects that have yet to move on are reconciled under the others.
	Revisions []LockedRevision `yaml:"revisions"`
}

// LockedRevision is one state of a module. Its first source is the module's own, and the rest are those of calls.
type LockedRevision struct {
	ID      string         `yaml:"revision"`
	Sources []LockedSource `yaml:"sources"`
}

// LockedSource is what a source gave.
type LockedSource struct {
	// Source and Constraint are as they are written, and Version is the release that a registry had for them.
	Source     string `yaml:"source"`
	Constraint string `yaml:"constraint,omitempty"`
	Version    string `yaml:"version,omitempty"`
	// Folder is the module's in the package, and Hash is the package's h1 hash.
	Folder string `yaml:"folder"`
	Hash   string `yaml:"hash"`
}

// FileName returns the name of the package's copy in ModulesFolder.
func (s LockedSource) FileName() string {
	return fmt.Sprintf("%.8x.zip", sha256.Sum256([]byte(s.Hash)))
}

// digest depends on the content alone, and not on where the module itself came from.
func (r LockedRevision) digest() string {
	listing := fmt.Appendf(nil, "%q %q\n", r.Sources[0].Folder, r.Sources[0].Hash)
	for _, s := range r.Sources[1:] {
		listing = fmt.Appendf(listing, "%q %q %q %q\n", s.Source, s.Constraint, s.Folder, s.Hash)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(listing))
}

// findSource returns what a call's source gave, or nil.
func findSource(calls []LockedSource, source, constraint string) *LockedSource {
	for _, s := range calls {
		if s.Source == source && s.Constraint == constraint {
			return &s
		}
	}
	return nil
}

// ReadModuleLock returns nil if there is no such file.
func ReadModuleLock(path string) (*ModuleLock, error) {
	data, err := textfile.Read(path, maxLockSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	lock := &ModuleLock{}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err = decoder.Decode(lock)
	altered := func(r LockedRevision) bool { return len(r.Sources) == 0 || r.ID != r.digest() }
	switch {
	case lock.Format > moduleLockFormat:
		return nil, errNewerLock(path, lock.Format)
	case lock.Format == lockFormat:
		return nil, fmt.Errorf("%s is a provider's; give the module's graft.yaml a folder of its own", path)
	case err != nil:
	case lock.Format != moduleLockFormat || len(lock.Revisions) == 0:
		err = errors.New("it needs a format and a revision")
	case slices.ContainsFunc(lock.Revisions, altered):
		err = errors.New("a revision is not the digest of its sources")
	default:
		return lock, nil
	}
	return nil, fmt.Errorf("%s is damaged: %w; restore it, or delete it and run `graft init`", path, err)
}

// Marshal returns the file's content.
func (l *ModuleLock) Marshal() ([]byte, error) {
	return marshalLock(l, "# Written by graft init. Commit it with "+ModulesFolder+"/. The first revision is the current one.\n"+
		"# Once no object is under an older one, you can delete that here and run graft init.\n")
}
