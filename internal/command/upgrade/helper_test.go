package upgrade

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/freeze"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/crd/crddiff"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// failer is a test or a property.
type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// schemas gives each type's fields as "path type flags", with commas between them. A block comes before its fields.
type schemas map[string]string

var (
	attributeTypes = map[string]cty.Type{
		"string": cty.String, "number": cty.Number, "bool": cty.Bool, "any": cty.DynamicPseudoType,
		"strings": cty.List(cty.String), "stringset": cty.Set(cty.String), "stringmap": cty.Map(cty.String),
	}
	blockTypes = map[string]tfschema.NestedBlock{
		"blocks": {Nesting: tfschema.List}, "singleton": {Nesting: tfschema.List, MaxItems: 1},
		"block": {Nesting: tfschema.Single}, "blockmap": {Nesting: tfschema.Map},
	}
)

func schemaOf(fields string) *tfschema.Schema {
	blocks := map[string]*tfschema.Block{"": {}}
	for field := range strings.SplitSeq(fields, ",") {
		words := strings.Fields(field)
		if len(words) == 0 {
			continue
		}
		dot := strings.LastIndexByte(words[0], '.')
		parent, name := blocks[words[0][:max(dot, 0)]], words[0][dot+1:]
		if nested, ok := blockTypes[words[1]]; ok {
			nested.Name, nested.Block = name, new(tfschema.Block)
			parent.Blocks, blocks[words[0]] = append(parent.Blocks, &nested), nested.Block
			slices.SortFunc(parent.Blocks, func(a, b *tfschema.NestedBlock) int { return strings.Compare(a.Name, b.Name) })
			continue
		}
		a := &tfschema.Attribute{Name: name, Type: attributeTypes[words[1]], Description: "About " + name + "."}
		a.Required, a.Computed, a.Sensitive = slices.Contains(words, "required"), slices.Contains(words, "computed"), slices.Contains(words, "sensitive")
		a.Optional = !a.Required && !a.Computed
		parent.Attributes = append(parent.Attributes, a)
		slices.SortFunc(parent.Attributes, func(a, b *tfschema.Attribute) int { return strings.Compare(a.Name, b.Name) })
	}
	return &tfschema.Schema{Block: blocks[""]}
}

func (s schemas) provider() *tfschema.Provider {
	resources := map[string]tfschema.Loader{}
	for name, fields := range s {
		if name != history.ConfigRelease {
			resources[name] = func() (*tfschema.Schema, error) { return schemaOf(fields), nil }
		}
	}
	return tfschema.NewProvider(schemaOf(s[history.ConfigRelease]), resources, nil)
}

// folder is a project on disk.
type folder struct{ file string }

const preamble = "provider: {source: acme/x}\n"

// release writes a project and freezes it.
func release(t *testing.T, settings string, s schemas) folder {
	t.Helper()
	f := folder{filepath.Join(t.TempDir(), "graft.yaml")}
	f.write(preamble + settings)
	files := output.New()
	if err := freeze.Stage(files, f.config().FrozenDir(), must(f.open(s))); err != nil {
		t.Fatal(err)
	}
	must(files.Commit())
	return f
}

func (f folder) write(text string) {
	if err := os.WriteFile(f.file, []byte(text), 0o600); err != nil {
		panic(err)
	}
}

func (f folder) settings() string {
	return strings.TrimPrefix(string(must(os.ReadFile(f.file))), preamble)
}
func (f folder) config() *config.Config     { return must(config.Load(f.file)) }
func (f folder) released() history.Releases { return must(freeze.Open(f.config().FrozenDir())) }

func (f folder) open(s schemas) (*kind.API, error) {
	return kind.NewReleased(f.config(), s.provider(), f.released())
}

func (f folder) prepare(s schemas, renames, drop []string) (*Plan, error) {
	return Prepare(f.config(), f.released(), s.provider(), must(ParseAnswers(renames, drop)))
}

func write(plan *Plan) output.Result {
	files := output.New()
	if err := plan.Stage(files); err != nil {
		panic(err)
	}
	return must(files.Commit())
}

func crds(api *kind.API) (all []*crddiff.CRD) {
	add := func(c *crd.CRD, err error) {
		all = append(all, new(crddiff.CRD))
		if err := json.Unmarshal(must(c, err).AppendJSON(nil), all[len(all)-1]); err != nil {
			panic(err)
		}
	}
	for _, k := range api.Kinds {
		add(k.CRD())
	}
	for _, k := range api.Configs {
		add(k.CRD())
	}
	return all
}

// apply writes a plan, and checks what must hold after any upgrade.
func (f folder) apply(t failer, plan *Plan, before, after schemas) {
	t.Helper()
	old := crds(must(f.open(before)))
	write(plan)
	api, err := f.open(after)
	if err != nil {
		t.Fatalf("the project does not open: %v\n%s", err, f.settings())
	}
	for _, change := range crddiff.Sets(old, crds(api)) {
		if change.Breaking && (len(plan.Dropped) == 0 || change.Message != "CRD removed") {
			t.Fatalf("a breaking change: %s\n%s", change, plan.Report())
		}
	}
	if err := api.CheckRoundTrips(context.Background(), 1, 10); err != nil {
		t.Fatalf("%v", err)
	}
	if again := must(f.prepare(after, nil, nil)); len(again.Changed) > 0 || write(again).Written > 0 {
		t.Fatalf("a second upgrade changes something:\n%s", again.Report())
	}
}
