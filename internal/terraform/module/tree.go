package module

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
)

// Tree is a module with all that it calls. It is immutable, so one serves any number of objects at once.
type Tree struct {
	Root *Module
	// Providers are the configurations that the tree uses, in the order of their names. BuiltIn is not among them.
	Providers []*Provider
	// Nodes are the declarations of the whole tree, each after those that it depends on.
	Nodes []*Node
	// Scopes are the root and each call of the tree, each before the calls in it.
	Scopes []*Scope

	packages []*Package
}

// ProviderConfig is a provider configuration as the root module knows it. If that does not name the provider, Name is
// the last part of Source.
type ProviderConfig struct {
	ProviderName
	Source string
}

// Provider is a configuration with what the tree asks of it.
type Provider struct {
	ProviderConfig
	// Versions are the constraints that modules put on the provider, sorted.
	Versions []string
	// Types are those that use the configuration, such as aws_vpc and data.aws_region, sorted.
	Types []string
}

// Scope is a module at one place in the tree.
type Scope struct {
	Module *Module
	// Parent and Call are nil for the root.
	Parent *Scope
	Call   *Call
	// Address has no keys.
	Address Address
	// Children are by the names of their calls.
	Children map[string]*Scope
	// Nodes are by their names in the module: var.a, local.b, output.c, check.d, module.e and those of resources.
	Nodes map[string]*Node
}

// Provider returns the configuration that a name stands for in the scope.
func (s *Scope) Provider(name ProviderName) ProviderConfig {
	return s.configuration(s.Module.Source(name.Name), name.Alias)
}

// configuration follows a provider by its source, as each module may have another name for it.
func (s *Scope) configuration(source, alias string) ProviderConfig {
	if s.Parent == nil {
		name := path.Base(source)
		for _, local := range slices.Backward(slices.Sorted(maps.Keys(s.Module.Requirements))) {
			if s.Module.Source(local) == source {
				name = local
			}
		}
		return ProviderConfig{ProviderName{name, alias}, source}
	}
	for inner, outer := range s.Call.Providers {
		if s.Module.Source(inner.Name) == source && inner.Alias == alias {
			return s.Parent.Provider(outer)
		}
	}
	return s.Parent.configuration(source, alias)
}

func (l *loader) tree(root *Module) (*Tree, error) {
	t, declarations := &Tree{Root: root, packages: l.packages}, 0
	t.Scopes = []*Scope{{Module: root}}
	for i := 0; i < len(t.Scopes); i++ {
		s := t.Scopes[i]
		m := s.Module
		declarations += len(m.Variables) + len(m.Locals) + len(m.Outputs) + len(m.Resources) + len(m.Calls) + len(m.Checks)
		if declarations > MaxDeclarations {
			l.errs.Errorf(diag.Pos{}, "the modules have more than %d declarations, counted for each call", MaxDeclarations)
			return nil, l.errs
		}
		if len(s.Address) > MaxDepth {
			l.errs.Errorf(s.Call.Pos, "%v", errTooDeep)
			return nil, l.errs
		}
		s.Children = map[string]*Scope{}
		for _, name := range slices.Sorted(maps.Keys(m.Calls)) {
			call := m.Calls[name]
			s.Children[name] = &Scope{Module: call.Module, Parent: s, Call: call, Address: s.Address.Child(callPrefix+name, "")}
			t.Scopes = append(t.Scopes, s.Children[name])
		}
	}
	t.Nodes = l.order(t.Scopes)
	t.Providers = l.providers(t)
	if err := l.errs.Err(); err != nil {
		return nil, err
	}
	return t, nil
}

func (l *loader) providers(t *Tree) []*Provider {
	used, versions := map[ProviderConfig]*Provider{}, map[string][]string{}
	use := func(config ProviderConfig, types ...string) {
		used[config] = cmp.Or(used[config], &Provider{ProviderConfig: config})
		used[config].Types = append(used[config].Types, types...)
	}
	for _, n := range t.Nodes {
		if r := n.Resource; r != nil {
			config, name := n.Scope.Provider(r.Provider), r.Mode.Prefix()+r.Type
			if use(config, name); config.Source == BuiltIn && name != "terraform_data" && !l.Root {
				l.errs.Errorf(r.Pos, "graft does not support %s; give what it reads as a variable", name)
			}
		}
		for _, e := range n.Expressions {
			for _, call := range e.Calls {
				config := n.Scope.Provider(ProviderName{Name: call.Provider})
				if use(config); config.Source == BuiltIn {
					l.errs.Errorf(e.Pos, "graft does not support provider::%s::%s", call.Provider, call.Function)
				}
			}
		}
	}
	for _, s := range t.Scopes {
		l.checkAliases(s)
		for name, r := range s.Module.Requirements {
			if source := s.Module.Source(name); r.Version != "" {
				versions[source] = append(versions[source], r.Version)
			}
		}
	}
	maps.DeleteFunc(used, func(config ProviderConfig, _ *Provider) bool { return config.Source == BuiltIn })
	for _, p := range used {
		p.Types, p.Versions = sortedSet(p.Types), sortedSet(versions[p.Source])
	}
	return slices.SortedFunc(maps.Values(used), func(a, b *Provider) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Source, b.Source))
	})
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// checkAliases finds the configurations that a call should pass and does not.
func (l *loader) checkAliases(s *Scope) {
	for name, r := range s.Module.Requirements {
		for _, alias := range r.Aliases {
			if wanted := (ProviderName{name, alias}); s.Call != nil && s.Call.Providers[wanted] == (ProviderName{}) {
				l.errs.Errorf(s.Call.Pos, "module.%s needs the provider configuration %s in providers", s.Call.Name, wanted)
			}
		}
	}
}

// Absolute returns a path as it is seen from the folder of the root module.
func (t *Tree) Absolute(at string) string {
	if root := cmp.Or(t.Root.Location.Package.WorkDir, t.Root.Location.Path()); !path.IsAbs(at) && path.IsAbs(root) {
		return path.Join(root, at)
	}
	return path.Clean(at)
}

// Locate returns the package of the tree that a path leads into, and the name within it.
func (t *Tree) Locate(at string) (files fs.FS, name string, err error) {
	if own := t.Root.Location.Package; own.WorkDir != "" {
		return own.Files, path.Clean(at), nil
	}
	whole := t.Absolute(at)
	for _, p := range t.packages {
		dir := path.Clean(p.Dir)
		rest, within := strings.CutPrefix(whole+"/", strings.TrimSuffix(dir, "/")+"/")
		if dir == "." {
			rest, within = whole, true
		}
		// One package's folder may lie in another's, and then the inner one has the file.
		if rest = path.Clean(rest); within && fs.ValidPath(rest) && (files == nil || len(rest) < len(name)) {
			files, name = p.Files, rest
		}
	}
	if files == nil {
		return nil, "", fmt.Errorf("%q is outside the module's package, and a module can read no other file", at)
	}
	return files, name, nil
}
