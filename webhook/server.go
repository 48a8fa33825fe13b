// Package webhook serves conversion and admission webhooks.
//
// A [Server] is made from options alone: it holds no manager and no client. It runs by itself, or is given to a
// manager's Add, and then starts on every replica whoever leads. Its certificate comes from a folder, or from an
// [Authority] that the replicas share.
package webhook

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	crwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
)

// DefaultMaxRequestBytes leaves room for a long list in one conversion request.
const DefaultMaxRequestBytes = 128 << 20

// Options configures a Server. It needs either CertDir or GetCertificate.
type Options struct {
	// Address is the host and port to listen on. The default is ":9443".
	Address string
	// CertDir holds tls.crt and tls.key, which are read again when they change.
	CertDir string
	// GetCertificate supplies the certificate for each connection, as Authority's method does.
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Inject can also be given later, with SetInjector.
	Inject Injector
	// MaxRequestBytes limits a request's body. Admission requests are also limited to 7 MiB.
	MaxRequestBytes int64

	// MinTLSVersion is a constant such as tls.VersionTLS13. The default is TLS 1.2.
	MinTLSVersion uint16
	// CipherSuites limits the cipher suites of TLS 1.2. Go does not let those of TLS 1.3 be chosen.
	CipherSuites []uint16
	// DisableHTTP2 serves HTTP/1.1 only.
	DisableHTTP2 bool
}

func (o Options) configureTLS(c *tls.Config) {
	c.GetCertificate, c.MinVersion, c.CipherSuites = o.GetCertificate, o.MinTLSVersion, o.CipherSuites
	if o.DisableHTTP2 {
		c.NextProtos = []string{"http/1.1"}
	}
}

func (o Options) checkTLS() error {
	if !slices.Contains([]uint16{0, tls.VersionTLS12, tls.VersionTLS13}, o.MinTLSVersion) {
		return fmt.Errorf("MinTLSVersion is %s; use tls.VersionTLS12 or tls.VersionTLS13",
			tls.VersionName(o.MinTLSVersion))
	}
	for _, id := range o.CipherSuites {
		if !slices.ContainsFunc(tls.CipherSuites(), func(s *tls.CipherSuite) bool { return s.ID == id }) {
			return fmt.Errorf("CipherSuites has %s, which is insecure or unknown", tls.CipherSuiteName(id))
		}
	}
	return nil
}

// Server serves webhooks over TLS. Its methods may be called concurrently and in any order.
type Server struct {
	inner    crwebhook.Server
	maxBytes int64

	mu       sync.Mutex
	started  bool
	handlers []registration
	injector injector
	// failure holds the errors of Register, which cannot return them.
	failure error
}

type registration struct {
	path    string
	handler http.Handler
}

// A manager runs anything else on the leader only.
var _ crwebhook.Server = (*Server)(nil)

// NewServer returns a server that does nothing until it is started.
func NewServer(o Options) (*Server, error) {
	address := cmp.Or(o.Address, ":9443")
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return nil, fmt.Errorf("the webhook address %q is not HOST:PORT with a port from 1 to 65535", address)
	}
	if (o.CertDir == "") == (o.GetCertificate == nil) {
		return nil, errors.New("a webhook server needs either CertDir or GetCertificate")
	}
	if err := o.checkTLS(); err != nil {
		return nil, err
	}
	inner := crwebhook.NewServer(crwebhook.Options{
		Host: host, Port: int(port), CertDir: o.CertDir, WebhookMux: http.NewServeMux(),
		TLSOpts: []func(*tls.Config){o.configureTLS},
	})
	return &Server{inner: inner, maxBytes: cmp.Or(o.MaxRequestBytes, DefaultMaxRequestBytes), injector: injector{inject: o.Inject}}, nil
}

// SetInjector gives the server its one injection function. It is an error once the server has started.
func (s *Server) SetInjector(inject Injector) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.started:
		return errors.New("the webhook server has started, so its handlers can no longer be injected")
	case s.injector.inject != nil:
		return errors.New("the webhook server has an injection function already")
	}
	s.injector.inject = inject
	return nil
}

// Handle serves a handler at a path. If the server has started, the handler is injected first.
func (s *Server) Handle(at string, handler http.Handler) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if clean := path.Clean("/" + at); at != clean && at != clean+"/" || at == "//" || strings.ContainsAny(at, "{}% \t") {
		return fmt.Errorf("the webhook path %q is not a plain path that starts with /", at)
	}
	if handler == nil {
		return fmt.Errorf("the webhook at %s has no handler", at)
	}
	for _, r := range s.handlers {
		if r.path == at {
			return fmt.Errorf("a webhook is already registered at %s", at)
		}
	}
	r := registration{at, handler}
	if s.started {
		if err := s.injector.apply(r); err != nil {
			return err
		}
	}
	s.handlers = append(s.handlers, r)
	s.inner.Register(at, guard(handler, s.maxBytes))
	return nil
}

// Register is Handle for callers that know only controller-runtime's interface. An error fails Start,
// or after that the readiness check.
func (s *Server) Register(path string, handler http.Handler) {
	err := s.Handle(path, handler)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = errors.Join(s.failure, err)
}

// Start injects the handlers and serves until ctx ends. It then waits for the requests in progress.
func (s *Server) Start(ctx context.Context) error {
	if err := s.prepare(); err != nil {
		return err
	}
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	if err := s.inner.Start(ctx); err != nil {
		return fmt.Errorf("serving webhooks: %w", err)
	}
	return nil
}

func (s *Server) prepare() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started {
		return errors.New("the webhook server has been started before")
	}
	s.started = true
	for _, r := range s.handlers {
		s.failure = errors.Join(s.failure, s.injector.apply(r))
	}
	return s.failure
}

// StartedChecker returns a readiness check that passes while the server completes TLS handshakes.
func (s *Server) StartedChecker() healthz.Checker {
	serving := s.inner.StartedChecker()
	return func(r *http.Request) error {
		s.mu.Lock()
		failure := s.failure
		s.mu.Unlock()
		return errors.Join(failure, serving(r))
	}
}

// NeedLeaderElection is false: webhooks answer on every replica.
func (*Server) NeedLeaderElection() bool { return false }

// WebhookMux lets controller-runtime see which paths are taken. Register handlers with Handle.
func (s *Server) WebhookMux() *http.ServeMux { return s.inner.WebhookMux() }
