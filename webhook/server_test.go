package webhook

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// writeCertificate puts a certificate from a new authority into dir, and returns that authority.
func writeCertificate(t *testing.T, dir string) []byte {
	t.Helper()
	keys := must(keyring{}.withNext(time.Hour))
	serving := must(newServing(must(keys.ca()), []string{"127.0.0.1"}))
	for name, block := range map[string]*pem.Block{
		"tls.crt": {Type: "CERTIFICATE", Bytes: serving.Certificate[0]},
		"tls.key": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(serving.PrivateKey))},
	} {
		if err := os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return keys.bundle()
}

type testServer struct {
	*Server
	options Options
	ca      []byte
}

func newTestServer(t *testing.T, o Options) *testServer {
	t.Helper()
	s := new(testServer)
	if o.Address = reserveAddress(t); o.GetCertificate == nil {
		o.CertDir = t.TempDir()
		s.ca = writeCertificate(t, o.CertDir)
	}
	s.Server, s.options = must(NewServer(o)), o
	return s
}

func (s *testServer) start(t *testing.T) {
	t.Helper()
	background(t, s.Start)
	eventually(t, func() error { return s.StartedChecker()(nil) })
}

// post makes a new connection each time, and returns the status and the body.
func (s *testServer) post(ca []byte, path string, body io.Reader) (string, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Post("https://"+s.options.Address+path, "application/json", body)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(text)), err
}

func (s *testServer) want(t *testing.T, path string, body io.Reader, want string) {
	t.Helper()
	if got, err := s.post(s.ca, path, body); err != nil || !strings.Contains(got, want) {
		t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
	}
}

// greeter answers with what was injected, in every role that a handler can have.
type greeter struct{ greeting string }

func (g *greeter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "<"+g.greeting+">")
}
func (g *greeter) Handle(context.Context, admission.Request) admission.Response {
	return admission.Denied("(" + g.greeting + ")")
}
func (g *greeter) Validate(context.Context, Request[struct{}]) (admission.Warnings, error) {
	return nil, errors.New("(" + g.greeting + ")")
}
func (g *greeter) Mutate(ctx context.Context, r Request[struct{}]) (admission.Warnings, error) {
	return g.Validate(ctx, r)
}

type middleware struct{ http.Handler }

func (m middleware) Wrapped() []any { return []any{m.Handler} }

func greet(handler any) error {
	if g, ok := handler.(*greeter); ok {
		g.greeting += "hello"
	}
	return nil
}

const emptyReview = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","object":{}}}`

func TestInjectionInAnyOrder(t *testing.T) {
	for _, order := range []string{"option handle start", "inject handle start", "handle inject start", "inject start handle"} {
		t.Run(order, func(t *testing.T) {
			var o Options
			if strings.HasPrefix(order, "option") {
				o.Inject = greet
			}
			s, shared := newTestServer(t, o), new(greeter)
			handlers := map[string]http.Handler{
				"/plain": shared, "/again": shared, "/wrapped": middleware{middleware{new(greeter)}},
				"/raw": Admission(new(greeter)), "/multi": Admission(admission.MultiValidatingHandler(new(greeter))),
				"/validate": Validating(new(greeter)), "/mutate": middleware{Mutating(new(greeter))},
			}
			for step := range strings.FieldsSeq(order) {
				switch step {
				case "inject":
					if err := s.SetInjector(greet); err != nil {
						t.Fatal(err)
					}
				case "handle":
					for path, h := range handlers {
						s.Register(path, h)
					}
				case "start":
					s.start(t)
				}
			}
			for path := range handlers {
				got := must(s.post(s.ca, path, strings.NewReader(emptyReview)))
				if !strings.Contains(got, "<hello>") && !strings.Contains(got, "(hello)") {
					t.Errorf("%s answered %q", path, got)
				}
			}
		})
	}
}

func TestSetUpErrors(t *testing.T) {
	refuse := func(any) error { return errors.New("no database") }
	for want, setUp := range map[string]func(*Server) error{
		"already registered at /a": func(s *Server) error { return errors.Join(s.Handle("/a", new(greeter)), s.Handle("/a", new(greeter))) },
		"already registered at /b": func(s *Server) error {
			s.Register("/b", new(greeter))
			s.Register("/b", new(greeter))
			return s.Start(t.Context())
		},
		"not a plain path":           func(s *Server) error { return s.Handle("validate", new(greeter)) },
		"injection function already": func(s *Server) error { return errors.Join(s.SetInjector(greet), s.SetInjector(greet)) },
		"at /c: *webhook.greeter: no database": func(s *Server) error {
			return errors.Join(s.SetInjector(refuse), s.Handle("/c", new(greeter)), s.Start(t.Context()))
		},
		"not HOST:PORT":  func(*Server) error { _, err := NewServer(Options{Address: "9443", CertDir: "."}); return err },
		"either CertDir": func(*Server) error { _, err := NewServer(Options{}); return err },
	} {
		if err := setUp(newTestServer(t, Options{}).Server); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPanicsAndLargeRequests(t *testing.T) {
	s := newTestServer(t, Options{MaxRequestBytes: 1000})
	s.Register("/panic", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("bug") }))
	s.Register("/convert", new(Conversion))
	if s.StartedChecker()(nil) == nil {
		t.Error("ready before it started")
	}
	s.start(t)
	large := strings.Repeat(" ", 1001)
	s.want(t, "/panic", nil, "500 ")
	s.want(t, "/convert", strings.NewReader(large), "413 ")
	s.want(t, "/convert", io.MultiReader(strings.NewReader(large)), "413 ")
	s.want(t, "/convert", strings.NewReader(`{"request":`), "400 ")
	s.want(t, "/convert", strings.NewReader(`{"request":{"uid":"1","objects":[{"apiVersion":"g/v1","kind":"K"}]}}`), `"Failure","message":"no conversion is set up for g/v1, Kind=K"`)
}

func TestFolderIsReloaded(t *testing.T) {
	s := newTestServer(t, Options{})
	s.start(t)
	s.want(t, "/", nil, "404 ")
	renewed := writeCertificate(t, s.options.CertDir)
	eventually(t, func() error { _, err := s.post(renewed, "/", nil); return err })
}
