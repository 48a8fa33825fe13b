package pack

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/graft-k8s/graft/internal/progress"
	"github.com/graft-k8s/graft/internal/version"
)

// remoteOptions log in as docker and podman do.
func remoteOptions(ctx context.Context, more ...remote.Option) []remote.Option {
	return append(more, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithUserAgent("graft/"+version.String()))
}

// pullBase returns an image to build on. Its layers are fetched only when they are needed.
func pullBase(ctx context.Context, reference, arch string) (v1.Image, error) {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return nil, err
	}
	image, err := remote.Image(ref, remoteOptions(ctx, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))...)
	if err != nil {
		return nil, fmt.Errorf("pulling the base image: %w", err)
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	if config.OS != "linux" || config.Architecture != arch {
		return nil, fmt.Errorf("the base image is for %s/%s, not linux/%s", config.OS, config.Architecture, arch)
	}
	return withOCILayers(image, config)
}

// ociLayerTypes holds the OCI name of each of Docker's media types for layers. The bytes are the same under both.
var ociLayerTypes = map[types.MediaType]types.MediaType{
	types.DockerLayer:             types.OCILayer,
	types.DockerUncompressedLayer: types.OCIUncompressedLayer,
	types.DockerForeignLayer:      types.OCIRestrictedLayer,
}

// withOCILayers names an image's layers as an OCI manifest must. Tools such as skopeo refuse a mixture.
func withOCILayers(image v1.Image, config *v1.ConfigFile) (v1.Image, error) {
	manifest, err := image.Manifest()
	if err != nil || !slices.ContainsFunc(manifest.Layers, func(l v1.Descriptor) bool { return ociLayerTypes[l.MediaType] != "" }) {
		return image, err
	}
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	renamed := make([]mutate.Addendum, len(layers))
	for i, d := range manifest.Layers {
		renamed[i] = mutate.Addendum{Layer: layers[i], MediaType: ociLayerTypes[d.MediaType], URLs: d.URLs}
	}
	if image, err = mutate.Append(empty.Image, renamed...); err != nil {
		return nil, err
	}
	return mutate.ConfigFile(image, config)
}

// push uploads the packages, dependencies first. What they share is uploaded once.
func (s *Set) push(ctx context.Context) error {
	first := s.Packages[0]
	for _, p := range s.Packages {
		sent := &Package{Tag: p.Tag, Images: slices.Clone(p.Images)}
		if p != first {
			for i, image := range p.Images {
				sent.Images[i] = mountable{image, first.Tag}
			}
		}
		if err := sent.upload(ctx); err != nil {
			return fmt.Errorf("pushing %s: %w", p.Tag, err)
		}
	}
	return nil
}

func (p *Package) upload(ctx context.Context) error {
	top, err := p.top()
	if err != nil {
		return err
	}
	task := progress.Start(ctx, "pushing "+p.Tag.String()+", in MiB", 0)
	defer task.Done()
	// Push closes the channel.
	updates := make(chan v1.Update, 16)
	go func() {
		for u := range updates {
			task.Set(int(u.Complete>>20), int(u.Total>>20))
		}
	}()
	return remote.Push(p.Tag, top, remoteOptions(ctx, remote.WithProgress(updates))...)
}

// mountable lets the registry take an image's layers from another of its repositories.
type mountable struct {
	v1.Image
	from name.Reference
}

func (m mountable) Layers() ([]v1.Layer, error) {
	layers, err := m.Image.Layers()
	for i, l := range layers {
		layers[i] = &remote.MountableLayer{Layer: l, Reference: m.from}
	}
	return layers, err
}
