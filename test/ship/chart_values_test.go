//go:build linux

package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

const oneProvider = "providers: {google: {config: {provider: {source: hashicorp/google-beta, version: 7.10.0}}}}\n"

func TestChartRefusesBadValues(t *testing.T) {
	const source = "source: hashicorp/vault"
	for values, want := range map[string]string{
		"providers: {}": "name at least one",
		"provider: {}":  "provider",
		"providers: {vault: {config: {provider: {" + source + "}}}}":                        "give a lock, or a whole version",
		"providers: {vault: {config: {provider: {" + source + ", version: 5.10}}}}":         "provider.version: put the value in quotes",
		"providers: {vault: {config: {provider: {" + source + ", versin: 5.9.0}}}}":         "config.provider.versin: no such key",
		"providers: {vault: {config: 'resources: {a: {versions: [{naem: v1}]}}'}}":          "resources.a.versions[0].naem: no such key",
		"providers: {vault: {config: {include: [a]}}}":                                      "set provider.source",
		"providers: {vault: {config: 'a: ['}}":                                              "providers.vault.config: error converting YAML",
		"providers: {vault: {config: {provider: {path: /a, name: b}}}}":                     "the key must be the provider's name",
		"providers: {vault: {config: {provider: {" + source + "}}, lock: {hashes: {a: }}}}": "no hash for the nodes",
		"providers: {safe: {config: {provider: {" + source + ", version: 5.9.0}}}}":         "rename it to vault, or set config.provider.name: safe",
		"providers: {vault: {config: {include: vault_mount}}}":                              "config.include: expected a list, found one value",
		"providers: {vault: {config: 'provider: hashicorp/vault'}}":                         "config.provider: expected keys and values",
		"providers: {vault: {config: {provider: {" + source + "}}, lock: {version: 5.10}}}": "lock.version: put the value in quotes",

		oneProvider + "replicas:":                              "replicas is empty",
		oneProvider + "shutdownGraceSeconds:":                  "shutdownGraceSeconds is empty",
		oneProvider + "image:":                                 "image.repository is empty",
		oneProvider + "image: {tag: 1.10}":                     "image.tag: put the value in quotes",
		oneProvider + "env: [{name: PORT, value: 8080}]":       "env[0].value: put the value in quotes",
		oneProvider + "podLabels: {app.kubernetes.io/name: a}": "the chart finds its pods by app.kubernetes.io/name",
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "values.yaml"), values)
		fail(t, dir, helm(t, "template", chartDir(), "--values=values.yaml"), want)
	}
}

func TestChartRefusesBadModules(t *testing.T) {
	const config, lock = `config: "module: {source: ./a, kind: Queue}\nvariables: {a: {value: 1}}"`, `lock: "kind: Queue"`
	for module, want := range map[string]string{
		"queue: {" + config + "}":                                "lock",
		"topic: {" + config + ", " + lock + "}":                  "the key must be config's module.kind in lower case",
		"queue: {" + config + `, lock: "kind: Topic"}`:           "is not the lock of the kind Queue",
		`queue: {config: "module: {knd: Queue}", ` + lock + "}":  "module.knd: no such key",
		"queue: {config: {module: {kind: Queue}}, " + lock + "}": "config",

		"queue: {" + config + `, lock: "{kind: Queue, revisions: [{sources: [{source: ./a, hash: b}]}]}"}`: "graft.modules/3e23e8160039594a.zip",
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "values.yaml"), oneProvider+"modules: {"+module+"}")
		fail(t, dir, helm(t, "template", chartDir(), "--values=values.yaml"), want)
	}
}

func TestChartTakesFilesAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "graft.yaml"),
		"\ufeff# {{ no template }}\r\nprovider:\r\n  source: a/b\r\n  version: 5.10.0\r\ndomain: example.org\r\n")
	out := succeed(t, dir, helm(t, "template", "graft", chartDir(), "--set-file=providers.b.config=graft.yaml"))
	contains(t, out, `# {{ no template }}\r\nprovider:`, ".b.m.example.org")
}

// Commenting out what is under a key leaves it empty.
func TestChartTakesEmptyKeys(t *testing.T) {
	const empty = "image: {tag: , digest: , pullSecrets: }\nargs:\nenv:\nenvFrom:\ncertificates:\nvolumes:\nvolumeMounts:\n" +
		"serviceAccount:\nrbac:\nmonitoring:\npodLabels:\npodAnnotations:\nnodeSelector:\ntolerations:\npriorityClassName:\n"
	render := func(values string) string {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "values.yaml"), values)
		return succeed(t, dir, helm(t, "template", "graft", chartDir(), "--values=values.yaml"))
	}
	if diff := cmp.Diff(render(oneProvider), render(oneProvider+empty)); diff != "" {
		t.Errorf("(-absent +empty):\n%s", diff)
	}
}

func helm(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(tool.Path(t, "helm"), args...)
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "KUBECONFIG=", "KUBERNETES_SERVICE_HOST=")
	return cmd
}

func chartDir() string { return filepath.Join(tool.Root(), "charts", "graft") }
