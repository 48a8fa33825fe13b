//go:build linux

package ship

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xpkg/parser"
	pkgmetav1 "github.com/crossplane/crossplane/apis/v2/pkg/meta/v1"
	"github.com/google/go-containerregistry/pkg/name"
	imageregistry "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// randomSettings give two groups, one of whose kinds has two versions.
const randomSettings = `
include: [random_password, random_pet]
resources:
  random_password: {group: secret}
  random_pet:
    group: name
    versions: [{name: v1alpha1}, {name: v1alpha2, changes: {renamed: {size: length}}}]
`

// newProject returns a folder with a graft.yaml of randomSettings.
func newProject(t *testing.T) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "graft.yaml"), fmt.Sprintf("provider: {path: %q}", tool.Provider(t, "random"))+randomSettings)
	return dir
}

func startRegistry(t *testing.T) (host string) {
	server := httptest.NewServer(imageregistry.New(imageregistry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return strings.TrimPrefix(server.URL, "http://")
}

// pull takes a line that graft package printed. The library holds what it pulls to the digest.
func pull(t *testing.T, line string) v1.Image {
	ref, err := name.ParseReference(strings.Fields(line)[0])
	must(t, err)
	image, err := remote.Image(ref)
	must(t, err)
	return image
}

// parse reads a package as Crossplane does: from the annotated layer, with its parser.
func parse(t *testing.T, image v1.Image) (*pkgmetav1.Provider, []runtime.Object) {
	manifest, err := image.Manifest()
	must(t, err)
	i := slices.IndexFunc(manifest.Layers, func(l v1.Descriptor) bool { return l.Annotations["io.crossplane.xpkg"] == "base" })
	if i < 0 {
		t.Fatal("no layer is annotated")
	}
	layer, err := image.LayerByDigest(manifest.Layers[i].Digest)
	must(t, err)
	content, err := layer.Uncompressed()
	must(t, err)
	archive := tar.NewReader(content)
	if header, err := archive.Next(); err != nil || header.Name != "package.yaml" {
		t.Fatal(header, err)
	}
	meta, objects := runtime.NewScheme(), runtime.NewScheme()
	must(t, errors.Join(pkgmetav1.AddToScheme(meta), apiextensionsv1.AddToScheme(objects), admissionv1.AddToScheme(objects)))
	parsed, err := parser.New(meta, objects).Parse(t.Context(), io.NopCloser(archive))
	if must(t, errors.Join(err, content.Close())); len(parsed.GetMeta()) != 1 {
		t.Fatal(parsed.GetMeta())
	}
	provider := parsed.GetMeta()[0].(*pkgmetav1.Provider)
	if !pkgmetav1.CapabilitiesContainFuzzyMatch(provider.GetCapabilities(), pkgmetav1.ProviderCapabilitySafeStart) {
		t.Errorf("the capabilities are %v", provider.GetCapabilities())
	}
	return provider, parsed.GetObjects()
}

func TestPackageIsReproducible(t *testing.T) {
	host, first, second := startRegistry(t), newProject(t), newProject(t)
	args := []string{"package", "--image", host + "/provider-random:v1.0.0"}
	pushed := graft(t, first, append(args, "--push", "--file", "provider-random.xpkg")...)
	cold := testenv.Graft(t, args...)
	cold.Env = append(cold.Env, "GRAFT_CACHE_DIR="+t.TempDir(), "GOMAXPROCS=1", "TZ=Asia/Tokyo")
	if again := succeed(t, second, cold); again != pushed || read(t, first, "provider-random.xpkg") != read(t, second, "provider-random.xpkg") {
		t.Errorf("two builds differ:\n%s\n%s", pushed, again)
	}
	if provider, objects := parse(t, pull(t, pushed)); provider.Name != "provider-random" || len(objects) != 5 {
		t.Errorf("%s has %d objects, want four CRDs and a webhook configuration", provider.Name, len(objects))
	}

	// Crossplane's CLI reads the file as a Docker archive, and finds the package's layer by a label.
	file := filepath.Join(first, "provider-random.xpkg")
	image, err := tarball.ImageFromPath(file, nil)
	must(t, err)
	layers, err := image.Layers()
	must(t, err)
	digest, err := layers[len(layers)-1].Digest()
	must(t, err)
	if config, err := image.ConfigFile(); err != nil || config.Config.Labels["io.crossplane.xpkg:"+digest.String()] != "base" {
		t.Errorf("no label names the package's layer: %v", err)
	}
	succeed(t, first, exec.Command("tar", "-xf", file))
	index, err := layout.ImageIndexFromPath(first)
	must(t, err)
	if manifest, err := index.IndexManifest(); err != nil || !strings.Contains(pushed, manifest.Manifests[0].Digest.String()) {
		t.Errorf("as an OCI layout, the file has another digest: %v", err)
	}

	based, err := pull(t, graft(t, first, "package", "--push", "--image", host+"/based:v1", "--base", strings.Fields(pushed)[0])).Layers()
	if err != nil || len(based) != 2*len(layers) {
		t.Errorf("%d layers on a base of %d: %v", len(based), len(layers), err)
	}
}

func TestPackageRefusesWhatCannotRun(t *testing.T) {
	dir := newProject(t)
	other := map[bool]string{true: "linux/amd64", false: "linux/arm64"}[goruntime.GOARCH == "arm64"]
	for want, args := range map[string][]string{
		"need --image":              {"--push"},
		"--platform is linux/ARCH":  {"--platform", "darwin/arm64"},
		"use provider.source":       {"--platform", other},
		"is not a Linux executable": {"--graft-binary", "graft.yaml"},
		"--image: ":                 {"--image", "Capitals"},
	} {
		fail(t, dir, testenv.Graft(t, append([]string{"package"}, args...)...), want)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("failed runs left %v", entries)
	}
}

// unpack returns a folder with an image's files.
func unpack(t *testing.T, image v1.Image) string {
	root, extract := t.TempDir(), exec.Command("tar", "-x")
	extract.Stdin = mutate.Extract(image)
	succeed(t, root, extract)
	return root
}

func TestImageServesTheProjectsAPI(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "graft.yaml"), fmt.Sprintf("provider: {path: %q, docs: .}\ninclude: [random_string]\n", tool.Provider(t, "random-3.1.0")))
	write(t, filepath.Join(dir, "docs/resources/string.md"), "```\nresource \"random_string\" \"a\" {\n  length = random_integer.a.result\n}\n```\n")
	graft(t, dir, "upgrade", "--to", tool.Provider(t, "random"))
	contains(t, read(t, dir, "graft.yaml"), "docs: .")
	graft(t, dir, "generate")
	contains(t, read(t, dir, "crds/random.random.m.graft.dev_strings.yaml"), "lengthRef:")

	graft(t, dir, "package")
	image, err := tarball.ImageFromPath(filepath.Join(dir, "provider-random.xpkg"), nil)
	must(t, err)
	root := unpack(t, image)
	graft(t, dir, "generate", "--config", filepath.Join(root, "graft/graft.yaml"), "--verify")
	succeed(t, dir, exec.Command("diff", "-r", "graft.frozen", filepath.Join(root, "graft/graft.frozen")))
}

// readIndex returns the index in an archive, once all that it names is found there.
func readIndex(t *testing.T, dir, file string) v1.ImageIndex {
	unpacked := t.TempDir()
	succeed(t, unpacked, exec.Command("tar", "-xf", filepath.Join(dir, file)))
	top, err := layout.ImageIndexFromPath(unpacked)
	must(t, err)
	manifest, err := top.IndexManifest()
	must(t, err)
	index, err := top.ImageIndex(manifest.Manifests[0].Digest)
	must(t, err)
	must(t, validate.Index(index))
	return index
}

func wantPlatforms(t *testing.T, index v1.ImageIndex, archs ...string) {
	manifest, err := index.IndexManifest()
	must(t, err)
	var got []string
	for _, image := range manifest.Manifests {
		got = append(got, strings.TrimPrefix(image.Platform.String(), "linux/"))
	}
	if !slices.Equal(got, archs) {
		t.Errorf("the index is for %v, want %v", got, archs)
	}
}
