package plugin

import (
	"bufio"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// cacheFormat is part of every entry's path, so that no release reads another format.
const cacheFormat = "v1"

// CacheDir returns the folder in which graft keeps what it can fetch again: $GRAFT_CACHE_DIR, or
// graft under the user's cache folder.
func CacheDir() (string, error) {
	if dir := os.Getenv("GRAFT_CACHE_DIR"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "graft"), err
}

// cached returns the entry under a key, and computes it if it is missing or unreadable.
// A cache that cannot be written only costs time.
func cached[T any](section, key string, compute func() (T, error)) (T, error) {
	dir, err := CacheDir()
	if err != nil {
		return compute()
	}
	path := filepath.Join(dir, section, cacheFormat, key)
	var entry T
	if readEntry(path, &entry) == nil {
		return entry, nil
	}
	if entry, err = compute(); err == nil {
		_ = writeEntry(path, entry)
	}
	return entry, err
}

func readEntry[T any](path string, entry *T) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return gob.NewDecoder(bufio.NewReader(f)).Decode(entry)
}

func writeEntry[T any](path string, entry T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	if err := errors.Join(gob.NewEncoder(f).Encode(entry), f.Chmod(0o644), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Fingerprint returns the SHA-256 of a provider binary, in hex. It is remembered by path, size and time of change.
func Fingerprint(binary string) (string, error) {
	path, info, err := findBinary(binary)
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d\x00%d", path, info.Size(), info.ModTime().UnixNano()))
	return cached("fingerprints", hex.EncodeToString(key[:]), func() (string, error) {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer f.Close()
		hash := sha256.New()
		_, err = io.Copy(hash, f)
		return hex.EncodeToString(hash.Sum(nil)), err
	})
}
