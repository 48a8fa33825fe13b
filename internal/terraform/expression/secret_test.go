package expression_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/expression"
)

const canary = "canary-7f3a91"

func secretOf(text string) values {
	data := cty.MapVal(map[string]cty.Value{"k": cty.StringVal(text).Mark(expression.Sensitive)})
	return values{{Type: expression.Secret, Name: "s"}: data}
}

// visible spells out all of a result that others may be shown: the error, or the parts with no mark.
func visible(v cty.Value, err error) string {
	if err != nil {
		return err.Error()
	}
	var shown strings.Builder
	_ = cty.Walk(v, func(path cty.Path, part cty.Value) (bool, error) {
		if fmt.Fprintf(&shown, "%#v;", path); !part.IsMarked() && part.Type().IsPrimitiveType() {
			fmt.Fprintf(&shown, "%#v;", part)
		}
		return !part.IsMarked(), nil
	})
	return shown.String()
}

// checkNothingShows demands that what is visible of a result be the same whatever the secret is.
func checkNothingShows(t *testing.T, source string, secrets ...string) {
	t.Helper()
	var first string
	for _, secret := range secrets {
		v, err := evaluate(source, secretOf(secret))
		switch shown := visible(v, err); {
		case strings.Contains(strings.ToLower(shown), canary):
			t.Errorf("%s shows the secret: %s", source, shown)
		case err != nil || v.IsMarked():
		case first == "":
			first = shown
		case shown != first:
			t.Errorf("%s depends on the secret:\n%s\n%s", source, first, shown)
		}
	}
}

func TestNoFunctionShowsASecret(t *testing.T) {
	literal := regexp.MustCompile(`"(\\.|[^"\\])*"|\b\d+\b`)
	for _, source := range calls(t) {
		for _, at := range literal.FindAllStringIndex(source, -1) {
			original, err := evaluate("tostring("+source[at[0]:at[1]]+")", nil)
			if err != nil || strings.HasPrefix(source, "issensitive") {
				continue
			}
			text := original.AsString()
			checkNothingShows(t, source[:at[0]]+"secret.s.k"+source[at[1]:], text, text+"1", canary, text+canary)
		}
	}
	ciphertext, key := encrypted(t, canary)
	checkNothingShows(t, fmt.Sprintf("rsadecrypt(%q, secret.s.k)", ciphertext), key)
}

func TestNoExpressionShowsASecret(t *testing.T) {
	for _, source := range []string{
		`nonsensitive(secret.s.k)`, `can(regex("^c", secret.s.k))`, `try(tonumber(secret.s.k) * 0, 1)`,
		`try({a = 1}[secret.s.k], 2)`, `{a = 1, "10" = 2}[secret.s.k]`, `[for v in split("!", secret.s.k) : tonumber(v)]`,
		`{for v in split("!", "${secret.s.k}!${secret.s.k}") : v => 1}`, `secret.s.k == "a" ? {a = 1} : {(secret.s.k) = []}`,
		`templatestring("$${${secret.s.k}}", {})`, `[for v in split("!", secret.s.k) : issensitive(v) ? 1 : v]`,
		`concat([for v in [1] : v if secret.s.k == "a"]...)`, `merge([for v in [{a = 1}] : v if secret.s.k == "a"]...)`,
		`try([1][secret.s[lower("K")] == "a" ? 0 : 1], 2)`, `jsondecode(secret.s.k).x`,
	} {
		checkNothingShows(t, source, "a", "10", canary)
	}
	g := newGenerator(3)
	g.texts = `secret.s.k ; "a"`
	for range 2000 {
		checkNothingShows(t, g.expand("<any>", 3), "a", "10", canary)
	}
}

func TestOnlyWhatIsMadeFromASecretIsOne(t *testing.T) {
	v, err := evaluate(`{user = upper("app"), password = upper(secret.s.k)}`, secretOf("a"))
	if err != nil {
		t.Fatal(err)
	}
	if plain, secrets := expression.Unmark(v); plain.ContainsMarked() || len(secrets) != 1 || secrets[0].AsString() != "A" {
		t.Errorf("got %#v and the secrets %#v", plain, secrets)
	}
}
