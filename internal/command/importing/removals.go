package importing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

const removedBlock = "removed {\n  from = %s\n  lifecycle {\n    destroy = false\n  }\n}\n"

// removals writes a removed block for each resource block that graft has whole. Such a block cannot name single
// instances, and old releases do not know it, so for those it gives commands.
func removals(all []*item, state *statefile.State) string {
	program, knowsBlocks := writerOf(state)
	partial, seen := map[string]bool{}, map[string]bool{}
	for _, it := range all {
		if it.err != nil {
			partial[it.block()] = true
		}
	}
	var blocks, commands []string
	for _, it := range taken(all) {
		switch resource := it.block(); {
		case partial[resource] || !knowsBlocks:
			quoted := strings.ReplaceAll(it.instance.Address.String(), "'", `'\''`)
			commands = append(commands, fmt.Sprintf("#   %s state rm '%s'\n", program, quoted))
		case !seen[resource]:
			seen[resource] = true
			blocks = append(blocks, fmt.Sprintf(removedBlock, resource))
		}
	}
	why := "# graft has only some instances of these resources. Take them out of count or for_each, and run:\n"
	if !knowsBlocks {
		why = "# The state is from a release before Terraform 1.7 and OpenTofu 1.10, which removed blocks need.\n" +
			"# Take these resources out of the configuration, and before the next apply run:\n"
	}
	if len(commands) > 0 {
		blocks = append(blocks, why+strings.Join(commands, ""))
	}
	return strings.Join(blocks, "\n")
}

// block returns what a removed block names: the item's resource, or the call that graft takes whole.
func (it *item) block() string {
	if it.within != nil && strings.HasPrefix(it.instance.Address.Resource(), it.within.address.Block()+".") {
		return it.within.address.Block()
	}
	return it.instance.Address.Resource()
}

// writerOf tells Terraform from OpenTofu by the registry of the providers, and says whether the release that wrote the
// state takes a removed block with destroy = false.
func writerOf(state *statefile.State) (program string, knowsBlocks bool) {
	from := func(host string) bool {
		return slices.ContainsFunc(state.Instances, func(i *statefile.Instance) bool {
			return strings.HasPrefix(i.Provider.Source, host+"/")
		})
	}
	program, first := "tofu", "1.10"
	if from("registry.terraform.io") && !from("registry.opentofu.org") {
		program, first = "terraform", "1.7"
	}
	written, err := version.NewVersion(state.Version)
	return program, err == nil && written.Core().GreaterThanOrEqual(version.Must(version.NewVersion(first)))
}
