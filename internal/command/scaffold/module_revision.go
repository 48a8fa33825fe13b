package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// checkRevision compares the revision that is about to be locked with the one before it. locked may be nil.
func checkRevision(p *project.Project, locked *install.ModuleLock) (warnings []string, _ error) {
	m := p.API.Module().Module
	warnings = unusedAllowDestroy(m)
	before := lockedTree(m, locked)
	if before == nil {
		return warnings, nil
	}
	return warnings, checkVariables(p, before)
}

// lockedTree is nil for a revision that does not load, which must not keep its successor out.
func lockedTree(m *kind.Module, locked *install.ModuleLock) *module.Tree {
	if locked == nil || m.Revision(locked.Revisions[0].ID) == nil {
		return nil
	}
	if tree, err := m.Revision(locked.Revisions[0].ID).Load(); err == nil {
		return tree
	}
	return nil
}

// checkVariables refuses a revision that stored objects would not fit. Once that is locked, `graft upgrade` no longer
// knows what to convert from. A frozen shape has been checked when the project was opened.
func checkVariables(p *project.Project, before *module.Tree) error {
	cfg, k := p.Config, p.API.Module()
	broken := slices.DeleteFunc(k.Module.Outdated(before), func(name string) bool {
		return cfg.Variables[name].IsSet() || cfg.Expose != nil && !slices.Contains(cfg.Expose, name)
	})
	if len(broken) == 0 || exists(cfg.FrozenDir()) || len(k.Versions) > 1 {
		return nil
	}
	return fmt.Errorf("the module has removed or changed variables that objects can set: %s; run `graft upgrade`, which converts "+
		"those objects, or if there are none yet, delete %s and run this again", strings.Join(broken, ", "), install.LockPath(cfg))
}

// unusedAllowDestroy warns of each address that the current revision lacks. That is no error, as it may be the very
// one to be dropped.
func unusedAllowDestroy(m *kind.Module) (warnings []string) {
	tree, _ := m.Current().Load()
	for _, text := range m.AllowDestroy {
		address, _ := module.ParseAddress(text) // the project has been opened
		if !slices.ContainsFunc(tree.Nodes, func(n *module.Node) bool { return n.Address() == address.Block() }) {
			warnings = append(warnings, "module.allowDestroy has "+text+", which this revision does not declare")
		}
	}
	return warnings
}
