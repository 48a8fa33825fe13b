package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	testregistry "github.com/graft-k8s/graft/internal/testing/testenv/registry"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestArchiveWithFoldersGetsTheHashesThatTofuGives(t *testing.T) {
	f := start(t)
	archive := testregistry.Zip(t, map[string][]byte{"terraform-provider-demo_v2": []byte("2"), "docs/": nil, "docs/a.md": nil})
	f.Publish("demo", "2.0.0", map[string][]byte{HostPlatform: archive})
	f.write("main.tf", []byte("terraform {\n required_providers {\n demo = {source = \""+f.Host+"/acme/demo\"}\n}\n}\n"))
	hashesAfter := func(file string, args ...string) []string {
		tofu := exec.Command(tool.Path(t, "tofu"), append([]string{"-chdir=" + f.home}, args...)...)
		tofu.Env = append(os.Environ(), "SSL_CERT_FILE="+f.CertFile, "CHECKPOINT_DISABLE=1")
		if out, err := tofu.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		text, _ := os.ReadFile(filepath.Join(f.home, file))
		return regexp.MustCompile(`h1:[^"]+`).FindAllString(string(text), -1)
	}
	mirrored := hashesAfter("mirror/"+f.Host+"/acme/demo/2.0.0.json", "providers", "mirror", "mirror")
	locked := hashesAfter(".terraform.lock.hcl", "init")
	if len(mirrored) != 1 || len(locked) != 1 || mirrored[0] == locked[0] {
		t.Fatalf("tofu's mirror has %v, and its lock %v", mirrored, locked)
	}

	base := "/" + f.Host + "/acme/demo/"
	f.Put(base+"index.json", []byte(`{"versions": {"2.0.0": {}}}`))
	f.Put(base+"2.0.0.json", []byte(`{"archives": {"`+HostPlatform+`": {"url": "a.zip", "hashes": ["`+mirrored[0]+`"]}}}`))
	f.Put(base+"a.zip", archive)
	got := f.installs(Request{Mirror: f.URL}, "2").Lock.Hashes[HostPlatform]
	if !slices.Contains(got, mirrored[0]) || !slices.Contains(got, locked[0]) {
		t.Errorf("the lock has %v, want %v and %v among them", got, mirrored, locked)
	}
}
