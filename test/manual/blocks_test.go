package manual

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// check applies the general check for a block's language. Commands are run later, in the page's walk.
func (r *reader) check(b manual.Block) error {
	switch {
	case b.Language == "yaml":
		return r.checkYAML(b)
	case b.Language == "go":
		return r.compile(b)
	case b.Language == "hcl" && b.File() != "":
		r.modules = append(r.modules, b)
		scratch := newReader(r.t, r.world, r.page)
		scratch.saveModules(r.modules)
		return scratch.succeed("graft init --kind Example --module ./" + path.Dir(b.File()))
	case len(b.Commands()) == 0:
		return fmt.Errorf("nothing checks this block of language %q: add a check to the page's walk", b.Language)
	}
	return nil
}

func testUntrueBlocks(r *reader) {
	misspelt := object("random.random", "Password", "team", "a", "forProvider: {length: 8, size: 8}")
	for want, b := range map[string]manual.Block{
		"of language \"hcl":     {Language: "hcl", Text: "a = 1\n"},
		"of language \"console": {Language: "console", Text: "Plan: 1 to create.\n"},
		"no whole manifest":     {Language: "yaml", Text: "spec: {approvalPolicy: Manual}\n"},
		"forProvider.size":      {Language: "yaml", Text: misspelt},
		"vault_bucket":          {Language: "yaml", Text: "provider: {source: hashicorp/vault}\ninclude: [vault_bucket]\n"},
		"name at least one":     {Language: "yaml", Text: "providers: {}\n"},
		"undefined":             {Language: "go", Text: "var _ = webhook.Listen\n"},
	} {
		if err := r.check(b); err == nil || !strings.Contains(err.Error(), want) {
			r.t.Errorf("%s: got %v, want %q", b.Text, err, want)
		}
	}
}

// checkYAML tells by a block's top-level keys what it is, and gives it to the program that reads such files.
func (r *reader) checkYAML(b manual.Block) error {
	has := func(key string) bool { return strings.Contains("\n"+b.Text, "\n"+key+":") }
	// The block has a folder of its own, so that the page's commands do not find it.
	scratch := newReader(r.t, r.world, r.page)
	var command string
	switch {
	case has("apiVersion"):
		return r.admit(b.Text)
	case has("provider"):
		scratch.Save("terraform-provider-vault/docs/resources/mount.md", "* `path` - (Required) Where it is mounted.\n")
		scratch.fill("https://mirror.example.com/providers/", string(r.mirror))
		scratch.Save("project/graft.yaml", scratch.filled(b.Text))
		command = "graft generate --config project/graft.yaml --out generated"
	case has("module"):
		scratch.saveModules(r.modules)
		scratch.Save(b.File(), b.Text)
		command = "graft init --config " + b.File()
	case has("providers"):
		scratch.Save("values.yaml", b.Text)
		command = fmt.Sprintf("helm template graft %q --values values.yaml", checkout("charts/graft"))
	default:
		return errors.New("this is no whole manifest, graft.yaml or file of chart values")
	}
	return scratch.succeed(command)
}

func (r *reader) succeed(command string) error {
	if out, err := r.Try(command); err != nil {
		return errors.New(out)
	}
	return nil
}

func (r *reader) saveModules(files []manual.Block) {
	for _, b := range files {
		r.Save(b.File(), b.Text)
	}
}

// admit has the API server and graft's webhook check manifests, which must draw no warning either.
func (r *reader) admit(manifests string) (refusal error) {
	testenv.Eventually(r.t, func() error {
		out, err := r.cluster.Kubectl(r.t, manifests, "apply", "--server-side", "--force-conflicts",
			"--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
		// On a busy machine the provider may be too late for admission.
		if strings.Contains(out, "could not validate this object now") {
			return errors.New(out)
		}
		if err != nil {
			refusal = errors.New(out)
		}
		return nil
	})
	return refusal
}

// imports has the packages that Go blocks may use, by their names there.
var imports = map[string]string{
	"context": "context", "strings": "strings", "corev1": "k8s.io/api/core/v1",
	"metav1": "k8s.io/apimachinery/pkg/apis/meta/v1", "rest": "k8s.io/client-go/rest",
	"typedcorev1": "k8s.io/client-go/kubernetes/typed/core/v1",
	"config":      "github.com/graft-k8s/graft/config",
	"conversion":  "github.com/graft-k8s/graft/conversion",
	"webhook":     "github.com/graft-k8s/graft/webhook",
}

// compile builds a block's declarations as a package of this module.
func (r *reader) compile(b manual.Block) error {
	source := "package example\n"
	for name, path := range imports {
		if regexp.MustCompile(`\b` + name + `\.[A-Z]`).MatchString(b.Text) {
			source += fmt.Sprintf("import %s %q\n", name, path)
		}
	}
	const file = "test/manual/example/example.go"
	replace := map[string]string{checkout(file): filepath.Join(r.Dir, "example.go.txt")}
	r.Save("example.go.txt", source+b.Text)
	r.Save("overlay.json", string(session.Must(json.Marshal(struct{ Replace map[string]string }{replace}))(r.t)))
	build := exec.Command("go", "build", "-overlay", filepath.Join(r.Dir, "overlay.json"), "./"+filepath.Dir(file))
	build.Dir = checkout(".")
	if out, err := build.CombinedOutput(); err != nil {
		return errors.New(string(out))
	}
	return nil
}
