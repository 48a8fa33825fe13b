package install

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

const zipHashPrefix = "zh:"

// The limits on a package, packed or unpacked. The AWS provider takes 1.3 GB.
const (
	maxPackage = 4 << 30
	maxFiles   = 10_000
)

// unzip extracts an archive into a new folder, and returns the hashes of its content. OpenTofu has two: that of the
// unpacked files, and that of the archive's entries, which differs if folders are among them.
func unzip(ctx context.Context, path, dir string) ([]string, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("opening the package: %w", err)
	}
	defer func() { _ = archive.Close() }()
	// Inflating is most of an install, and this is faster at it than the standard library.
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	// The zip reader holds each file to its stated size.
	var size uint64
	for _, f := range archive.File {
		if size += min(f.UncompressedSize64, maxPackage+1); size > maxPackage || len(archive.File) > maxFiles {
			return nil, fmt.Errorf("the package is over the limit of %d GiB or %d files", maxPackage>>30, maxFiles)
		}
		if !filepath.IsLocal(f.Name) || !f.Mode().IsRegular() && !f.Mode().IsDir() {
			return nil, fmt.Errorf("the package's entry %q is not a plain file inside it", f.Name)
		}
	}
	sums, entries := map[string]string{}, map[string]string{}
	for _, f := range archive.File {
		if f.Mode().IsDir() {
			entries[f.Name] = fmt.Sprintf("%x", sha256.Sum256(nil))
			continue
		}
		name := filepath.Clean(f.Name)
		if sums[name], err = extract(f, filepath.Join(dir, name)); err != nil || ctx.Err() != nil {
			return nil, fmt.Errorf("unpacking %s: %w", f.Name, errors.Join(err, ctx.Err()))
		}
		entries[f.Name] = sums[name]
	}
	return slices.Compact([]string{contentHash(sums), contentHash(entries)}), nil
}

func extract(f *zip.File, path string) (sum string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	in, err := f.Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = in.Close() }()
	// Archives made on Windows mark nothing as executable.
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return "", err
	}
	sum, err = hash(io.TeeReader(in, out))
	return sum, errors.Join(err, out.Sync(), out.Close())
}

func hash(r io.Reader) (string, error) {
	h := sha256.New()
	_, err := io.Copy(h, r)
	return hex.EncodeToString(h.Sum(nil)), err
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return hash(f)
}

// hashFolder returns the hash of an unpacked package. The executable's own hash is remembered between runs.
func hashFolder(dir, executable string) (string, error) {
	sums := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case name == filepath.Base(executable):
			sums[name], err = plugin.Fingerprint(executable)
		default:
			sums[name], err = hashFile(filepath.Join(dir, name))
		}
		return err
	})
	return contentHash(sums), err
}

// contentHash is the h1 hash of Go modules and of OpenTofu, made from each file's SHA-256.
func contentHash(sums map[string]string) string {
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		listing = fmt.Appendf(listing, "%s  %s\n", sums[name], name)
	}
	sum := sha256.Sum256(listing)
	return "h1:" + base64.StdEncoding.EncodeToString(sum[:])
}
