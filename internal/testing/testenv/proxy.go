package testenv

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Proxy stands between a program and the API server, to count its requests and to interfere with them.
type Proxy struct {
	// Kubeconfig is a file that leads through the proxy.
	Kubeconfig string

	server   *httptest.Server
	mu       sync.Mutex
	requests []Request
	taken    int
	meddle   func(r Request, forward func()) (answer bool)
}

// Request is one request other than a watch. Status is zero until it is answered.
type Request struct {
	Method, Path string
	Body         []byte
	Status       int
}

// StartProxy starts a proxy that stops with the test.
func (c *Cluster) StartProxy(t testing.TB) *Proxy {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	upstream := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0)}
	if upstream.Transport, err = rest.TransportFor(c.Config); err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.serve(upstream, w, r) }))
	t.Cleanup(func() {
		p.Disconnect()
		p.server.Close()
	})
	err = clientcmd.WriteToFile(api.Config{
		Clusters: map[string]*api.Cluster{"proxy": {Server: p.server.URL}}, Contexts: map[string]*api.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, p.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *Proxy) serve(upstream http.Handler, w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("watch") == "true" {
		upstream.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request, answer := Request{Method: r.Method, Path: r.URL.Path, Body: body}, httptest.NewRecorder()
	forward := func() {
		upstream.ServeHTTP(answer, r)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.requests = append(p.requests, Request{r.Method, r.URL.Path, body, answer.Code})
	}
	p.mu.Lock()
	meddle := p.meddle
	p.mu.Unlock()
	if meddle == nil {
		forward()
	} else if !meddle(request, forward) {
		panic(http.ErrAbortHandler)
	}
	for name, values := range answer.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // the client may have been killed
}

// Meddle has f decide on each request from now on: it may call forward, and says whether the client
// gets the answer or a broken connection. With nil, all requests pass.
func (p *Proxy) Meddle(f func(r Request, forward func()) (answer bool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meddle = f
}

// Disconnect breaks every open connection, watches too.
func (p *Proxy) Disconnect() { p.server.CloseClientConnections() }

// Take returns the requests that were forwarded since the last Take, except those for leases and graft's own
// rights, which never cease.
func (p *Proxy) Take() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	fresh := slices.Clone(p.requests[p.taken:])
	p.taken = len(p.requests)
	return slices.DeleteFunc(fresh, func(r Request) bool {
		return strings.Contains(r.Path, "/leases") || strings.HasSuffix(r.Path, "/selfsubjectaccessreviews")
	})
}

// All returns every request that was forwarded.
func (p *Proxy) All() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}
