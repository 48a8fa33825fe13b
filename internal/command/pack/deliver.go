package pack

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/progress"
)

// Outputs say where packages go. Any of them may be left out.
type Outputs struct {
	Push bool
	// File is the first package's archive. See Package.FileName for the others.
	File string
	// ManifestDir gets manifests that run the first package in Namespace.
	ManifestDir, Namespace string
	// Crossplane makes those manifests install the package through Crossplane, whose namespace Namespace is.
	Crossplane bool
	// Provider is the name of their Provider, if the user has chosen one.
	Provider string
}

// Pinned returns the package's name with its digest.
func (p *Package) Pinned() string { return p.Tag.String() + "@" + p.Digest.String() }

// FileName returns the package's archive, given the first package's: a group goes before the extension.
func (p *Package) FileName(first string) string {
	if p.Group == "" || first == "" {
		return first
	}
	return strings.TrimSuffix(first, filepath.Ext(first)) + "-" + p.Group + filepath.Ext(first)
}

// Deliver writes and pushes. The manifests come last, so that they never name an image that is not there.
func (s *Set) Deliver(ctx context.Context, o Outputs) error {
	manifests := output.New()
	defer manifests.Discard()
	if o.ManifestDir != "" {
		if err := s.stageManifests(manifests, o); err != nil {
			return err
		}
	}
	if o.File != "" {
		if err := s.writeFiles(ctx, o.File); err != nil {
			return err
		}
	}
	if o.Push {
		if err := s.push(ctx); err != nil {
			return err
		}
	}
	_, err := manifests.Commit()
	return err
}

func (s *Set) stageManifests(staged *output.Set, o Outputs) error {
	// Other tools may give a file another digest when they load or push it.
	// Crossplane does not know the version of a package that it installs by digest, and members ask for one.
	image := s.Packages[0].Tag.String()
	if byVersion := s.isFamily() && isVersioned(s.Packages[0].Tag); o.Push && !byVersion {
		image = s.Packages[0].Pinned()
	}
	rendered, err := s.manifests(image, o)
	if err != nil {
		return err
	}
	for name, content := range rendered {
		if err := staged.AddGenerated(filepath.Join(o.ManifestDir, name), content); err != nil {
			return err
		}
	}
	return nil
}

// maxWritten bounds the files of a family, each of which repeats the shared layers.
const maxWritten = 20 << 30

func (s *Set) writeFiles(ctx context.Context, first string) error {
	var size int64
	for _, image := range s.Packages[0].Images {
		manifest, err := image.Manifest()
		if err != nil {
			return err
		}
		for _, l := range manifest.Layers {
			size += l.Size * int64(len(s.Packages))
		}
	}
	if size > maxWritten {
		return fmt.Errorf("%d files would take %d GiB, and the limit is %d; use --push, which stores their shared layers once",
			len(s.Packages), size>>30, maxWritten>>30)
	}
	task := progress.Start(ctx, "writing packages", len(s.Packages))
	defer task.Done()
	for _, p := range s.Packages {
		if err := p.writeFile(ctx, p.FileName(first)); err != nil {
			return err
		}
		task.Add(1)
	}
	return nil
}

// writeFile leaves no part of a file behind.
func (p *Package) writeFile(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	buffer := bufio.NewWriterSize(f, 1<<20)
	if err := errors.Join(p.writeArchive(ctx, buffer), buffer.Flush(), f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
