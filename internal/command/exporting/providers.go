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

// providerUse is a need for a provider configuration.
type providerUse struct {
	provider *transfer.Provider
	config   record.Ref
	// source is the provider's address, if a module or an import has given one.
	source string
	*notes
}

func providersOf(ctx context.Context, uses []providerUse) (*providers, error) {
	sources := map[string]string{}
	for _, u := range uses {
		sources[u.provider.API.Name] = cmp.Or(sources[u.provider.API.Name], u.source)
	}
	p, aliases := &providers{byConfig: map[record.Ref]providerBlock{}}, map[string]names{}
	for _, u := range uses {
		if _, done := p.byConfig[u.config]; done {
			continue
		}
		config, err := u.provider.Configuration(ctx, u.config)
		if err != nil {
			return nil, err
		}
		name := u.provider.API.Name
		if aliases[name] == nil {
			aliases[name], sources[name] = names{}, chooseSource(u, sources[name])
		}
		if config.Plugin.Ephemeral != nil {
			u.note("%s takes ephemeral values, which its provider block lacks", u.config)
		}
		block := providerBlock{statefile.ProviderConfig{Source: sources[name]}, u.provider, config.Plugin.Value}
		if u.config.Name != inputs.DefaultConfig || u.config.Namespace != "" {
			block.Alias.Name = aliases[name].claim(identifier(u.config.Name))
		}
		p.blocks, p.byConfig[u.config] = append(p.blocks, block), block
	}
	slices.SortFunc(p.blocks, func(a, b providerBlock) int {
		return cmp.Or(cmp.Compare(a.localName(), b.localName()), cmp.Compare(a.Alias.Name, b.Alias.Name))
	})
	return p, nil
}

// mirrored matches the path of a binary in a provider mirror or in .terraform.
var mirrored = regexp.MustCompile(`/([^/]+\.[^/]+/[^/]+/[^/]+)/\d[^/]*/\w+_\w+/terraform-provider-[^/]+$`)

// chooseSource prefers the address that a use gave. Where nothing tells it, it assumes what Terraform would.
func chooseSource(u providerUse, imported string) string {
	binary, _ := filepath.EvalSymlinks(u.provider.Binary) // it has been run, so it exists
	known := []string{imported, u.provider.Config.Provider.Source}
	if match := mirrored.FindStringSubmatch(filepath.ToSlash(binary)); match != nil {
		known = append(known, match[1])
	}
	for _, source := range known {
		if address, err := install.ParseAddress(source); err == nil {
			return address.String()
		}
	}
	address, _ := install.ParseAddress("hashicorp/" + u.provider.API.Name) // a DNS label is a valid type
	u.note("the source of provider %s is unknown, so both files say %s; set provider.source in graft.yaml",
		u.provider.API.Name, address)
	return address.String()
}

func (p *providers) blockOf(r *resource) providerBlock { return p.byConfig[r.Config] }

func (p *providers) write(b *strings.Builder) {
	b.WriteString("terraform {\nrequired_providers {\n")
	for i, block := range p.blocks {
		if i > 0 && p.blocks[i-1].localName() == block.localName() {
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
