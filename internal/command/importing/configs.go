package importing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

// configNames holds the configurations that --provider-config chose, by provider block. The key "" stands
// for every default block.
type configNames map[string]xpv2.ProviderConfigReference

func parseConfigNames(arguments []string) (configNames, error) {
	names := configNames{}
	for _, argument := range arguments {
		cut := strings.LastIndex(argument, "=")
		block, ref := argument[:max(cut, 0)], xpv2.ProviderConfigReference{Name: argument[cut+1:]}
		if kind, name, ok := strings.Cut(ref.Name, "/"); ok {
			ref = xpv2.ProviderConfigReference{Kind: kind, Name: name}
		}
		if _, twice := names[block]; twice || ref.Name == "" {
			return nil, fmt.Errorf("--provider-config %s: give NAME or BLOCK=NAME, once for each provider block", argument)
		}
		names[block] = ref
	}
	return names, nil
}

// checkUsed refuses a misspelt block, whose resources would be looked for in another account.
func (c configNames) checkUsed(instances []*statefile.Instance) error {
	blocks := map[string]bool{}
	for _, instance := range instances {
		blocks[instance.Provider.String()] = true
	}
	for _, block := range slices.Sorted(maps.Keys(c)) {
		if block != "" && !blocks[block] {
			known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(blocks)), ", "), "none")
			return fmt.Errorf("--provider-config: there is no provider block %s (there is: %s)", block, known)
		}
	}
	return nil
}

// configFor returns the configuration that stands for a provider block.
func (im *importer) configFor(it *item, block statefile.ProviderConfig) (record.Ref, error) {
	obj := &managed.Object{Spec: managed.Spec{ProviderConfigRef: im.configName(it.Provider, block)}}
	obj.Namespace = im.NamespaceOf(it.Kind)
	return it.Provider.Resolver.ConfigOf(it.Kind, obj)
}

// configName is the alias's, after those of the modules if a child module holds the block.
func (im *importer) configName(p *transfer.Provider, block statefile.ProviderConfig) xpv2.ProviderConfigReference {
	if ref, chosen := im.configs[block.String()]; chosen {
		return ref
	}
	settings := p.Schema.Config().Block
	if len(settings.Attributes)+len(settings.Blocks) == 0 || dialect.Of(p.API.Name).StateOnly {
		// All blocks of such a provider make the same resources, and it needs no configuration.
		return xpv2.ProviderConfigReference{Name: inputs.DefaultConfig}
	}
	if name := slug(append(wordsOf(block.Module...), wordsOf(block.Alias)...)...); name != "" {
		return xpv2.ProviderConfigReference{Name: name}
	}
	return im.configs[""]
}
