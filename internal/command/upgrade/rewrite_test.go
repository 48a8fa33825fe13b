package upgrade

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/config"
)

func rewritten(text string) (string, error) {
	cfg := copyConfig(must(config.Parse("graft.yaml", []byte(text))))
	r := cfg.Resources["x_a"]
	r.Versions, r.StorageVersion = append(cfg.Resource("x_a").Versions, config.Version{Name: "v2"}), ""
	cfg.Provider.Version, cfg.Resources["x_a"] = "5.10", r
	edited, err := rewrite([]byte(text), cfg)
	return string(edited), err
}

func TestRewriteKeepsTheRest(t *testing.T) {
	const before = `---
# Ours.
provider:
    source: acme/x
    version: '5.9'   # see the changelog

resources:
    x_a:
        versions:
        - name: v1   # the first

        storageVersion: v1
        kind: A
    # Another.
    x_b: {kind: B}
`
	after := strings.NewReplacer("'5.9'   #", "'5.10' #", "# the first\n", "# the first\n        - name: v2\n", "        storageVersion: v1\n", "").Replace(before)
	for name, saved := range map[string]func(string) string{
		"plain":          func(s string) string { return s },
		"CRLF":           func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"line separator": func(s string) string { return strings.Replace(s, "# Ours.", "# Ours.\u2028", 1) },
		"BOM":            func(s string) string { return byteOrderMark + s },
	} {
		if d := cmp.Diff(saved(after), must(rewritten(saved(before)))); d != "" {
			t.Errorf("%s (-want +got):\n%s", name, d)
		}
	}
}

// rewrite itself checks that the result says what was meant.
func TestRewriteTakesAnyLayout(t *testing.T) {
	for _, text := range []string{
		`{"provider": {"source": "acme/x"}}`,
		"provider: {source: acme/x, version: 5.9}",
		"provider:\n  source: acme/x\nresources:\n",
		"provider:\n  source: acme/x\nresources:\n  x_a:\n...\n",
		"resources: {\n  x_a: {versions: [{name: v1}]}\n}\nprovider:\n  source: acme/x\n",
		"provider:\n  source: acme/x\nversions: &v [{name: v1}]\nresources:\n  x_a:\n    versions: *v\n",
	} {
		if got, err := rewritten(text); err != nil {
			t.Errorf("%q became %q: %v", text, got, err)
		}
	}
}

func TestRewriteDoesNotReachThroughAnAnchor(t *testing.T) {
	_, err := rewritten("provider:\n  source: acme/x\nresources:\n  x_a:\n    versions: &v\n      - name: v1\n  x_b:\n    versions: *v\n")
	if err == nil || !strings.Contains(err.Error(), "anchors") {
		t.Errorf("got %v", err)
	}
}
