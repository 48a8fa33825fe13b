package install

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/graft-k8s/graft/internal/version"
)

const (
	maxDocument = 16 << 20
	maxPause    = time.Minute
)

// web makes requests over HTTPS only, with tokens, retries and a limit on silence.
type web struct {
	client   *http.Client
	settings *settings
	// The retries are for documents and for packages.
	retries, downloadRetries int
	silence                  time.Duration
	// loopback allows plain HTTP to this machine.
	loopback bool
}

func newWeb(transport http.RoundTripper, s *settings) (*web, error) {
	w := &web{settings: s, client: &http.Client{Transport: transport, CheckRedirect: checkRedirect}}
	var seconds int
	err := errors.Join(
		number("TF_REGISTRY_DISCOVERY_RETRY", 2, &w.retries),
		number("TF_PROVIDER_DOWNLOAD_RETRY", 2, &w.downloadRetries),
		number("TF_REGISTRY_CLIENT_TIMEOUT", 10, &seconds),
	)
	w.silence = time.Duration(max(seconds, 1)) * time.Second
	return w, err
}

func number(variable string, fallback int, into *int) (err error) {
	*into = fallback
	if text := os.Getenv(variable); text != "" {
		if *into, err = strconv.Atoi(text); err != nil || *into < 0 {
			return fmt.Errorf("%s is %q, not a whole number", variable, text)
		}
	}
	return nil
}

var errNotHTTPS = errors.New("only https is allowed")

func checkRedirect(next *http.Request, via []*http.Request) error {
	if next.URL.Host != via[0].URL.Host {
		next.Header.Del("Authorization")
	}
	switch {
	case next.URL.Scheme != "https":
		return errNotHTTPS
	case len(via) >= 10:
		return errors.New("too many redirects")
	}
	return nil
}

func isLoopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// redact drops the parts of a URL that may hold a secret.
func redact(u *url.URL) string {
	if u == nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// json fetches a document with the token of tokenHost, and returns its URL after redirects.
// For a 404 it returns errNotFound.
func (w *web) json(ctx context.Context, address, tokenHost string, into any) (*url.URL, error) {
	data, from, err := w.document(ctx, address, tokenHost)
	if status, ok := errors.AsType[*statusError](err); ok && status.code == http.StatusNotFound {
		return nil, errNotFound
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return nil, fmt.Errorf("%s does not follow the protocol: %w", redact(from), err)
	}
	return from, nil
}

// file fetches a part of a release. These never get a token.
func (w *web) file(ctx context.Context, address string) ([]byte, error) {
	data, _, err := w.document(ctx, address, "")
	return data, err
}

func (w *web) document(ctx context.Context, address, tokenHost string) (data []byte, from *url.URL, err error) {
	err = w.get(ctx, address, tokenHost, w.retries, func(r *http.Response) (err error) {
		from = r.Request.URL
		data, err = io.ReadAll(http.MaxBytesReader(nil, r.Body, maxDocument))
		return err
	})
	return data, from, err
}

// get hands a successful response to read. It starts over, read included, after a fault that may pass.
func (w *web) get(ctx context.Context, address, tokenHost string, retries int, read func(*http.Response) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	if request.URL.Scheme != "https" && (!w.loopback || !isLoopback(request.URL)) {
		return fmt.Errorf("%s: %w", redact(request.URL), errNotHTTPS)
	}
	request.Header.Set("User-Agent", "graft/"+version.String())
	if token, err := w.settings.token(ctx, tokenHost); err != nil {
		return err
	} else if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for attempt, pause := 0, 250*time.Millisecond; ; attempt, pause = attempt+1, min(2*pause, maxPause) {
		if err = w.once(request, read); err == nil {
			return nil
		}
		if status, ok := errors.AsType[*statusError](err); ok {
			status.tokenHost, pause = tokenHost, min(max(pause, status.retryAfter), maxPause)
		}
		if attempt >= retries || !mayPass(err) {
			return fmt.Errorf("%s: %w", redact(request.URL), err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (w *web) once(request *http.Request, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	watchdog := time.AfterFunc(w.silence, func() { cancel(fmt.Errorf("no answer for %s (TF_REGISTRY_CLIENT_TIMEOUT)", w.silence)) })
	defer watchdog.Stop()
	response, err := w.client.Do(request.WithContext(ctx))
	if err != nil {
		// Without the URL, which may be a signed one.
		return cmp.Or(context.Cause(ctx), errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return &statusError{code: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
	}
	watched := *response
	watched.Body = io.NopCloser(io.TeeReader(response.Body, counter(func(int) { watchdog.Reset(w.silence) })))
	if err := read(&watched); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// counter is a writer that only learns how much is written.
type counter func(n int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}

func mayPass(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code == http.StatusTooManyRequests || status.code >= 500
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	return !untrusted && !tooLarge && !errors.Is(err, errNotHTTPS)
}

type statusError struct {
	code       int
	retryAfter time.Duration
	tokenHost  string
}

func (e *statusError) Error() string {
	text := fmt.Sprint(e.code, " ", http.StatusText(e.code))
	if e.tokenHost != "" && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden) {
		text += fmt.Sprintf("; give a valid token for %s in %s, or run `tofu login %[1]s`", e.tokenHost, tokenVariable(e.tokenHost))
	}
	return text
}
