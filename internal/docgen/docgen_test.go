package docgen

import "testing"

func TestSentence(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "",
		"graft's and the objects' own\nwords": "graft's and the objects' own words.",
		"with --out, write DIR/<kind>.yaml.":  "With `--out`, write `DIR/<kind>.yaml`.",
		"run 'tofu plan' or `graft plan -f`":  "Run `tofu plan` or `graft plan -f`.",
		"forProvider (see spec.config) 1.31":  "`forProvider` (see `spec.config`) 1.31.",
		"on macOS, '-' is not - alone":        "On macOS, `-` is not - alone.",
	} {
		if got := Sentence(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestTableEscapesBars(t *testing.T) {
	got := Table([]string{"a", "b"}, [][]string{{"x | y", "z"}})
	if want := "| a | b |\n| --- | --- |\n| x \\| y | z |"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
