package exporting

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

// providers are the provider blocks of an export, in order.
type providers struct {
	blocks   []providerBlock
	byConfig map[record.Ref]providerBlock
}

// providerBlock stands for one provider configuration.
type providerBlock struct {
	statefile.ProviderConfig
	provider *transfer.Provider
	config   cty.Value
}

func (b providerBlock) localName() string { return b.provider.API.Name }

func (b providerBlock) reference() string {
	return strings.TrimSuffix(b.localName()+"."+b.Alias.Name, ".")
}

func providersOf(ctx context.Context, resources []*resource) (*providers, error) {
	sources := map[*transfer.Provider]string{}
	for _, r := range resources {
		sources[r.Provider] = cmp.Or(sources[r.Provider], r.record.Source)
	}
	p, aliases := &providers{byConfig: map[record.Ref]providerBlock{}}, map[*transfer.Provider]names{}
	for _, r := range resources {
		if _, done := p.byConfig[r.Config]; done {
			continue
		}
		config, err := r.Provider.Configuration(ctx, r.Config)
		if err != nil {
			return nil, err
		}
		if aliases[r.Provider] == nil {
			aliases[r.Provider] = names{}
			sources[r.Provider] = chooseSource(r, sources[r.Provider])
		}
		if config.Plugin.Ephemeral != nil {
			r.note("%s takes ephemeral values, which its provider block lacks", r.Config)
		}
		block := providerBlock{statefile.ProviderConfig{Source: sources[r.Provider]}, r.Provider, config.Plugin.Value}
		if r.Config.Name != inputs.DefaultConfig || r.Config.Namespace != "" {
			block.Alias.Name = aliases[r.Provider].claim(identifier(r.Config.Name))
		}
		p.blocks, p.byConfig[r.Config] = append(p.blocks, block), block
	}
	slices.SortFunc(p.blocks, func(a, b providerBlock) int {
		return cmp.Or(cmp.Compare(a.localName(), b.localName()), cmp.Compare(a.Alias.Name, b.Alias.Name))
	})
	return p, nil
}

// mirrored matches the path of a binary in a provider mirror or in .terraform.
var mirrored = regexp.MustCompile(`/([^/]+\.[^/]+/[^/]+/[^/]+)/\d[^/]*/\w+_\w+/terraform-provider-[^/]+$`)

// chooseSource prefers the address that an import kept. Where nothing tells it, it assumes what Terraform would.
func chooseSource(r *resource, imported string) string {
	binary, _ := filepath.EvalSymlinks(r.Provider.Binary) // it has been run, so it exists
	known := []string{imported, r.Provider.Config.Provider.Source}
	if match := mirrored.FindStringSubmatch(filepath.ToSlash(binary)); match != nil {
		known = append(known, match[1])
	}
	for _, source := range known {
		if address, err := install.ParseAddress(source); err == nil {
			return address.String()
		}
	}
	address, _ := install.ParseAddress("hashicorp/" + r.Provider.API.Name) // a DNS label is a valid type
	r.note("nothing tells the source of provider %s, so both files say %s; set provider.source in graft.yaml", r.Provider.API.Name, address)
	return address.String()
}

func (p *providers) blockOf(r *resource) providerBlock { return p.byConfig[r.Config] }

func (p *providers) write(b *strings.Builder) {
	b.WriteString("terraform {\nrequired_providers {\n")
	for i, block := range p.blocks {
		if i > 0 && p.blocks[i-1].provider == block.provider {
			continue
		}
		fmt.Fprintf(b, "%s = {\nsource = %s\n", block.localName(), transfer.Literal(cty.StringVal(block.Source)))
		if version := block.provider.Version; version != "" {
			fmt.Fprintf(b, "version = %s\n", transfer.Literal(cty.StringVal(version)))
		}
		b.WriteString("}\n")
	}
	b.WriteString("}\n}\n")
	literal := transfer.HCLWriter{Substitute: func(cty.Path, cty.Value) (string, bool) { return "", false }, ForFile: true}
	for _, block := range p.blocks {
		fmt.Fprintf(b, "\nprovider %q {\n", block.localName())
		if block.Alias.Name != "" {
			fmt.Fprintf(b, "alias = %q\n\n", block.Alias.Name)
		}
		writeBody(b, literal, fieldtree.FromBlock(block.provider.Schema.Config().Block), nil, cty.UnknownAsNull(block.config))
		b.WriteString("}\n")
	}
}
