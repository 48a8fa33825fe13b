package kind

import (
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/diag"
)

// Releases returns what would be released of each kind.
func (a *API) Releases() map[string]*history.Release {
	release := func(names naming.Names, schemaVersion int64, versions []*Version) *history.Release {
		r := &history.Release{API: a.group, Names: names, SchemaVersion: schemaVersion}
		for _, v := range versions {
			r.Versions = append(r.Versions, &history.FrozenVersion{Name: v.Name, Embedded: v.Embedded, Tree: v.Tree()})
		}
		return r
	}
	all := map[string]*history.Release{}
	if len(a.Configs) > 0 {
		all[history.ConfigRelease] = release(naming.Names{}, 0, a.Configs[0].Versions)
	}
	for _, k := range a.Kinds {
		all[k.releaseName()] = release(k.names(), k.Schema.Version, k.Versions)
	}
	return all
}

// hasOwnVersions reports whether this is a cluster-scoped kind whose versions are not its twin's.
func (k *Kind) hasOwnVersions() bool { return !k.Namespaced && k.Settings.Cluster != nil }

func (k *Kind) releaseName() string {
	if k.hasOwnVersions() {
		return history.ClusterPrefix + k.TerraformName
	}
	return k.TerraformName
}

func (k *Kind) names() naming.Names {
	return naming.Names{Group: k.groupSetting, Kind: k.Kind, Plural: k.Plural, Singular: k.Singular}
}

// configVersions also checks the end of every group, which all releases share.
func (b kindBuilder) configVersions(tree func() *fieldtree.Type) ([]*Version, error) {
	h := history.Builder{
		Config: b.config, At: []string{"providerConfig"},
		Current: tree, Released: b.released[history.ConfigRelease], SecretStrings: true,
	}
	if err := b.checkGroup(h.Released); err != nil {
		return nil, err
	}
	built, err := h.Build(b.config.ConfigVersions())
	versions := make([]*Version, len(built))
	for i, v := range built {
		versions[i] = &Version{Version: v}
	}
	return versions, err
}

func (b kindBuilder) checkGroup(released *history.Release) error {
	if group := b.rootGroup(false); released != nil && released.API != group {
		return diag.Setting(b.config, []string{"domain"}, "the API is frozen under %s, and would move to %s",
			released.API, group)
	}
	return nil
}
