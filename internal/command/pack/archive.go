package pack

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func blobPath(digest v1.Hash) string { return "blobs/" + digest.Algorithm + "/" + digest.Hex }

// archive is the content of a package's file, by path.
type archive struct {
	documents map[string][]byte
	layers    map[string]v1.Layer
}

// writeArchive writes the package as one tar file. That is an OCI image layout, which keeps the digest.
// A single image also gets the manifest.json by which Crossplane's CLI and docker load read it.
func (p *Package) writeArchive(ctx context.Context, w io.Writer) error {
	a := archive{
		documents: map[string][]byte{"oci-layout": []byte(`{"imageLayoutVersion":"1.0.0"}`)},
		layers:    map[string]v1.Layer{},
	}
	if err := a.addTop(p); err != nil {
		return err
	}
	for _, image := range p.Images {
		docker, err := a.addImage(image)
		if err == nil && len(p.Images) == 1 {
			docker.RepoTags = []string{p.Tag.String()}
			a.documents["manifest.json"], err = json.Marshal(tarball.Manifest{docker})
		}
		if err != nil {
			return err
		}
	}
	return a.write(tar.NewWriter(stoppable{ctx, w}))
}

func (a archive) addTop(p *Package) error {
	top, err := p.top()
	if err != nil {
		return err
	}
	descriptor, err := partial.Descriptor(top)
	if err != nil {
		return err
	}
	descriptor.ArtifactType = ""
	descriptor.Annotations = map[string]string{
		"org.opencontainers.image.ref.name": p.Tag.TagStr(), "io.containerd.image.name": p.Tag.String(),
	}
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{*descriptor}}
	var indexErr error
	a.documents["index.json"], indexErr = json.Marshal(index)
	a.documents[blobPath(descriptor.Digest)], err = top.RawManifest()
	return errors.Join(indexErr, err)
}

// addImage returns where the image's parts are, in Docker's terms.
func (a archive) addImage(image v1.Image) (docker tarball.Descriptor, err error) {
	digest, digestErr := image.Digest()
	manifest, err := image.Manifest()
	if err := errors.Join(digestErr, err); err != nil {
		return docker, err
	}
	docker.Config = blobPath(manifest.Config.Digest)
	for _, l := range manifest.Layers {
		docker.Layers = append(docker.Layers, blobPath(l.Digest))
		if a.layers[blobPath(l.Digest)], err = image.LayerByDigest(l.Digest); err != nil {
			return docker, err
		}
	}
	var configErr error
	a.documents[docker.Config], configErr = image.RawConfigFile()
	a.documents[blobPath(digest)], err = image.RawManifest()
	return docker, errors.Join(configErr, err)
}

func (a archive) write(w *tar.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(a.documents)) {
		if err := text(a.documents[name]).write(w, name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.layers)) {
		if err := writeLayer(w, name, a.layers[name]); err != nil {
			return err
		}
	}
	return w.Close()
}

func writeLayer(w *tar.Writer, name string, l v1.Layer) error {
	size, err := l.Size()
	if err != nil {
		return err
	}
	content, err := l.Compressed()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: size, ModTime: epoch}); err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	return err
}
