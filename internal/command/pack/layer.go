package pack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/gzip"
)

// epoch is the time of everything in an image.
var epoch = time.Unix(0, 0).UTC()

// file is an entry of a layer. Its content is that of the file named source, or else data.
type file struct {
	mode   fs.FileMode
	source string
	data   []byte
}

// files holds a layer's entries by their absolute paths in the image.
type files map[string]file

func program(source string) file { return file{mode: 0o755, source: source} }
func text(data []byte) file      { return file{mode: 0o644, data: data} }

// layer is a compressed layer in a scratch file. It is compressed and hashed once, in one pass.
type layer struct {
	path           string
	size           int64
	digest, diffID v1.Hash
}

func (l *layer) Digest() (v1.Hash, error)            { return l.digest, nil }
func (l *layer) DiffID() (v1.Hash, error)            { return l.diffID, nil }
func (l *layer) Size() (int64, error)                { return l.size, nil }
func (l *layer) MediaType() (types.MediaType, error) { return types.OCILayer, nil }
func (l *layer) Compressed() (io.ReadCloser, error)  { return os.Open(l.path) }

// newLayer gives the same bytes for the same entries, whoever runs it and when.
func newLayer(ctx context.Context, scratch string, entries files) (v1.Layer, error) {
	out, err := os.CreateTemp(scratch, "layer-")
	if err != nil {
		return nil, err
	}
	plain, compressed := sha256.New(), sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(out, compressed), 1<<20)
	zipper := gzip.NewWriter(buffer)
	err = errors.Join(entries.write(ctx, io.MultiWriter(zipper, plain)), zipper.Close(), buffer.Flush())
	size, sizeErr := out.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, sizeErr, out.Close()); err != nil {
		return nil, err
	}
	return partial.CompressedToLayer(&layer{path: out.Name(), size: size, digest: sum(compressed), diffID: sum(plain)})
}

func sum(h hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(h.Sum(nil))}
}

// write writes a tar archive, in order of path, with every folder that the entries are in.
func (entries files) write(ctx context.Context, w io.Writer) error {
	all := maps.Clone(entries)
	for name := range entries {
		for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
			if _, ok := all[dir]; !ok {
				all[dir] = file{mode: fs.ModeDir | 0o755}
			}
		}
	}
	archive := tar.NewWriter(stoppable{ctx, w})
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := all[name].write(archive, strings.TrimPrefix(name, "/")); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (f file) write(archive *tar.Writer, name string) error {
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(f.mode.Perm()), Size: int64(len(f.data)), ModTime: epoch}
	if f.mode&fs.ModeSticky != 0 {
		header.Mode |= 0o1000
	}
	var content io.Reader = bytes.NewReader(f.data)
	if f.mode.IsDir() {
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
	} else if f.source != "" {
		source, err := os.Open(f.source)
		if err != nil {
			return err
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil {
			return err
		}
		header.Size, content = info.Size(), source
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

// stoppable fails once its context has ended.
type stoppable struct {
	ctx context.Context
	w   io.Writer
}

func (s stoppable) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.w.Write(p)
}
