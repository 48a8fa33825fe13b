package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	testregistry "github.com/graft-k8s/graft/internal/testing/testenv/registry"
)

// declaring returns a module that is known by its one variable.
func declaring(variable string) []byte {
	return fmt.Appendf(nil, "variable %q { default = 1 }\n", variable)
}

func calling(source, version string) []byte {
	return fmt.Appendf(nil, "module \"inner\" {\n  source = %q\n  version = %q\n}\n", source, version)
}

// variables lists those of all modules of a tree.
func variables(tree *module.Tree) string {
	var names []string
	for _, n := range tree.Nodes {
		if n.Variable != nil {
			names = append(names, n.Variable.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (f *fixture) tryModule(source, version string, r ModuleRequest) (*Module, error) {
	r.Module, r.Transport = config.Module{Source: source, Version: version, Kind: "Queue"}, f.Client().Transport
	r.Dir = cmp.Or(r.Dir, filepath.Join(f.home, "project"))
	return InstallModule(f.Context(), r)
}

func (f *fixture) module(source, version string, r ModuleRequest) *Module {
	f.Helper()
	m, err := f.tryModule(source, version, r)
	if err != nil {
		f.Fatal(err)
	}
	return m
}

func (f *fixture) refused(source, version string, r ModuleRequest, want string) {
	f.Helper()
	_, err := f.tryModule(source, version, r)
	expect.Contains(f.T, fmt.Sprint(err), want)
}

// keep writes the lock and the copies as graft init does, and returns the lock as it is read back.
func (f *fixture) keep(m *Module) *ModuleLock {
	f.Helper()
	archives, err := m.Archives(f.Context())
	text, marshalErr := m.Lock.Marshal()
	lock, readErr := ReadModuleLock(f.write("project/"+LockFile, text))
	if err = cmp.Or(err, marshalErr, readErr); err != nil {
		f.Fatal(err)
	}
	for name, archive := range archives {
		f.write(filepath.Join("project", ModulesFolder, name), archive)
	}
	return lock
}

func (f *fixture) git(args ...string) {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.org"}, args...)...)
	cmd.Dir = filepath.Join(f.home, "repository")
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%v\n%s", err, out)
	}
}

func TestEachSortOfSource(t *testing.T) {
	f := start(t)
	files := map[string][]byte{"main.tf": declaring("top"), "modules/sub/main.tf": declaring("sub")}
	for name, content := range files {
		f.write("repository/"+name, content)
	}
	f.git("init")
	f.git("add", ".")
	f.git("commit", "-m", "first")
	f.git("tag", "v1")
	f.write("repository/main.tf", declaring("later"))
	f.git("commit", "-am", "second")
	repository := "git::file://" + f.home + "/repository"
	f.PublishModule("acme/queue/aws", "1.0.0", files)
	f.PublishModule("acme/queue/aws", "2.0.0", map[string][]byte{"main.tf": declaring("two")})
	f.PublishModule("acme/queue/aws", "3.0.0-rc1", nil)
	f.PublishModule("acme/header/aws", "1.0.0", nil)
	f.Put("/files/wrapped", testregistry.Zip(t, map[string][]byte{"queue-1.0/main.tf": declaring("wrapped")}))
	f.write("project/queue.zip", testregistry.Zip(t, files))
	f.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/v1/modules/acme/header/aws/1.0.0/download" {
			return false
		}
		w.Header().Set("X-Terraform-Get", repository+"//modules?ref=v1")
		w.WriteHeader(http.StatusNoContent)
		return true
	}
	plain := httptest.NewServer(f.Config.Handler)
	defer plain.Close()
	t.Setenv("TF_CLI_CONFIG_FILE", f.write("tofurc", fmt.Appendf(nil,
		`host "registry.opentofu.org" { services = { "modules.v1" = "%s/v1/modules/" } }`, plain.URL)))

	for _, c := range []struct{ source, version, want string }{
		{"../repository", "", "later"},
		{"./queue.zip//modules/sub", "", "sub"},
		{f.Host + "/acme/queue/aws", "", "two"},
		{f.Host + "/acme/queue/aws//modules/sub", "~> 1.0", "sub"},
		{"acme/queue/aws", "1.0.0", "top"},
		{f.Host + "/acme/header/aws//sub", "", "sub"},
		{repository, "", "later"},
		{repository + "?ref=v1", "", "top"},
		{f.URL + "/files/acme/queue/aws/1.0.0.zip", "", "top"},
		{f.URL + "/files/wrapped//*?archive=zip", "", "wrapped"},
	} {
		expect.Equal(t, c.source, variables(f.module(c.source, c.version, ModuleRequest{}).Tree), c.want)
	}
	inGit, inRegistry := f.module(repository+"?ref=v1", "", ModuleRequest{}), f.module("acme/queue/aws", "1.0.0", ModuleRequest{})
	expect.Equal(t, "the revision of the same files", inGit.Lock.Revisions[0].ID, inRegistry.Lock.Revisions[0].ID)

	for _, c := range []struct{ source, version, want string }{
		{"./absent", "", "there is no folder"},
		{"queue", "", "start a folder with ./"},
		{"../repository", "1.0.0", "a local folder has no version"},
		{repository, "1.0.0", "only a module in a registry has a version"},
		{repository + "?ref=--orphan=a", "", "a ref cannot start with a hyphen"},
		{repository + "//../..", "", "is outside the package"},
		{"acme/queue/aws", "~> 4", "no release matches"},
		{"acme/other/aws", "", "there is no such module"},
		{"s3::" + f.URL + "/a.zip", "", "graft does not support s3 sources"},
		{f.URL + "/files/wrapped", "", "it is no archive"},
	} {
		f.refused(c.source, c.version, ModuleRequest{}, c.want)
	}
}

type unreachable struct{ t *testing.T }

func (u unreachable) RoundTrip(r *http.Request) (*http.Response, error) {
	u.t.Errorf("a request for %s", r.URL)
	return nil, fs.ErrPermission
}

func TestAnArchiveNeedsHTTPSAndItsSecretsAreNotShown(t *testing.T) {
	_, err := InstallModule(t.Context(), ModuleRequest{
		Module: config.Module{Source: "http://me:hunter2@example.invalid/a.zip?token=hunter2"}, Transport: unreachable{t},
	})
	if text := fmt.Sprint(err); !strings.Contains(text, "only https") || strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestTheLockPinsNestedModules(t *testing.T) {
	f := start(t)
	source := f.Host + "/acme/label/null"
	f.PublishModule("acme/label/null", "1.0.0", map[string][]byte{"main.tf": declaring("one")})
	f.write("project/queue/main.tf", calling(source, "~> 1.0"))
	lock := f.keep(f.module("./queue", "", ModuleRequest{Update: true}))

	f.PublishModule("acme/label/null", "1.1.0", map[string][]byte{"main.tf": declaring("newer")})
	expect.Equal(t, "init", variables(f.module("./queue", "", ModuleRequest{Lock: lock, Update: true}).Tree), "one")
	relocked := f.module("./queue", "", ModuleRequest{Lock: lock, Update: true, Relock: true})
	expect.Equal(t, "init --relock", variables(relocked.Tree), "newer")
	expect.Equal(t, "the revisions", len(relocked.Lock.Revisions), 2)

	offline := ModuleRequest{Module: config.Module{Source: "./queue", Kind: "Queue"}, Dir: f.home + "/project", Lock: lock}
	offline.Transport = unreachable{t}
	if _, err := InstallModule(t.Context(), offline); err != nil {
		t.Error(err)
	}

	kept := f.write("project/graft.modules/"+lock.Revisions[0].Sources[1].FileName(),
		testregistry.Zip(t, map[string][]byte{"main.tf": declaring("forged")}))
	f.refused("./queue", "", ModuleRequest{Lock: lock}, "but graft.lock expects")
	_ = os.Remove(kept)
	expect.Equal(t, "without the copy", variables(f.module("./queue", "", ModuleRequest{Lock: lock}).Tree), "one")
	f.PublishModule("acme/label/null", "1.0.0", map[string][]byte{"main.tf": declaring("moved")})
	f.refused("./queue", "", ModuleRequest{Lock: lock}, "but graft.lock expects")
}

func TestALocalFolderGetsRevisions(t *testing.T) {
	f := start(t)
	f.write("project/queue/main.tf", calling("../../common", ""))
	f.write("project/queue/terraform.tfstate", []byte("secret"))
	f.write("project/queue/policy.json", []byte("first"))
	f.write("common/main.tf", declaring("one"))
	f.write("unrelated/key", []byte("secret"))
	first := f.module("./queue", "", ModuleRequest{Update: true})
	lock, at := f.keep(first), first.Tree.Root.Location
	names, _ := fs.Glob(at.Package.Files, "*/*/*")
	others, _ := fs.Glob(at.Package.Files, "*")
	expect.Equal(t, "the files", fmt.Sprint(names, others), "[project/queue/main.tf project/queue/policy.json] [common project]")

	f.write("common/main.tf", declaring("two"))
	f.refused("./queue", "", ModuleRequest{Lock: lock}, "has changed since it was locked")
	f.refused("../common", "", ModuleRequest{Lock: lock}, "graft.lock does not have the module ../common")
	for _, name := range []string{"CHANGELOG.md", ".github/lint.yml", "examples/complete/policy.json"} {
		f.write("project/queue/"+name, []byte("news"))
	}
	second := f.module("./queue", "", ModuleRequest{Lock: lock, Update: true})
	expect.Equal(t, "path.module", second.Tree.Root.Location.Path(), at.Path())

	f.write("project/queue/policy.json", []byte("second"))
	lock = f.keep(f.module("./queue", "", ModuleRequest{Lock: f.keep(second), Update: true}))
	_ = os.RemoveAll(f.home + "/project/queue")
	inPod, got := f.module("./queue", "", ModuleRequest{Lock: lock}), ""
	for _, revision := range lock.Revisions {
		tree, err := inPod.Load(t.Context(), revision)
		if err == nil {
			err = Unpack(tree, tree == inPod.Tree)
		}
		if err != nil {
			t.Fatal(err)
		}
		policy, _ := os.ReadFile(tree.Root.Location.Path() + "/policy.json")
		got += fmt.Sprintf("%s %s, ", variables(tree), policy)
	}
	expect.Equal(t, "the revisions", got, "two second, two first, one first, ")
}

func TestAProjectInItsModulesFolder(t *testing.T) {
	f := start(t)
	f.write("project/main.tf", declaring("one"))
	lock := f.keep(f.module(".", "", ModuleRequest{Update: true}))
	expect.Equal(t, "the revisions", len(f.module(".", "", ModuleRequest{Lock: lock, Update: true}).Lock.Revisions), 1)
	f.write("project/crds/queue.yaml", nil)
	f.module(".", "", ModuleRequest{Lock: lock})
	f.write("project/more.tf", declaring("two"))
	f.refused(".", "", ModuleRequest{Lock: lock}, "has changed since it was locked")
}

func TestWhatAPackageCannotHold(t *testing.T) {
	f := start(t)
	f.write("project/queue/main.tf", []byte("\nterraform {\n  backend \"s3\" {}\n}\n"))
	f.refused("./queue", "", ModuleRequest{}, "queue/main.tf:3")

	f.write("project/queue/main.tf", declaring("one"))
	_ = os.Symlink(".", f.home+"/project/queue/itself")
	f.module("./queue", "", ModuleRequest{})
	_ = os.Symlink(f.write("key", nil), f.home+"/project/queue/key")
	f.refused("./queue", "", ModuleRequest{}, "a link must lead to a file of the module")

	f.write("project/large/main.tf", declaring("one"))
	_ = os.Truncate(f.write("project/large/data", nil), maxModulePackage+1)
	f.refused("./large", "", ModuleRequest{}, "over the limit")

	for _, source := range []string{"../queue", f.home + "/project/queue"} {
		f.PublishModule("acme/nosy/aws", "1.0.0", map[string][]byte{"main.tf": calling(source, "")})
		f.refused(f.Host+"/acme/nosy/aws", "", ModuleRequest{}, "main.tf:1:1: module.inner: ")
	}
}

func TestADamagedModuleLock(t *testing.T) {
	f := start(t)
	for content, want := range map[string]string{
		"format: 3\nnew: 1\n":    "use a newer graft",
		"format: 1\nsource: a\n": "is a provider's",
		"format: 2\n":            "it needs a format and a revision",
		"format: 2\nrevisions: [{revision: a, sources: [{hash: b}]}]": "not the digest of its sources",
	} {
		_, err := ReadModuleLock(f.write(LockFile, []byte(content)))
		expect.Contains(t, fmt.Sprint(err), want)
	}
}

func TestASourceIsShownWithItsRefAndNoSecret(t *testing.T) {
	for source, want := range map[string]string{
		"git::https://me:token@example.com/a.git//b?ref=v1.2": "git::https://example.com/a.git//b?ref=v1.2",
		"git::ssh://example.com/a.git?ref=v1&sshkey=c2VjcmV0": "git::ssh://example.com/a.git?ref=v1",
		"https://example.com/a.zip?signature=c2VjcmV0":        "https://example.com/a.zip",
	} {
		expect.Equal(t, source, DisplaySource(source), want)
	}
}
