// Package pack builds what is installed in a cluster: a reproducible OCI image that holds graft, providers and
// their configurations and is also a Crossplane package, and the manifests that install it.
package pack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/progress"
)

// Options say what to build.
type Options struct {
	// Tag names the package. A group's package has the group appended to the repository.
	Tag name.Tag
	// Archs are the architectures, as in Go. The system is always Linux. Several make each package an index.
	Archs []string
	// Grafts are graft's executables. Each architecture takes the first that is built for it.
	Grafts []string
	// Base, if set, names the image to build on. It brings its own certificates, time zones and libraries.
	Base string
	// PerGroup makes a package of the provider's configurations, and one for each API group that depends on it.
	PerGroup bool
}

// Package is an image for each architecture, under one name.
type Package struct {
	Tag name.Tag
	// Group is the first label of the API groups that it serves, if it is a group's.
	Group  string
	Images []v1.Image
	// Digest is that of the only image, or else of the index.
	Digest v1.Hash
}

// Set is the result of Build. Its images can be read until it is closed.
type Set struct {
	// Packages come after those that they depend on.
	Packages []*Package
	Warnings []string

	projects []*project.Project
	archs    []string
	scratch  string
}

// Close removes the layers' scratch files.
func (s *Set) Close() error { return os.RemoveAll(s.scratch) }

func (s *Set) isFamily() bool { return len(s.Packages) > 1 }

// Name returns the name that Crossplane's users expect of a package of these providers, or "graft" for none.
func Name(projects []*project.Project) string {
	if len(projects) == 0 {
		return "graft"
	}
	return "provider-" + providerNames(projects)
}

// providerNames leaves modules out, so that adding one does not rename what is installed.
func providerNames(projects []*project.Project) string {
	var names []string
	for _, p := range projects {
		if p.Module == nil {
			names = append(names, p.API.Name)
		}
	}
	return cmp.Or(strings.Join(names, "-"), "modules")
}

// Build makes the packages. The same projects, options and executables give the same digests.
// With no project, it makes the generic image, which is no Crossplane package and fetches providers when it runs.
func Build(ctx context.Context, projects []*project.Project, o Options) (_ *Set, err error) {
	for _, arch := range o.Archs {
		if _, ok := machines[arch]; !ok {
			return nil, fmt.Errorf("cannot build an image for the architecture %q", arch)
		}
	}
	if o.PerGroup && (len(projects) != 1 || projects[0].Module != nil) {
		return nil, errors.New("--per-group takes one provider")
	}
	if err := project.CheckAllNeeds(projects); err != nil {
		return nil, err
	}
	b := &builder{Options: o, projects: projects, set: &Set{projects: projects, archs: o.Archs}}
	if b.set.scratch, err = os.MkdirTemp("", "graft-package-"); err != nil {
		return nil, err
	}
	if err := b.build(ctx); err != nil {
		return nil, errors.Join(err, b.set.Close())
	}
	return b.set, nil
}

type builder struct {
	Options
	projects []*project.Project
	set      *Set
}

func (b *builder) build(ctx context.Context) error {
	parts, err := b.parts()
	if err != nil {
		return err
	}
	runtimes := make([]v1.Image, len(b.Archs))
	for i, arch := range b.Archs {
		if runtimes[i], err = b.runtimeImage(ctx, arch); err != nil {
			return err
		}
	}
	task := progress.Start(ctx, "building packages", len(parts))
	defer task.Done()
	for _, p := range parts {
		built := &Package{Tag: p.tag, Group: p.group, Images: runtimes}
		if len(b.projects) > 0 {
			if built.Images, err = b.packageImages(ctx, runtimes, p); err != nil {
				return err
			}
		}
		top, err := built.top()
		if err != nil {
			return err
		}
		if built.Digest, err = top.Digest(); err != nil {
			return err
		}
		b.set.Packages = append(b.set.Packages, built)
		task.Add(1)
	}
	return nil
}

// manifest is an image or an index.
type manifest interface {
	Digest() (v1.Hash, error)
	Size() (int64, error)
	MediaType() (types.MediaType, error)
	RawManifest() ([]byte, error)
}

// top returns what the package's tag names.
func (p *Package) top() (manifest, error) {
	if len(p.Images) == 1 {
		return p.Images[0], nil
	}
	var index v1.ImageIndex = empty.Index
	for _, image := range p.Images {
		config, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		entry := mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}}
		index = mutate.AppendManifests(index, entry)
	}
	return index, nil
}

// runtimeImage is what all packages of an architecture share, with the layers that change least first.
func (b *builder) runtimeImage(ctx context.Context, arch string) (v1.Image, error) {
	contents, err := b.contents(ctx, arch)
	if err != nil {
		return nil, err
	}
	image := empty.Image
	if b.Base != "" {
		if image, err = pullBase(ctx, b.Base, arch); err != nil {
			return nil, err
		}
	}
	layers, err := parallel.Map(ctx, contents, func(entries files) (v1.Layer, error) {
		return newLayer(ctx, b.set.scratch, entries)
	}, parallel.Progress("compressing layers"))
	if err != nil {
		return nil, err
	}
	image = mutate.ConfigMediaType(mutate.MediaType(image, types.OCIManifestSchema1), types.OCIConfigJSON)
	if image, err = mutate.AppendLayers(image, layers...); err != nil {
		return nil, err
	}
	return b.configure(image, arch)
}
