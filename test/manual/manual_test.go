// Package manual holds every example in the manual to account.
//
// Each YAML and Go block is checked by itself, each command is parsed, and each page is followed from top to bottom
// in a shell. So a new block is run unless the page's walk says otherwise, and one that nothing checks fails.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// walk is what following a page takes, beyond what the page says.
type walk struct {
	// slow leaves the walk to make e2e-manual.
	slow bool
	// prepare makes what the page takes for granted.
	prepare func(*reader)
	// commands take the place of typing each command that contains their key.
	commands map[string]step
	// blocks take the place of the general check for each block that contains their key.
	blocks map[string]func(*reader, manual.Block)
}

type step func(*reader, manual.Command)

// tutorial is followed by TestTutorial in test/ship, which can stand in for a kubelet.
const tutorial = "docs/getting-started/tutorial.md"

var walks = map[string]walk{
	"README.md":                         readme,
	"docs/guides/adopt.md":              adopt,
	"docs/guides/aws.md":                cloud("aws"),
	"docs/guides/azure.md":              cloud("azurerm"),
	"docs/guides/backup.md":             backupAndRestore,
	"docs/guides/connection-secrets.md": connectionSecrets,
	"docs/guides/google.md":             cloud("google"),
	"docs/guides/providers.md":          providers,
	"docs/guides/rename.md":             rename,
	"docs/guides/status.md":             status,
	"docs/guides/troubleshooting.md":    troubleshooting,
	"docs/guides/approval.md":           approval,
	"docs/architecture.md":              architecture,
	"docs/guides/check.md":              check,
	"docs/guides/conversions.md":        conversions,
	"docs/guides/from-upjet.md":         fromUpjet,
	"docs/guides/generate.md":           generate,
	"docs/guides/gitops.md":             gitOps,
	"docs/guides/graft-gen.md":          graftGen,
	"docs/guides/helm.md":               helm,
	"docs/guides/install.md":            install,
	"docs/reference/kinds.md":           kinds,
	"docs/guides/migrate.md":            migrate,
	"docs/guides/modules.md":            modules,
	"docs/guides/operating.md":          operating,
	"docs/guides/package.md":            packaging,
	"docs/guides/plan.md":               plan,
	"docs/reference/plan-output.md":     planOutput,
	"docs/guides/self-service.md":       selfService,
	"docs/guides/replacing.md":          replacing,
	"docs/guides/resources.md":          resources,
	"docs/guides/terraform.md":          terraform,
	tutorial:                            {blocks: map[string]func(*reader, manual.Block){"kind: App\nmetadata": nil}},
	"docs/guides/upgrading.md":          upgrading,
	"docs/guides/webhooks.md":           webhooks,
	"examples/module/README.md":         moduleExample,
	"examples/operator/README.md":       {commands: map[string]step{"": notRun("the example's own test does that")}},
	"examples/stack/README.md":          stack,
}

func pages(t *testing.T) (pages []manual.Page) {
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "examples/*/README.md"} {
		for _, path := range session.Must(fs.Glob(os.DirFS(tool.Root()), pattern))(t) {
			pages = append(pages, manual.Read(t, path))
		}
	}
	return pages
}

// match returns the value whose key the text contains.
func match[V any](t *testing.T, byKey map[string]V, text string) (value V, found bool) {
	for key, v := range byKey {
		if strings.Contains(text, key) {
			if found {
				t.Fatalf("several keys match %s", text)
			}
			value, found = v, true
		}
	}
	return value, found
}

// newMirror has the providers that every page may use, and further ones.
func newMirror(t *testing.T, further ...string) manual.Mirror {
	usual := []string{"random", "time", "tls", "tls-3.1.0", "vault", "postgresql"}
	return manual.NewMirror(t, t.TempDir(), append(usual, further...)...)
}

func TestPages(t *testing.T) {
	shared := newWorld(t, newMirror(t))
	for _, page := range pages(t) {
		// The pages use the same names in one cluster, so they take turns.
		t.Run(page.Path, func(t *testing.T) {
			w, r := walks[page.Path], newReader(t, shared, page)
			for _, block := range page.Blocks {
				if _, own := match(t, w.blocks, block.Text); own {
					continue
				}
				if err := r.check(block); err != nil {
					t.Errorf("%s: %v", block.Position, err)
				}
			}
			if page.Path != tutorial && !w.slow && !t.Failed() {
				r.follow(w)
			}
		})
	}
	t.Run("untrue blocks", func(t *testing.T) { testUntrueBlocks(newReader(t, shared, manual.Page{})) })
}

func (r *reader) follow(w walk) {
	if w.prepare != nil {
		w.prepare(r)
	}
	for _, block := range r.page.Blocks {
		if block.File() != "" {
			r.Save(block.File(), r.filled(block.Text))
		}
		if check, own := match(r.t, w.blocks, block.Text); own {
			check(r, block)
			continue
		}
		for _, command := range block.Commands() {
			if step, own := match(r.t, w.commands, command.Text); own {
				step(r, command)
			} else if strings.Contains(command.Text, "go test ") || strings.HasPrefix(command.Text, "make bench") {
				notRun("it runs the project's own tests or benchmarks")(r, command)
			} else {
				r.enter(command)
			}
		}
	}
}

func TestWalksFitTheirPages(t *testing.T) {
	for path, w := range walks {
		blocks := manual.Read(t, path).Blocks
		need := func(key string) {
			if !slices.ContainsFunc(blocks, func(b manual.Block) bool { return strings.Contains(b.Text, key) }) {
				t.Errorf("no block of %s contains %q", path, key)
			}
		}
		for key := range w.commands {
			need(key)
		}
		for key := range w.blocks {
			need(key)
		}
	}
}

// notRun is for a command that is only parsed.
func notRun(reason string) step {
	return func(r *reader, c manual.Command) { r.t.Logf("not run, as %s: %s", reason, c.Text) }
}

// after enters a command once the test has done what the prose asks for.
func after(prepare func(*reader)) step {
	return func(r *reader, c manual.Command) {
		prepare(r)
		r.enter(c)
	}
}

func checkout(path string) string { return filepath.Join(tool.Root(), path) }
