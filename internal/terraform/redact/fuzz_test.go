package redact

import (
	"strings"
	"testing"
)

// FuzzText checks that a secret is found and masked wherever it stands in a message.
func FuzzText(f *testing.F) {
	f.Add("correct horse", "password=", "&x")
	f.Add(`{"a": ["s3cr3t", ""]}`, "", "")
	f.Add("-----BEGIN KEY-----\nAAAABBBBCCCC\n-----END KEY-----\n", "", "-----")
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		var s Set
		s.Add(secret)
		message, trimmed := before+secret+after, strings.TrimSpace(secret)
		masked := s.Text(message)
		if len(trimmed) >= distinct && !s.Reveals(message) {
			t.Fatalf("%q is not found in %q", secret, message)
		}
		for shown := range strings.SplitSeq(masked, Mask) {
			if len(trimmed) > 3 && strings.Contains(shown, trimmed) {
				t.Fatalf("%q shows in %q", secret, masked)
			}
		}
	})
}
