package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"
)

func TestTLSSettings(t *testing.T) {
	const aes, chacha = tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256
	for _, tc := range []struct {
		name    string
		options Options
		// The client speaks TLS 1.2 with this one cipher suite.
		cipher uint16
		want   string
	}{
		{"the defaults", Options{}, aes, "h2"},
		{"no HTTP/2", Options{DisableHTTP2: true}, aes, "http/1.1"},
		{"TLS 1.3", Options{MinTLSVersion: tls.VersionTLS13}, aes, "protocol version"},
		{"a listed cipher", Options{CipherSuites: []uint16{chacha}}, chacha, "h2"},
		{"another cipher", Options{CipherSuites: []uint16{chacha}}, aes, "handshake failure"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s, roots := newTestServer(t, tc.options), x509.NewCertPool()
			s.start(t)
			roots.AppendCertsFromPEM(s.ca)
			conn, err := tls.Dial("tcp", s.options.Address, &tls.Config{
				RootCAs: roots, MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tc.cipher},
				NextProtos: []string{"h2", "http/1.1"},
			})
			var got string
			if err != nil {
				got = err.Error()
			} else {
				got = conn.ConnectionState().NegotiatedProtocol
				_ = conn.Close()
			}
			if !strings.Contains(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestWeakTLSIsRefused(t *testing.T) {
	for want, o := range map[string]Options{
		"TLS 1.1": {CertDir: ".", MinTLSVersion: tls.VersionTLS11},
		"RC4":     {CertDir: ".", CipherSuites: []uint16{tls.TLS_RSA_WITH_RC4_128_SHA}},
	} {
		if _, err := NewServer(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
