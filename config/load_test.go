package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/graft-k8s/graft/config"
)

const sample = `# Vault
provider:
  source: hashicorp/vault
  version: 5.10
include: ["vault_kv_*"]
exclude:
resources:
  vault_kv_secret: &kv
    pollInterval: 90s
    references:
      mount: {terraformName: vault_mount, attribute: path}
  vault_kv_secret_v2:
    <<: *kv
    versions: [{name: v1beta1, singletonLists: list}, {name: v1beta2}]
`

func sampleConfig() *config.Config {
	kv := config.Resource{PollInterval: 90 * time.Second, References: map[string]config.Reference{"mount": {TerraformName: "vault_mount", Attribute: "path"}}}
	v2 := kv
	v2.Versions = []config.Version{{Name: "v1beta1", SingletonLists: config.SingletonsAsLists}, {Name: "v1beta2"}}
	return &config.Config{
		File:      "graft.yaml",
		Provider:  config.Provider{Source: "hashicorp/vault", Version: "5.10"},
		Include:   []string{"vault_kv_*"},
		Resources: map[string]config.Resource{"vault_kv_secret": kv, "vault_kv_secret_v2": v2},
	}
}

func TestParseFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	written, err := sampleConfig().Marshal()
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":              sample,
		"CRLF":               strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":                "\uFEFF" + sample,
		"UTF-16":             utf16,
		"document markers":   "---\n" + sample + "---\n# nothing\n",
		"written by Marshal": string(written),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := config.Parse("graft.yaml", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(sampleConfig(), got, cmpopts.IgnoreUnexported(config.Config{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDefaults(t *testing.T) {
	c := sampleConfig()
	for name, want := range map[string]string{"vault_kv_secret_v2": "v1beta2 v1beta2", "vault_mount": "v1alpha1 v1alpha1"} {
		if r := c.Resource(name); r.StorageVersion+" "+r.ReconcileVersion != want {
			t.Errorf("%s stores %s and reconciles %s, want %s", name, r.StorageVersion, r.ReconcileVersion, want)
		}
	}
	c.File = filepath.Join("project", "graft.yaml")
	if got := c.Resolve("./bin/p"); got != filepath.Join("project", "bin", "p") {
		t.Errorf("a relative path became %s", got)
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                      "g: the file is empty; graft init writes one to start from",
		"domain: a\n---\ndomain: b":        "g:2: a second YAML document; a configuration is one document, for one provider or module",
		"provider:\n\tpath: x":             "g:2: not valid YAML: found character that cannot start any token; line 2 is indented with a tab; use spaces",
		"```yaml\ndomain: a\n```":          "g: not valid YAML: found character that cannot start any token; line 1 is a Markdown fence; remove it",
		"domain:\u00a0a\nscope: Both":      "g:2: not valid YAML: mapping values are not allowed in this context; line 1 has a no-break space; use a plain one",
		"format: 2\nnewKey: 1":             "g: format: the file has format 2, and this graft reads up to 1; use a newer graft",
		"- a":                              "g: expected keys and values, found a list",
		"domain: a\ndomain: b":             "g:2:1: domain: the key is already set on line 1",
		"inclde: []\nprovider: vault":      "g:1:1: inclde: unknown key; did you mean \"include\"?\ng:2:1: provider: expected keys and values, found \"vault\"",
		"include: vault_*":                 `g:1:1: include: expected a list, found "vault_*"`,
		"include:\n- a\n- '['":             `g:3:3: include[1]: "[" is not a valid glob`,
		"include:\n-\n":                    "g:2:2: include[0]: the item is empty",
		"scope: namespaced":                `g:1:1: scope: unknown value "namespaced"; did you mean "Namespaced"?`,
		"domain: Example.org":              `g:1:1: domain: "Example.org" is not a lower-case DNS name such as example.org`,
		"provider: {source: a/b, path: c}": "g:1:25: provider.path: set source or path, not both",
		"provider: &p {<<: *p}":            "g:1:1: provider: the mapping is merged into itself",

		"resources:\n  a:\n    pollInterval: 60":                                    `g:3:5: resources.a.pollInterval: expected a duration with its unit, such as 30s, 10m or 1h, found "60"`,
		"resources:\n  a:\n    timeouts: {read: -1s}":                               "g:3:16: resources.a.timeouts.read: -1s is negative",
		"resources:\n  a:\n    storageVersion: v1alpha2":                            `g:3:5: resources.a.storageVersion: unknown value "v1alpha2"; did you mean "v1alpha1"?`,
		"resources:\n  a:\n    references: {b: {}}":                                 "g:3:18: resources.a.references.b: terraformName is required",
		"resources:\n  a:\n    externalName: {}":                                    "g:3:5: resources.a.externalName: set attribute, template or both",
		"resources:\n  a:\n    externalName:\n      template: {{ .external_name }}": "g:4:7: resources.a.externalName.template: expected text, found keys and values; put text that starts with { in quotes",
	} {
		if _, err := config.Parse("g", []byte(text)); fmt.Sprint(err) != want {
			t.Errorf("%q:\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "resources:\n  a0: &a0 {kind: A}\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("  a%d: &a%d {<<: [*a%d, *a%d]}\n", i, i, i-1, i-1)
	}
	for want, text := range map[string]string{
		"g: the file is larger than 16 MiB":               strings.Repeat("#", config.MaxFileSize+1),
		"g: the file expands to more than 1000000 values": bomb,
	} {
		if _, err := config.Parse("g", []byte(text)); fmt.Sprint(err) != want {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse("g", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "g:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		written, err := c.Marshal()
		if err == nil {
			_, err = config.Parse("g", written)
		}
		if err != nil {
			t.Fatalf("%v\nin %s", err, written)
		}
	})
}
