package redact

import (
	"strings"
	"testing"
)

func TestAPublicKeyDoesNotRevealItsPrivateKey(t *testing.T) {
	const public, private = "AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYA", "c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"
	var s Set
	s.Add("-----BEGIN OPENSSH PRIVATE KEY-----\n" + public + "\n" + private + "\n-----END OPENSSH PRIVATE KEY-----\n")
	if s.Reveals("ecdsa-sha2-nistp256 " + public) {
		t.Error("the public key counts as a secret")
	}
	if !s.Reveals(public + "\r\n" + private) {
		t.Error("the private key without its armour does not")
	}
	if text := s.Text("bad line " + private); strings.Contains(text, private) {
		t.Errorf("a line of it stays in %q", text)
	}
}
