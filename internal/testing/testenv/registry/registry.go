// Package registry serves providers and modules on 127.0.0.1, by the registry protocols, for tests.
package registry

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/klauspost/compress/flate"
)

// Registry serves the namespace "acme".
type Registry struct {
	*httptest.Server
	// Host is its part of a provider's address, and CertFile a value for SSL_CERT_FILE that trusts it.
	Host, CertFile string
	// Key signs what is published. With none, releases are unsigned.
	Key *openpgp.Entity
	// Intercept, if set, sees each request first, and returns true if it has answered.
	Intercept func(http.ResponseWriter, *http.Request) bool

	t        testing.TB
	mu       sync.Mutex
	files    map[string][]byte
	versions map[string][]object
}

type object = map[string]any

// Start returns an empty registry that stops with the test.
func Start(t testing.TB) *Registry {
	r := &Registry{t: t, files: map[string][]byte{}, versions: map[string][]object{}, Key: NewKey(t, packet.Config{})}
	r.Server = httptest.NewTLSServer(http.HandlerFunc(r.serve))
	t.Cleanup(r.Close)
	r.Host, r.CertFile = strings.TrimPrefix(r.URL, "https://"), filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(r.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}), 0o644))
	r.PutJSON("/.well-known/terraform.json", object{"providers.v1": "/v1/providers/", "modules.v1": "/v1/modules/"})
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// NewKey returns a signing key.
func NewKey(t testing.TB, config packet.Config) *openpgp.Entity {
	config.Algorithm = packet.PubKeyAlgoEdDSA
	key, err := openpgp.NewEntity("test", "", "", &config)
	must(t, err)
	return key
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	if r.Intercept != nil && r.Intercept(w, request) {
		return
	}
	content := r.Get(request.URL.Path)
	if content == nil {
		http.NotFound(w, request)
		return
	}
	if !strings.HasPrefix(request.URL.Path, "/files/") {
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	_, _ = w.Write(content)
}

// Get returns what is served at a path.
func (r *Registry) Get(path string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.files[path]
}

// Put serves content at a path.
func (r *Registry) Put(path string, content []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files[path] = content
}

// PutJSON serves a document at a path.
func (r *Registry) PutJSON(path string, document any) {
	content, err := json.Marshal(document)
	must(r.t, err)
	r.Put(path, content)
}

// Zip returns an archive of those files.
func Zip(t testing.TB, files map[string][]byte) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for name, content := range files {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(0o755)
		w, err := archive.CreateHeader(header)
		must(t, err)
		_, err = w.Write(content)
		must(t, err)
	}
	must(t, archive.Close())
	return b.Bytes()
}

// ZipBinary returns the package of a provider's executable.
func ZipBinary(t testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	must(t, err)
	return Zip(t, map[string][]byte{filepath.Base(path): content, "LICENSE": []byte("terms\n")})
}

// Publish adds a release, with a zip file for each platform. Its files are served under /files/NAME/VERSION/.
func (r *Registry) Publish(name, version string, archives map[string][]byte) {
	dir, api := "/files/"+name+"/"+version+"/", "/v1/providers/acme/"+name+"/"
	var sums, armored bytes.Buffer
	keys := []object{}
	if r.Key != nil {
		w, err := armor.Encode(&armored, openpgp.PublicKeyType, nil)
		must(r.t, errors.Join(err, r.Key.Serialize(w), w.Close()))
		keys = append(keys, object{"key_id": r.Key.PrimaryKey.KeyIdString(), "ascii_armor": armored.String()})
	}
	var platforms []object
	for platform, archive := range archives {
		system, arch, _ := strings.Cut(platform, "_")
		file, sum := fmt.Sprintf("terraform-provider-%s_%s_%s.zip", name, version, platform), fmt.Sprintf("%x", sha256.Sum256(archive))
		fmt.Fprintf(&sums, "%s  %s\n", sum, file)
		platforms = append(platforms, object{"os": system, "arch": arch})
		r.Put(dir+platform+".zip", archive)
		r.PutJSON(api+version+"/download/"+system+"/"+arch, object{
			"protocols": []string{"5.0"}, "os": system, "arch": arch, "filename": file, "shasum": sum,
			"download_url": dir + platform + ".zip", "shasums_url": r.URL + dir + "sums", "shasums_signature_url": dir + "sums.sig",
			"signing_keys": object{"gpg_public_keys": keys},
		})
	}
	r.Put(dir+"sums", sums.Bytes())
	if r.Key != nil {
		r.Put(dir+"sums.sig", Sign(r.t, r.Key, &sums))
	}
	r.versions[name] = append(r.versions[name], object{"version": version, "protocols": []string{"5.0"}, "platforms": platforms})
	r.PutJSON(api+"versions", object{"versions": r.versions[name]})
}

// Sign returns a detached signature, dated when the key was made.
func Sign(t testing.TB, key *openpgp.Entity, content io.Reader) []byte {
	var signature bytes.Buffer
	must(t, openpgp.DetachSign(&signature, key, content, &packet.Config{Time: func() time.Time { return key.PrimaryKey.CreationTime }}))
	return signature.Bytes()
}
