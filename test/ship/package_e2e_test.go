//go:build e2e && linux

// Suite: dist

package ship

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/registry"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// Tools such as skopeo refuse an image that mixes Docker's media types with OCI's.
func TestPackageOnADockerBase(t *testing.T) {
	dir, reference := t.TempDir(), startRegistry(t)+"/base:1"
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: goruntime.GOARCH, RootFS: v1.RootFS{Type: "layers"}})
	must(t, err)
	layer, err := crane.Layer(map[string][]byte{"hello": []byte("from the base")})
	must(t, err)
	base, err = mutate.AppendLayers(base, layer)
	must(t, errors.Join(err, crane.Push(base, reference)))
	if manifest, err := base.Manifest(); err != nil || manifest.Layers[0].MediaType != types.DockerLayer {
		t.Fatalf("the base is not in Docker's format: %v", err)
	}

	graft(t, dir, "package", "--generic", "--image", "example.test/graft:v1", "--base", reference, "--file", "a.tar")
	succeed(t, dir, exec.Command("tar", "-xf", "a.tar"))
	index, err := layout.ImageIndexFromPath(dir)
	must(t, err)
	listed, err := index.IndexManifest()
	must(t, err)
	image, err := index.Image(listed.Manifests[0].Digest)
	must(t, err)
	manifest, err := image.Manifest()
	must(t, errors.Join(err, validate.Image(image)))
	mixed := slices.ContainsFunc(manifest.Layers, func(l v1.Descriptor) bool { return l.MediaType != types.OCILayer })
	if mixed || manifest.MediaType != types.OCIManifestSchema1 || manifest.Config.MediaType != types.OCIConfigJSON {
		t.Errorf("not all media types are OCI's: %+v", manifest)
	}
	contains(t, read(t, unpack(t, image), "hello"), "from the base")
}

func TestPackageForAnotherArchitecture(t *testing.T) {
	// graft reads no more of these executables than their headers.
	header := elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_S390), Version: 1}
	foreign, err := binary.Append(nil, binary.LittleEndian, header)
	must(t, err)
	dir := t.TempDir()
	release := filepath.Join(dir, "mirror/registry.opentofu.org/hashicorp/random/3.9.0")
	write(t, filepath.Join(dir, "graft"), string(foreign))
	write(t, filepath.Join(release, "../terraform-provider-random_3.9.0_linux_s390x.zip"), string(registry.Zip(t, map[string][]byte{"terraform-provider-random": foreign})))
	must(t, errors.Join(os.MkdirAll(release, 0o755), os.Symlink(filepath.Dir(tool.Provider(t, "random")), filepath.Join(release, install.HostPlatform))))
	graft(t, dir, "init", "hashicorp/random", "--mirror", "mirror")

	args := []string{"package", "--platform", "linux/s390x"}
	fail(t, dir, testenv.Graft(t, args...), "graft init --platform linux_s390x")
	graft(t, dir, "init", "--platform", "linux_s390x")
	fail(t, dir, testenv.Graft(t, args...), "pass --graft-binary")
	graft(t, dir, append(args, "--graft-binary", "graft")...)
	image, err := tarball.ImageFromPath(filepath.Join(dir, "provider-random.xpkg"), nil)
	must(t, err)
	if config, err := image.ConfigFile(); err != nil || config.Architecture != "s390x" || read(t, unpack(t, image), "graft/provider/terraform-provider-random") != string(foreign) {
		t.Errorf("the image is not for s390x: %v", err)
	}

	// With this machine's platform beside it, the package is an index.
	pushed := graft(t, dir, append(args, "--platform", "linux/"+goruntime.GOARCH, "--graft-binary", "graft",
		"--image", startRegistry(t)+"/acme/random:v1", "--push", "--file", "index.tar")...)
	ref, err := name.NewDigest(strings.Fields(pushed)[0])
	must(t, err)
	index, err := remote.Index(ref)
	must(t, errors.Join(err, validate.Index(index)))
	wantPlatforms(t, index, goruntime.GOARCH, "s390x")
	parse(t, pull(t, pushed))
	if digest, err := readIndex(t, dir, "index.tar").Digest(); err != nil || digest.String() != ref.DigestStr() {
		t.Errorf("the file holds %v: %v", digest, err)
	}
}
