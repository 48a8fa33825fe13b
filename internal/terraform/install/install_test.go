package install

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	testregistry "github.com/graft-k8s/graft/internal/testing/testenv/registry"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

type fixture struct {
	*testing.T
	*testregistry.Registry
	home string
}

const zipPath = "/files/demo/1.0.0/" + HostPlatform + ".zip"

// start gives a registry with acme/demo 1.0.0, an empty cache and an empty home.
func start(t *testing.T) *fixture {
	f := &fixture{T: t, Registry: testregistry.Start(t), home: t.TempDir()}
	t.Setenv("HOME", f.home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("TF_CLI_CONFIG_FILE", "")
	f.emptyCache()
	f.publish("1.0.0", "1.0.0")
	return f
}

func (f *fixture) emptyCache() { f.Setenv("GRAFT_CACHE_DIR", f.TempDir()) }

func (f *fixture) zip(content string) []byte {
	return testregistry.Zip(f.T, map[string][]byte{"terraform-provider-demo_v1": []byte(content)})
}

func (f *fixture) publish(version, content string) {
	f.Publish("demo", version, map[string][]byte{HostPlatform: f.zip(content), "plan9_arm": f.zip("other")})
}

func (f *fixture) write(name string, content []byte) string {
	path := filepath.Join(f.home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755)); err != nil {
		f.Fatal(err)
	}
	return path
}

func (f *fixture) try(r Request) (*Result, error) {
	if r.Transport = f.Client().Transport; r.Source == "" {
		r.Source = f.Host + "/acme/demo"
	}
	return Install(f.Context(), r)
}

// installs checks that the request gives an executable with that content.
func (f *fixture) installs(r Request, want string) *Result {
	f.Helper()
	result, err := f.try(r)
	if err != nil {
		f.Fatal(err)
	}
	if got, _ := os.ReadFile(result.Binary); string(got) != want {
		f.Fatalf("installed %q, want %q", got, want)
	}
	return result
}

func (f *fixture) refuses(r Request, want string) {
	f.Helper()
	if _, err := f.try(r); err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("got %v, want %q", err, want)
	}
}

func TestRealProviderGetsTheHashesThatTofuGives(t *testing.T) {
	f := start(t)
	f.Publish("random", "3.9.0", map[string][]byte{HostPlatform: testregistry.ZipBinary(t, tool.Provider(t, "random"))})
	var results [3]*Result
	var errs [3]error
	var racers sync.WaitGroup
	for i := range results {
		racers.Go(func() { results[i], errs[i] = f.try(Request{Source: f.Host + "/Acme/random"}) })
	}
	if racers.Wait(); errors.Join(errs[:]...) != nil || results[0].Binary != results[2].Binary {
		t.Fatal(results, errs)
	}
	if schema, err := plugin.LoadSchema(t.Context(), results[0].Binary); err != nil || !slices.Contains(schema.ResourceNames(), "random_pet") {
		t.Errorf("the binary does not serve its schema: %v", err)
	}

	f.write("main.tf", fmt.Appendf(nil, "terraform {\n required_providers {\n random = {source = %q}\n}\n}\n", f.Host+"/acme/random"))
	tofu := exec.Command(tool.Path(t, "tofu"), "-chdir="+f.home, "init")
	tofu.Env = append(os.Environ(), "SSL_CERT_FILE="+f.CertFile, "CHECKPOINT_DISABLE=1")
	out, err := tofu.CombinedOutput()
	lock := results[0].Lock
	if err != nil || lock.SignedBy == "" || !bytes.Contains(out, []byte(lock.SignedBy)) {
		t.Fatalf("signed by %q; tofu: %v\n%s", lock.SignedBy, err, out)
	}
	theirs, _ := os.ReadFile(filepath.Join(f.home, ".terraform.lock.hcl"))
	if diff := cmp.Diff(regexp.MustCompile(`(h1|zh):[^"]+`).FindAllString(string(theirs), -1), lock.Hashes[HostPlatform]); diff != "" {
		t.Error(diff)
	}
}

func TestChoosingAVersion(t *testing.T) {
	f := start(t)
	for _, v := range []string{"1.10.0", "1.9.0", "1.9.4", "2.0.0", "3.0.0-rc1"} {
		f.publish(v, v)
	}
	for constraint, want := range map[string]string{
		"": "2.0.0", "1.10": "1.10.0", "v1.9.0": "1.9.0", "~> 1.9": "1.10.0", "~> 1.9.0": "1.9.4", ">= 1, < 2, != 1.10.0": "1.9.4", "3.0.0-rc1": "3.0.0-rc1",
	} {
		f.installs(Request{Version: constraint}, want)
	}
	f.refuses(Request{Version: "4"}, "the newest are [3.0.0-rc1 2.0.0")
	f.refuses(Request{Version: "latest"}, "neither a version")
	f.refuses(Request{Platform: "aix_ppc64"}, "has no 2.0.0 for aix_ppc64")
	f.refuses(Request{Source: f.Host + "/acme/absent"}, "no such provider in "+f.Host)
	f.refuses(Request{Source: "demo"}, "looks like hashicorp/vault")
	f.refuses(Request{Source: "acme/terraform-provider-demo"}, "address is acme/demo")
}

func TestWhatIsNotVouchedForIsRefused(t *testing.T) {
	const sums = "/files/demo/1.0.0/sums"
	publish := func(f *fixture, name string) {
		f.Publish("demo", "1.0.0", map[string][]byte{HostPlatform: testregistry.Zip(f.T, map[string][]byte{name: nil})})
	}
	for want, damage := range map[string]func(*fixture){
		"but its source states": func(f *fixture) { f.Put(zipPath, f.zip("changed")) },
		"invalid signature":     func(f *fixture) { f.Put(sums, append(f.Get(sums), '\n')) },
		"unknown entity": func(f *fixture) {
			f.Put(sums+".sig", testregistry.Sign(f.T, testregistry.NewKey(f.T, packet.Config{}), bytes.NewReader(f.Get(sums))))
		},
		"checksums do not list": func(f *fixture) {
			list, signature := f.Get(sums), f.Get(sums+".sig")
			f.publish("1.0.0", "changed")
			f.Put(sums, list)
			f.Put(sums+".sig", signature)
		},
		"sums.sig: 404":              func(f *fixture) { f.Put(sums+".sig", nil) },
		"--allow-unsigned":           func(f *fixture) { f.Key = nil; f.publish("1.0.0", "1.0.0") },
		"not a plain file inside":    func(f *fixture) { publish(f, "../outside") },
		"holds no file named":        func(f *fixture) { publish(f, "terraform-provider-demolition") },
		"is not a provider registry": func(f *fixture) { f.Put("/.well-known/terraform.json", []byte("{}")) },
		"not follow the protocol":    func(f *fixture) { f.Put("/v1/providers/acme/demo/versions", []byte("<html>")) },
		"only https": func(f *fixture) {
			f.PutJSON("/.well-known/terraform.json", map[string]string{"providers.v1": "http://" + f.Host})
		},
	} {
		t.Run(want, func(t *testing.T) {
			f := start(t)
			damage(f)
			f.refuses(Request{}, want)
			_ = filepath.WalkDir(os.Getenv("GRAFT_CACHE_DIR"), func(path string, entry os.DirEntry, _ error) error {
				if !entry.IsDir() {
					t.Errorf("%s was left behind", path)
				}
				return nil
			})
		})
	}
}

func TestExpiryOnlyWarns(t *testing.T) {
	const sums = "/files/demo/1.0.0/sums"
	past := func() time.Time { return time.Now().Add(-time.Hour) }
	for name, config := range map[string]packet.Config{
		"key":       {KeyLifetimeSecs: 60, Time: past},
		"signature": {SigLifetimeSecs: 60, Time: past},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.Key = testregistry.NewKey(t, packet.Config{KeyLifetimeSecs: config.KeyLifetimeSecs, Time: past})
			f.publish("1.0.0", "old")
			var signature bytes.Buffer
			if err := openpgp.DetachSign(&signature, f.Key, bytes.NewReader(f.Get(sums)), &config); err != nil {
				t.Fatal(err)
			}
			f.Put(sums+".sig", signature.Bytes())
			if got := f.installs(Request{}, "old").Warnings; len(got) != 1 || !strings.Contains(got[0], "expired") {
				t.Errorf("got %q", got)
			}
			f.Setenv("OPENTOFU_ENFORCE_GPG_EXPIRATION", "true")
			f.refuses(Request{}, "expired")
			f.Setenv("OPENTOFU_ENFORCE_GPG_EXPIRATION", "")
			f.Put(sums, append(f.Get(sums), '\n'))
			f.refuses(Request{}, "invalid signature")
		})
	}
}

func TestExecutableMayHaveASuffix(t *testing.T) {
	f := start(t)
	for _, suffix := range []string{"", "_v1.0.0_x5", ".exe", ".v1.0.0", ".bin"} {
		archive := testregistry.Zip(t, map[string][]byte{"terraform-provider-demo" + suffix: []byte(suffix)})
		f.Publish("demo", "1.0.0", map[string][]byte{HostPlatform: archive})
		f.installs(Request{}, suffix)
	}
}

func TestCLIConfigurationAsPeopleWriteIt(t *testing.T) {
	const native = `disable_checkpoint = true
provider_installation {
  dev_overrides {
    "HOST/acme/demo" = "/home/me/go/bin"
    "acme/other" = "/elsewhere",
  }
  filesystem_mirror { path = "MIRROR", include = ["*/acme/*"] }
  direct { exclude = ["*/acme/*"] }
}`
	for name, text := range map[string]string{
		"plain":        native,
		"from Notepad": "\ufeff" + strings.ReplaceAll(native, "\n", "\r\n"),
		"JSON": `{"provider_installation": {"dev_overrides": {"HOST/acme/demo": "/home/me/go/bin"},
			"filesystem_mirror": [{"path": "MIRROR"}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.write("mirror/"+f.Host+"/acme/demo/0.5.0/"+HostPlatform+"/terraform-provider-demo", []byte("mirrored"))
			fill := strings.NewReplacer("HOST", f.Host, "MIRROR", filepath.Join(f.home, "mirror"))
			f.write(".terraformrc", []byte(fill.Replace(text)))
			got := f.installs(Request{}, "mirrored").Warnings
			if len(got) != 1 || !strings.Contains(got[0], "/home/me/go/bin, set provider.path") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestMissingCLIConfigurationOnlyWarns(t *testing.T) {
	f := start(t)
	f.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(f.home, "absent"))
	if got := f.installs(Request{}, "1.0.0").Warnings; len(got) != 1 || !strings.Contains(got[0], "absent, which does not exist") {
		t.Errorf("got %q", got)
	}
}

func TestLock(t *testing.T) {
	f := start(t)
	f.Key = nil
	f.publish("1.0.0", "1.0.0")
	text, _ := f.installs(Request{AllowUnsigned: true}, "1.0.0").Lock.Marshal()
	lock, err := ReadLock(f.write(LockFile, append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)))
	if err != nil {
		t.Fatal(err)
	}
	f.publish("2.0.0", "2.0.0")
	f.Intercept = func(http.ResponseWriter, *http.Request) bool { t.Error("a request despite the cache"); return false }
	f.installs(Request{Lock: lock}, "1.0.0")
	f.Intercept = nil
	f.installs(Request{Lock: lock, Platform: "plan9_arm"}, "other")
	f.refuses(Request{Lock: lock, Version: "2.0.0"}, "holds version 1.0.0, which is not 2.0.0")
	f.refuses(Request{Lock: lock, Platform: "aix_ppc64"}, "graft init --platform aix_ppc64")
	f.refuses(Request{Lock: lock, Source: f.Host + "/acme/other"}, "graft.lock is for")
	f.emptyCache()
	f.publish("1.0.0", "published again")
	f.refuses(Request{Lock: lock}, "but graft.lock expects")

	for content, want := range map[string]string{"format: 3\nnew: 1\n": "use a newer graft", "": "is damaged", "format: 1\nhashs: {}\n": "line 2"} {
		if _, err := ReadLock(f.write(LockFile, []byte(content))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestRetries(t *testing.T) {
	f := start(t)
	f.Setenv("TF_REGISTRY_CLIENT_TIMEOUT", "1")
	var listings, downloads atomic.Int32
	f.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/versions") && listings.Add(1) != 3:
			w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusBadGateway}[listings.Load()%2])
		case r.URL.Path == zipPath && downloads.Add(1) < 3:
			// The first download breaks off, and the second stalls.
			w.Header().Set("Content-Length", "1000")
			_, _ = w.Write([]byte("PK"))
			if w.(http.Flusher).Flush(); downloads.Load() == 2 {
				<-r.Context().Done()
			}
		default:
			return false
		}
		return true
	}
	f.installs(Request{}, "1.0.0")
	f.Setenv("TF_REGISTRY_DISCOVERY_RETRY", "0")
	if f.refuses(Request{}, "versions: 429 Too Many Requests"); listings.Load() != 4 {
		t.Errorf("%d requests", listings.Load())
	}
}

func TestTokens(t *testing.T) {
	f := start(t)
	want := "none"
	f.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		got := r.Header.Get("Authorization")
		if strings.HasPrefix(r.URL.Path, "/files/") && got != "" {
			t.Errorf("%s got the token", r.URL.Path)
		}
		if strings.HasPrefix(r.URL.Path, "/v1/") && got != "Bearer "+want {
			w.WriteHeader(http.StatusUnauthorized)
			return true
		}
		return false
	}
	f.refuses(Request{}, "401 Unauthorized; give a valid token for "+f.Host+" in TF_TOKEN_127_0_0_1")
	// Each place overrides those before it.
	f.write(".terraform.d/plugins/terraform-credentials-test", []byte("#!/bin/sh\necho \"{\\\"token\\\": \\\"$1-$2\\\"}\"\n"))
	f.write(".terraformrc", []byte(`credentials_helper "test" { args = ["helper"] }`+"\nplugin_cache_dir = \"$HOME/x\"\n"))
	want = "helper-get"
	f.installs(Request{}, "1.0.0")
	want = "login"
	f.write(".terraform.d/credentials.tfrc.json", fmt.Appendf(nil, `{"credentials": {%q: {"token": "login"}}}`, f.Host))
	f.installs(Request{}, "1.0.0")
	want = "file"
	f.write(".tofurc", fmt.Appendf(nil, "credentials %q {\r\n  token = \"file\"\r\n}\r\n", f.Host))
	f.installs(Request{}, "1.0.0")
	want = "environment"
	f.Setenv(tokenVariable(f.Host), want)
	f.installs(Request{}, "1.0.0")
}

func TestMirrors(t *testing.T) {
	f := start(t)
	lock := f.installs(Request{}, "1.0.0").Lock
	provider := f.Host + "/acme/demo/"
	f.write("packed/"+provider+"terraform-provider-demo_1.0.0_"+HostPlatform+".zip", f.Get(zipPath))
	inPlace := f.write("unpacked/"+provider+"1.0.0/"+HostPlatform+"/terraform-provider-demo_v1", []byte("1.0.0"))
	f.Put("/mirror/"+provider+"index.json", []byte(`{"versions": {"1.0.0": {}}}`))
	f.Put("/mirror/"+provider+"1.0.0.json", fmt.Appendf(nil, `{"archives": {%q: {"url": "a.zip", "hashes": [%q]}}}`, HostPlatform, lock.Hashes[HostPlatform][0]))
	f.Put("/mirror/"+provider+"a.zip", f.Get(zipPath))
	f.publish("2.0.0", "2.0.0")
	for _, mirror := range []string{filepath.Join(f.home, "packed"), filepath.Join(f.home, "unpacked"), f.URL + "/mirror/"} {
		for _, lock := range []*Lock{nil, lock} {
			f.emptyCache()
			f.installs(Request{Mirror: mirror, Lock: lock}, "1.0.0")
		}
	}
	f.emptyCache()
	f.Put("/mirror/"+provider+"a.zip", f.zip("changed"))
	f.refuses(Request{Mirror: f.URL + "/mirror"}, "but its source states")
	f.write(strings.TrimPrefix(inPlace, f.home), []byte("changed"))
	f.refuses(Request{Mirror: filepath.Join(f.home, "unpacked"), Lock: lock}, "but graft.lock expects")
	f.refuses(Request{Mirror: filepath.Join(f.home, "absent")}, "reading the mirror")

	f.write("unpacked/registry.terraform.io/Acme/demo/1.0.0/"+HostPlatform+"/terraform-provider-demo", []byte("terraform's"))
	f.installs(Request{Source: "acme/demo", Mirror: filepath.Join(f.home, "unpacked")}, "terraform's")

	configure := func(direct string) {
		f.write(".tofurc", fmt.Appendf(nil, "provider_installation {\n filesystem_mirror {\n path = %q\n }\n direct {\n %s\n }\n}\n", filepath.Join(f.home, "packed"), direct))
	}
	configure(`exclude = ["*/acme/*"]`)
	f.installs(Request{}, "1.0.0")
	configure(`include = ["*/acme/demo"]`)
	f.installs(Request{}, "2.0.0")
	configure(`include = [`)
	f.refuses(Request{}, ".tofurc: At 9:")
}
