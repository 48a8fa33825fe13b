package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ secret, message, want string }{
		{"hunter2", "bad password hunter2!", "bad password (sensitive)!"},
		{"hunter2\n", "xhunter2x", "x(sensitive)x"},
		{"ab", "table ab", "table (sensitive)"},
		{`{"user": {"keys": ["s3cr3t"]}}`, "key s3cr3t is revoked", "key (sensitive) is revoked"},
		{"-----BEGIN KEY-----\nAAAABBBBCCCC\n-----END KEY-----", "at AAAABBBBCCCC after -----BEGIN KEY-----", "at (sensitive) after -----BEGIN KEY-----"},
		{`{"token": "s3cr3t", "skip_check": "true"}`, "s3cr3t: want true", "(sensitive): want true"},
		{"abab", "ababab", "(sensitive)"},
		{"  ", "nothing  here", "nothing  here"},
	} {
		var s Set
		s.Add(c.secret)
		if got := s.Text(c.message); got != c.want {
			t.Errorf("with the secret %q: got %q, want %q", c.secret, got, c.want)
		}
	}
}

func TestNoSpellingSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "MARK" + rapid.String().Draw(t, "middle") + "MARK"
		inJSON, _ := json.Marshal(secret)
		encoded := base64.StdEncoding.EncodeToString([]byte(secret))
		var s Set
		s.Add(secret)
		got := s.Text(fmt.Sprintf("%s %[1]q %s %s %s %s", secret, inJSON, url.QueryEscape(secret), strings.Join(strings.Fields(secret), " "), encoded))
		if strings.Contains(got, "MARK") || strings.Contains(got, encoded[:8]) {
			t.Fatalf("%q shows through: %s", secret, got)
		}
	})
}

func TestASwitchAmongTheCredentialsHidesNoOtherSwitch(t *testing.T) {
	s := NewScreen(func(cty.Value) []cty.Path { return nil }, nil)
	s.Secrets.AddValue(cty.ObjectVal(map[string]cty.Value{"token": cty.StringVal("s3cr3t"), "skip_check": cty.StringVal("true")}))
	s.HideEchoes(cty.ObjectVal(map[string]cty.Value{"encrypted": cty.True, "echo": cty.StringVal("s3cr3t")}), "")
	if !slices.Equal(s.Hidden, []string{"echo"}) {
		t.Errorf("these are hidden: %v", s.Hidden)
	}
}

func TestScreen(t *testing.T) {
	text := cty.StringVal
	state := cty.ObjectVal(map[string]cty.Value{
		"password": text("correct horse"),
		"known":    text("in the spec"),
		"pin":      text("42"),
		"url":      text("db://me:correct%20horse@host"),
		"name":     text("in the spec"),
		"port":     cty.NumberIntVal(42),
		"rule":     cty.ListVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"header": text("x"), "kind": text("plain")})}),
	})
	s := NewScreen(func(cty.Value) []cty.Path {
		return []cty.Path{cty.GetAttrPath("password"), cty.GetAttrPath("known"), cty.GetAttrPath("pin")}
	}, nil)
	s.Learn(state)
	s.HideCopies(state, text("x"))
	s.HideEchoes(state, `{"name": "in the spec"}`)

	if want := []string{"rule.header", "url"}; !slices.Equal(s.Hidden, want) {
		t.Errorf("hidden: %q, want %q", s.Hidden, want)
	}
	rule := cty.GetAttrPath("rule")
	if got := [3]bool{s.Covers(rule), s.Touches(rule), s.Touches(rule.IndexInt(0).GetAttr("kind"))}; got != [3]bool{false, true, false} {
		t.Errorf("covers the block, touches it, touches its plain attribute: %v", got)
	}
	if !s.Exposes(state, "me:correct%20horse") || s.Exposes(state, "in the spec") {
		t.Error("a name exposes a secret if, and only if, it stands in no attribute that is shown")
	}
}

func BenchmarkHideEchoes(b *testing.B) {
	var secrets, plain []cty.Value
	for i := range 1000 {
		secrets, plain = append(secrets, cty.StringVal(fmt.Sprint("a secret value ", i))), append(plain, cty.StringVal(fmt.Sprint("an ordinary, longer value ", i)))
	}
	state := cty.ObjectVal(map[string]cty.Value{"secrets": cty.ListVal(secrets), "plain": cty.ListVal(plain)})
	s := NewScreen(func(cty.Value) []cty.Path { return []cty.Path{cty.GetAttrPath("secrets")} }, nil)
	s.Learn(state)
	for b.Loop() {
		s.HideEchoes(state, "")
	}
}
