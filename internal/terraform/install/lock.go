package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/textfile"
)

// LockFile is the lock's name. It stands beside graft.yaml.
const LockFile = "graft.lock"

const (
	lockFormat  = 1
	maxLockSize = 1 << 20
)

// Lock pins a provider's version and content.
type Lock struct {
	Format  int    `yaml:"format"`
	Source  string `yaml:"source"`
	Version string `yaml:"version"`
	// SignedBy is the ID of the key that signed the release's checksums, if they came from a registry.
	SignedBy string `yaml:"signedBy,omitempty"`
	// Hashes has, for each platform, the hashes of its zip file (zh:) and of the files in it (h1:), as OpenTofu computes them.
	Hashes map[string][]string `yaml:"hashes"`
}

// LockPath returns where the configuration's lock is kept.
func LockPath(c *config.Config) string { return filepath.Join(filepath.Dir(c.File), LockFile) }

// ReadLock returns nil if there is no such file.
func ReadLock(path string) (*Lock, error) {
	data, err := textfile.Read(path, maxLockSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	lock := &Lock{}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err = decoder.Decode(lock)
	if lock.Format > moduleLockFormat {
		return nil, errNewerLock(path, lock.Format)
	}
	if lock.Format == moduleLockFormat {
		return nil, fmt.Errorf("%s is a module's; give the provider's graft.yaml a folder of its own", path)
	}
	if err == nil && (lock.Format < 1 || lock.Source == "" || lock.Version == "" || len(lock.Hashes) == 0) {
		err = errors.New("it needs a format, a source, a version and hashes")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; restore it, or run `graft init --relock`", path, err)
	}
	return lock, nil
}

func errNewerLock(path string, format int) error {
	return fmt.Errorf("%s has format %d, and this graft reads up to %d; use a newer graft", path, format, moduleLockFormat)
}

// Marshal returns the file's content.
func (l *Lock) Marshal() ([]byte, error) {
	return marshalLock(l, "# Written by graft init. Commit it, so that every install gets the same provider.\n")
}

func marshalLock[L *Lock | *ModuleLock](l L, header string) ([]byte, error) {
	b := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(b)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(l), encoder.Close())
	return b.Bytes(), err
}

// RequestFor returns the request for a configuration's provider, without a lock.
func RequestFor(c *config.Config) Request {
	r := Request{Source: c.Provider.Source, Version: c.Provider.Version, Mirror: c.Provider.Mirror}
	r.AllowUnsigned = c.Provider.AllowUnsigned
	if !isURL(r.Mirror) {
		r.Mirror = c.Resolve(r.Mirror)
	}
	return r
}

// LockedRequestFor is RequestFor, with the lock if the configuration came from a file that has one beside it.
func LockedRequestFor(c *config.Config) (r Request, err error) {
	if r = RequestFor(c); c.File != "" {
		r.Lock, err = ReadLock(LockPath(c))
	}
	return r, err
}

func isURL(mirror string) bool { return strings.Contains(mirror, "://") }
