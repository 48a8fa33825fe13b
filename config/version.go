package config

import (
	"path/filepath"
	"strings"
	"unicode"
)

// DefaultConfigVersion is the API version of provider configurations if graft.yaml lists none.
const DefaultConfigVersion = "v1beta1"

// Version is one API version of a kind.
type Version struct {
	// Name is the version's name, such as v1beta1.
	Name string `yaml:"name"`
	// SingletonLists says how a list that holds at most one object is written: as that object (`embedded`, the
	// default) or as a list.
	SingletonLists SingletonLists `yaml:"singletonLists,omitempty"`
	// Served says whether the API server accepts requests for this version. The default is true.
	Served *bool `yaml:"served,omitempty"`
	// Deprecated makes the API server warn whoever uses this version.
	Deprecated bool `yaml:"deprecated,omitempty"`
	// DeprecationWarning replaces the API server's own warning for a deprecated version.
	DeprecationWarning string `yaml:"deprecationWarning,omitempty"`
	// Changes says how this version differs from the one listed before it.
	Changes Changes `yaml:"changes,omitempty"`
}

// Changes lists the differences between two versions, by paths in Terraform's spelling. Where the
// earlier version is frozen, graft finds all but the renames by itself.
type Changes struct {
	// Renamed maps each earlier path to the path that the field has now, in the same block or another.
	Renamed map[string]string `yaml:"renamed,omitempty"`
	// Retyped maps a path to the type that it had before, such as `string` or `list(number)`.
	Retyped map[string]string `yaml:"retyped,omitempty"`
	// Added lists the paths that the earlier version does not have.
	Added []string `yaml:"added,omitempty"`
	// Removed maps each path that only the earlier version has to its type.
	Removed map[string]string `yaml:"removed,omitempty"`
}

// IsZero reports whether no change is listed.
func (c Changes) IsZero() bool { return len(c.Renamed)+len(c.Retyped)+len(c.Added)+len(c.Removed) == 0 }

// SingletonLists is the shape of lists that hold at most one object.
type SingletonLists string

// The shapes of singleton lists.
const (
	SingletonsEmbedded SingletonLists = "embedded"
	SingletonsAsLists  SingletonLists = "list"
)

// ProviderConfig holds the settings of the ProviderConfig and ClusterProviderConfig kinds.
type ProviderConfig struct {
	// Versions lists the API versions of the provider configuration kinds, oldest first. The last is stored. The
	// default is v1beta1.
	Versions []Version `yaml:"versions,omitempty"`
}

// ConfigVersions is ProviderConfig.Versions, or its default.
func (c *Config) ConfigVersions() []Version {
	if len(c.ProviderConfig.Versions) == 0 {
		return []Version{{Name: DefaultConfigVersion}}
	}
	return c.ProviderConfig.Versions
}

// Unversioned returns a copy in which each kind has the one default version. It shares the rest with c.
func (c *Config) Unversioned() *Config {
	u := *c
	u.Versions, u.ProviderConfig.Versions, u.Resources = nil, nil, make(map[string]Resource, len(c.Resources))
	for name, r := range c.Resources {
		r.Versions, r.StorageVersion, r.ReconcileVersion, r.Cluster = nil, "", "", nil
		u.Resources[name] = r
	}
	return &u
}

// FrozenDir returns the folder beside the file that records what has been released, or "" if there is no file.
func (c *Config) FrozenDir() string {
	if c.File == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(c.File), "graft.frozen")
}

// maxWarning is the API server's limit on a deprecation warning.
const maxWarning = 256

// checkVersions checks one list of versions; at is the path of the key that holds it.
func (k *checker) checkVersions(at keyPath, versions []Version) {
	seen := map[string]bool{}
	for i, v := range versions {
		here := at.index(i)
		k.match(here.key("name"), v.Name, versionName, "a version such as v1, v1beta1 or v2alpha1")
		if seen[v.Name] {
			k.errorf(here.key("name"), "version %s is listed twice", v.Name)
		}
		seen[v.Name] = true
		oneOf(k, here.key("singletonLists"), v.SingletonLists, SingletonsEmbedded, SingletonsAsLists)
		k.checkWarning(here.key("deprecationWarning"), v)
		if len(at) == 1 && !v.Changes.IsZero() {
			k.errorf(here.key("changes"), "changes belong to one kind, so list these versions under resources")
		}
	}
}

func (k *checker) checkWarning(at keyPath, v Version) {
	switch {
	case v.DeprecationWarning == "":
	case !v.Deprecated:
		k.errorf(at, "only a version with deprecated: true has a warning")
	case len(v.DeprecationWarning) > maxWarning ||
		strings.ContainsFunc(v.DeprecationWarning, func(r rune) bool { return !unicode.IsPrint(r) }):
		k.errorf(at, "a warning is one line of at most %d bytes", maxWarning)
	}
}

// checkConfigVersions also asks for what the configuration's decoder reads: an embedded last version.
func (k *checker) checkConfigVersions(at keyPath, versions []Version) {
	k.checkVersions(at, versions)
	if last := len(versions) - 1; last >= 0 && versions[last].SingletonLists == SingletonsAsLists {
		k.errorf(at.index(last).key("singletonLists"),
			"the last version of a provider configuration must have singletonLists: embedded")
	}
}
