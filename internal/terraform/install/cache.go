package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// cacheFormat is part of every path in the cache.
const cacheFormat = "v1"

// An entry of the cache is a folder, named by its zip file's hash, that appears whole or not at all.
const (
	entryFiles  = "files"
	entryHashes = "hashes"
)

// installed is an executable, and the hashes of the package that it is in.
type installed struct {
	path   string
	hashes []string
}

func (in *installation) cacheDir(version string) (string, error) {
	root, err := plugin.CacheDir()
	return filepath.Join(root, "providers", cacheFormat, in.address.String(), version, in.Platform), err
}

// cached returns the entry that has one of the hashes, or nil.
func (in *installation) cached(version string, hashes []string) *installed {
	dir, err := in.cacheDir(version)
	if err != nil || len(hashes) == 0 {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name(), entryHashes))
		if has := strings.Fields(string(text)); hashesMatch(hashes, has) {
			if path, err := in.executable(filepath.Join(dir, entry.Name(), entryFiles)); err == nil {
				return &installed{path, has}
			}
		}
	}
	return nil
}

// fetch makes the release runnable, provided that accept takes its hashes. An unpacked mirror is used in place.
func (in *installation) fetch(ctx context.Context, version string, found *release, accept func(hashes []string) error) (*installed, error) {
	if found.folder != "" {
		path, err := in.executable(found.folder)
		if err != nil {
			return nil, err
		}
		hash, err := hashFolder(found.folder, path)
		if err != nil {
			return nil, err
		}
		return &installed{path, []string{hash}}, accept([]string{hash})
	}
	stated := found.hashes[in.Platform]
	if found.zipFile != "" {
		sum, err := hashFile(found.zipFile)
		if err != nil {
			return nil, err
		}
		stated = []string{zipHashPrefix + sum}
	}
	if hit := in.cached(version, stated); hit != nil {
		return hit, accept(hit.hashes)
	}
	return in.add(ctx, version, found, accept)
}

func (in *installation) add(ctx context.Context, version string, found *release, accept func([]string) error) (*installed, error) {
	dir, err := in.cacheDir(version)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	var scratch string
	if err == nil {
		scratch, err = os.MkdirTemp(dir, ".new-")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set GRAFT_CACHE_DIR to a folder that graft may write to", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	zipFile, entry := found.zipFile, filepath.Join(scratch, "entry")
	if zipFile == "" {
		zipFile = filepath.Join(scratch, "download.zip")
		if err := in.download(ctx, found.url, zipFile); err != nil {
			return nil, err
		}
	}
	sum, err := hashFile(zipFile)
	if err != nil {
		return nil, err
	}
	hashes := []string{zipHashPrefix + sum}
	content, unzipErr := unzip(ctx, zipFile, filepath.Join(entry, entryFiles))
	if unzipErr == nil {
		hashes = append(content, hashes[0])
	}
	// A wrong hash explains a bad archive better than the archive does.
	if err := cmp.Or(ctx.Err(), accept(hashes), unzipErr); err != nil {
		return nil, err
	}
	if _, err := in.executable(filepath.Join(entry, entryFiles)); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(entry, entryHashes), []byte(strings.Join(hashes, "\n")), 0o644); err != nil {
		return nil, err
	}
	return in.publish(entry, filepath.Join(dir, sum[:32]), version, hashes)
}

// publish moves an entry into place. Another process may have been first, with the same files.
func (in *installation) publish(entry, destination, version string, hashes []string) (*installed, error) {
	err := os.Rename(entry, destination)
	if hit := in.cached(version, hashes[len(hashes)-1:]); hit != nil {
		return hit, nil
	}
	return nil, fmt.Errorf("the cache is damaged; remove %s: %w", destination, err)
}

func (in *installation) download(ctx context.Context, address, path string) error {
	return in.web.get(ctx, address, "", in.web.downloadRetries, func(r *http.Response) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		var done int64
		report := counter(func(n int) {
			done += int64(n)
			in.task.Set(int(done>>20), int(r.ContentLength>>20))
		})
		_, err = io.Copy(io.MultiWriter(file, report), http.MaxBytesReader(nil, r.Body, maxPackage))
		return errors.Join(err, file.Close())
	})
}

// executable finds the provider among a package's files.
func (in *installation) executable(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	name := "terraform-provider-" + in.address.Type
	for _, entry := range entries {
		suffix, ok := strings.CutPrefix(strings.ToLower(entry.Name()), name)
		if ok && !entry.IsDir() && (suffix == "" || suffix[0] == '.' || suffix[0] == '_') {
			return filepath.Abs(filepath.Join(dir, entry.Name()))
		}
	}
	return "", fmt.Errorf("the package holds no file named %s", name)
}
