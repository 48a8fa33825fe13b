// Package providerdocs reads, from a provider's Markdown documentation, what its schema leaves out:
// descriptions, references between types, and example values.
package providerdocs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
	"github.com/graft-k8s/graft/internal/textfile"
)

const (
	maxPage = 4 << 20
	// maxDepth is how deep descriptions go. Only types that nest in themselves go deeper, with thousands of paths.
	maxDepth = 6
)

// Folder is a provider's documentation.
type Folder struct {
	// pages holds each file under its name up to the first dot, after its mode's prefix.
	pages map[string]string
}

// sections are the folders of a provider's docs.
var sections = map[string]tfschema.Mode{
	"r": tfschema.Managed, "resources": tfschema.Managed, "d": tfschema.Data, "data-sources": tfschema.Data,
	"ephemeral-resources": tfschema.Ephemeral,
}

// Open takes a provider's repository, or its docs or website/docs folder, in either of the registry's layouts.
func Open(dir string) (*Folder, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("reading the provider's docs: %w", err)
	}
	for _, docs := range []string{"", "website/docs", "docs"} {
		f := &Folder{pages: map[string]string{}}
		for section, mode := range sections {
			entries, _ := os.ReadDir(filepath.Join(dir, docs, section))
			for _, entry := range entries {
				if extension := filepath.Ext(entry.Name()); extension == ".md" || extension == ".markdown" {
					name, _, _ := strings.Cut(entry.Name(), ".")
					name = mode.Prefix() + name
					f.pages[name] = max(f.pages[name], filepath.Join(dir, docs, section, entry.Name()))
				}
			}
		}
		if len(f.pages) > 0 {
			return f, nil
		}
	}
	return nil, fmt.Errorf("%s holds no provider's docs: they are Markdown files in docs/resources or website/docs/r", dir)
}

// read returns an empty page for a kind that has none.
func (f *Folder) read(k *kind.Kind, blocks map[string]bool) (page, error) {
	_, short, _ := strings.Cut(k.TypeName(), "_")
	path := cmp.Or(f.pages[k.TerraformName], f.pages[k.Mode.Prefix()+short])
	if path == "" {
		return page{}, nil
	}
	text, err := textfile.Read(path, maxPage)
	return parsePage(strings.ToValidUTF8(string(text), "\uFFFD"), blocks), err
}

// Example returns the values of the kind's first example, by Terraform name, or a null if there is none.
func (f *Folder) Example(k *kind.Kind) (cty.Value, error) {
	p, err := f.read(k, nil)
	if bodies := p.examples(k.TerraformName); len(bodies) > 0 {
		return value(bodies[0]), nil
	}
	return cty.NullVal(cty.DynamicPseudoType), err
}

// Enrich returns a copy of cfg with the descriptions and references of the API's kinds that neither cfg nor the
// schema has. The API is the one that cfg gives.
func (f *Folder) Enrich(cfg *config.Config, api *kind.API, provider *tfschema.Provider) (*config.Config, error) {
	kinds := slices.CompactFunc(slices.Clone(api.Kinds), func(a, b *kind.Kind) bool { return a.TerraformName == b.TerraformName })
	settings, err := parallel.Map(context.Background(), kinds, func(k *kind.Kind) (config.Resource, error) {
		return f.enrich(k, cfg.Resources[k.TerraformName], provider)
	})
	if err != nil {
		return nil, err
	}
	enriched := *cfg
	enriched.Resources = clone(cfg.Resources)
	for i, k := range kinds {
		if len(settings[i].Fields)+len(settings[i].References) > 0 {
			enriched.Resources[k.TerraformName] = settings[i]
		}
	}
	return &enriched, nil
}

func clone[V any](m map[string]V) map[string]V {
	c := make(map[string]V, len(m))
	maps.Copy(c, m)
	return c
}

func (f *Folder) enrich(k *kind.Kind, settings config.Resource, provider *tfschema.Provider) (config.Resource, error) {
	blocks, parents := map[string]bool{}, map[string][]string{}
	walk(k.Tree(), nil, func(path []string, field *fieldtree.Field) {
		name := field.TerraformName
		blocks[name] = blocks[name] || field.Type.Inner().Base == fieldtree.Object
		if !slices.Contains(parents[name], parent(path)) {
			parents[name] = append(parents[name], parent(path))
		}
	})
	p, err := f.read(k, blocks)
	seen := map[string][]config.Reference{}
	for _, body := range p.examples(k.TerraformName) {
		gatherReferences(body, "", seen)
	}
	settings.Fields, settings.References = clone(settings.Fields), clone(settings.References)
	walk(k.Tree(), nil, func(path []string, field *fieldtree.Field) {
		key := strings.Join(path, ".")
		if text := p.describe(parent(path), field.TerraformName, len(parents[field.TerraformName]) == 1); text != "" && field.Description == "" {
			set := settings.Fields[key]
			set.Description = text
			settings.Fields[key] = set
		}
		if ref, ok := commonestReference(seen[key]); ok && canRefer(field) && canBeRead(provider, ref) {
			settings.References[key] = ref
		}
	})
	return settings, err
}

func parent(path []string) string {
	if len(path) < 2 {
		return ""
	}
	return path[len(path)-2]
}

func walk(t *fieldtree.Type, above []string, visit func(path []string, f *fieldtree.Field)) {
	for _, f := range t.Inner().Fields {
		// A setting's path could not name such a field.
		if strings.ContainsAny(f.TerraformName, ".[") {
			continue
		}
		path := append(above, f.TerraformName)
		if visit(path, f); len(path) < maxDepth {
			walk(f.Type, path, visit)
		}
	}
}

func canRefer(f *fieldtree.Field) bool {
	return f.CanRefer() && f.Reference == nil && !f.Sensitive
}

// canBeRead leaves out sensitive attributes: passing one on is for the operator to decide.
func canBeRead(provider *tfschema.Provider, ref config.Reference) bool {
	target, err := provider.Resource(ref.TerraformName)
	if err != nil {
		return false
	}
	a := target.Block.Attribute(ref.Attribute)
	return a != nil && a.Type.IsPrimitiveType() && !a.Sensitive && !a.WriteOnly
}
