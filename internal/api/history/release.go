package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/parallel"
)

// ConfigRelease stands for the provider's configurations where releases go by Terraform name.
const ConfigRelease = "_provider"

// ClusterPrefix starts the name of the release of a cluster-scoped kind that has versions of its own.
const ClusterPrefix = "cluster."

// TypeOf returns the Terraform type that a release's name stands for.
func TypeOf(release string) string { return strings.TrimPrefix(release, ClusterPrefix) }

// Release is what users may rely on of one Terraform type, in either scope.
type Release struct {
	// API ends every group, but for the ".m" of namespaced kinds: vault.graft.dev.
	API string
	// Names is empty for the provider's configurations.
	Names         naming.Names
	SchemaVersion int64
	Versions      []*FrozenVersion
}

// FrozenVersion is a released version. Its tree has no descriptions, and may share parts.
type FrozenVersion struct {
	Name     string
	Embedded bool
	Tree     *fieldtree.Type
}

// Releases holds, by Terraform name, a function that reads the release. It may be called many times, at once.
type Releases map[string]func() (*Release, error)

// Version returns nil if there is no release or no such version.
func (r *Release) Version(name string) *FrozenVersion {
	if r != nil {
		if i := slices.IndexFunc(r.Versions, func(v *FrozenVersion) bool { return v.Name == name }); i >= 0 {
			return r.Versions[i]
		}
	}
	return nil
}

// CheckStateSchema refuses a provider whose state schema is older than the released one.
func (r *Release) CheckStateSchema(version int64) error {
	if version >= r.SchemaVersion {
		return nil
	}
	return diag.Diagnostic{
		Message: fmt.Sprintf("it is frozen at schema version %d and this provider has %d, so it could not read the saved state",
			r.SchemaVersion, version),
		Suggestion: "keep the newer provider; or, if that has never run in a cluster, " +
			"restore graft.yaml, graft.lock and graft.frozen as they were before its upgrade",
	}
}

// Read returns the releases of the selected types and of the configurations.
// It is an error if a released type has gone.
func (rs Releases) Read(cfg *config.Config, all, selected []string) (map[string]*Release, error) {
	if len(rs) == 0 {
		return nil, nil
	}
	gone := maps.Clone(rs)
	for _, name := range append(all, ConfigRelease) {
		delete(gone, name)
		delete(gone, ClusterPrefix+name)
	}
	if len(gone) > 0 {
		return nil, diag.Diagnostic{
			Pos: diag.Pos{File: cfg.FrozenDir()}, Suggestion: "change the provider with `graft upgrade`",
			Message: fmt.Sprintf("%s is frozen, and the provider has no such type",
				slices.Min(slices.Collect(maps.Keys(gone)))),
		}
	}
	names := []string{ConfigRelease}
	for _, name := range selected {
		names = append(names, name, ClusterPrefix+name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return rs[name] == nil })
	read := func(name string) (*Release, error) { return rs[name]() }
	found, err := parallel.Map(context.Background(), names, read, parallel.AllErrors())
	if err != nil {
		return nil, err
	}
	byName := make(map[string]*Release, len(names))
	for i, name := range names {
		byName[name] = found[i]
	}
	return byName, nil
}

// WithReleasedNames returns a configuration that asks for the released names, so that no new type can take them.
func WithReleasedNames(cfg *config.Config, released map[string]*Release) *config.Config {
	pinned := *cfg
	pinned.Resources = map[string]config.Resource{}
	maps.Copy(pinned.Resources, cfg.Resources)
	for name, release := range released {
		name = TypeOf(name)
		r := pinned.Resources[name]
		r.Group = cmp.Or(r.Group, release.Names.Group)
		r.Kind = cmp.Or(r.Kind, release.Names.Kind)
		r.Plural = cmp.Or(r.Plural, release.Names.Plural)
		pinned.Resources[name] = r
	}
	return &pinned
}

// CheckNames refuses any change to a released name.
func (r *Release) CheckNames(cfg *config.Config, terraformName string, names naming.Names) error {
	if r == nil || r.Names == names {
		return nil
	}
	spell := func(n naming.Names) string {
		return fmt.Sprintf("group %s, kind %s, plural %s, singular %s", n.Group, n.Kind, n.Plural, n.Singular)
	}
	return diag.Setting(cfg, []string{"resources", terraformName}, "its names are frozen (%s), and would change (%s)",
		spell(r.Names), spell(names))
}

// KeepLiterals lets a value of a provider's configuration stay in the object after the provider has
// marked it sensitive.
func KeepLiterals(tree *fieldtree.Type, released *Release) *fieldtree.Type {
	if released == nil {
		return tree
	}
	last := released.Versions[len(released.Versions)-1]
	return tree.CopyWith(last.Tree, func(f, was *fieldtree.Field) { f.Literal = f.Literal || f.Input && was.Literal })
}
