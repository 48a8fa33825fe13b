// Package config is graft.yaml as Go types. It loads the file, fills in defaults, and checks
// whatever can be checked without the provider's schema.
//
// The comments on fields are also the descriptions in the file's JSON Schema and in the manual.
package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
)

//go:generate go run ./internal/jsonschema

// Defaults for settings that are left out.
const (
	// DefaultFile is the file that commands look for when none is named.
	DefaultFile   = "graft.yaml"
	DefaultDomain = "graft.dev"
	// DefaultVersion is the API version of a kind that lists none.
	DefaultVersion = "v1alpha1"
)

// Format is the newest format of graft.yaml that this graft reads.
const Format = 1

// DataPrefix starts the name of a data source wherever a Terraform type is named.
const DataPrefix = "data."

// Config says which provider to serve, which of its types, and under what names; or which module, as what kind.
// It needs a Provider or a Module. The zero value of every other field is a good default.
type Config struct {
	// Format is the number of this file's format. The default is 1. graft refuses a format that is newer than it
	// knows.
	Format int `yaml:"format,omitempty"`
	// Provider is the provider to serve.
	Provider Provider `yaml:"provider"`
	// Module is the module to serve as a kind, in place of a provider.
	Module *Module `yaml:"module,omitempty"`
	// Expose lists the module's variables that objects can set, by their names in Terraform. The default is every
	// variable that has no value under `variables`.
	Expose Exposed `yaml:"expose,omitempty"`
	// Variables holds the settings of the module's variables, by their names in Terraform.
	Variables map[string]Variable `yaml:"variables,omitempty"`
	// Outputs holds the settings of the module's outputs, by their names in Terraform.
	Outputs map[string]Output `yaml:"outputs,omitempty"`
	// ModulesOnly loads the provider only for modules to use. graft then serves its provider configurations, and no
	// other kinds.
	ModulesOnly bool `yaml:"modulesOnly,omitempty"`
	// Upjet makes the kinds behave as Upjet's do: if no resource has an object's external name, graft creates one, and
	// an object that is taken over keeps the references that Upjet had resolved. `graft init --from-upjet` sets it.
	Upjet bool `yaml:"upjet,omitempty"`
	// Domain is the end of every API group, as in <group>.<provider>.m.<domain>. The default is graft.dev.
	Domain string `yaml:"domain,omitempty"`
	// Scope says whether the kinds are namespaced, cluster-scoped or served in both ways. The default is `Namespaced`.
	Scope Scope `yaml:"scope,omitempty"`
	// Include lists globs of the resource types to serve. The default is all of them. A glob that starts with `data.`
	// matches data sources, and one that starts with `ephemeral.` matches ephemeral resources.
	Include []string `yaml:"include,omitempty"`
	// Exclude lists globs of resource types to leave out even though they are included.
	Exclude []string `yaml:"exclude,omitempty"`
	// DataSources lists globs of the data sources to serve as read-only kinds. The default is none.
	DataSources []string `yaml:"dataSources,omitempty"`
	// EphemeralResources lists globs of the ephemeral resources to serve as kinds. The default is none.
	EphemeralResources []string `yaml:"ephemeralResources,omitempty"`
	// Versions are the API versions of every kind that lists none of its own. The default is v1alpha1.
	Versions []Version `yaml:"versions,omitempty"`
	// ProviderConfig holds the settings of the provider configuration kinds.
	ProviderConfig ProviderConfig `yaml:"providerConfig,omitempty"`
	// Resources holds settings by Terraform type. A data source is named data.<type>, and an ephemeral resource
	// ephemeral.<type>.
	Resources map[string]Resource `yaml:"resources,omitempty"`

	// File is the path that the configuration was read from, if any.
	File string `yaml:"-"`

	positions positions
}

// Provider says where the provider's binary comes from: a registry (source) or a file (path).
type Provider struct {
	// Source is the provider's registry address, [host/]namespace/type, such as hashicorp/vault.
	Source string `yaml:"source,omitempty"`
	// Version is the version to install from the source, or a constraint on it. The default is the newest.
	Version string `yaml:"version,omitempty"`
	// Mirror is a folder or an https URL to install the source from, in place of its registry.
	Mirror string `yaml:"mirror,omitempty"`
	// AllowUnsigned accepts a release for which the registry has no signing key, even if there is no lock with its
	// checksums.
	AllowUnsigned bool `yaml:"allowUnsigned,omitempty"`
	// Path is the provider's binary, in place of `source`. A relative path starts at this file's folder.
	Path string `yaml:"path,omitempty"`
	// Docs is the provider's documentation folder, relative to this file.
	// It gives descriptions and references that the schema lacks.
	Docs string `yaml:"docs,omitempty"`
	// Name is the provider's name in API groups. The default is the prefix of its type names.
	Name string `yaml:"name,omitempty"`
}

// Scope says whether objects live in namespaces.
type Scope string

// The scopes. With Both, each type is served as two kinds in different groups.
const (
	Namespaced Scope = "Namespaced"
	Cluster    Scope = "Cluster"
	Both       Scope = "Both"
)

// HasNamespaced reports whether namespaced kinds are served.
func (s Scope) HasNamespaced() bool { return s != Cluster }

// HasCluster reports whether cluster-scoped kinds are served.
func (s Scope) HasCluster() bool { return s == Cluster || s == Both }

// APIDomain is Domain, or its default.
func (c *Config) APIDomain() string { return cmp.Or(c.Domain, DefaultDomain) }

// Resolve makes a path from the file usable: a relative one is taken from the file's folder.
func (c *Config) Resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.File), path)
}

// Select serves the types that the globs match, in place of those that Include, DataSources and EphemeralResources name.
func (c *Config) Select(globs []string) {
	c.Include, c.DataSources, c.EphemeralResources = globs, nil, nil
	maps.DeleteFunc(c.positions, func(id string, _ diag.Pos) bool { return strings.HasPrefix(id, "include") })
}

// Resource returns the settings of one Terraform type, with its versions filled in.
func (c *Config) Resource(terraformName string) Resource {
	return c.withVersions(c.Resources[terraformName])
}

// ClusterResource is Resource for the type's cluster-scoped kind.
func (c *Config) ClusterResource(terraformName string) Resource {
	r := c.Resources[terraformName]
	if own := r.Cluster; own != nil {
		r.Versions, r.StorageVersion, r.ReconcileVersion = own.Versions, own.StorageVersion, own.ReconcileVersion
	}
	return c.withVersions(r)
}

func (c *Config) withVersions(r Resource) Resource {
	if len(r.Versions) == 0 {
		r.Versions = c.Versions
	}
	if len(r.Versions) == 0 {
		r.Versions = []Version{{Name: DefaultVersion}}
	}
	r.StorageVersion = cmp.Or(r.StorageVersion, r.Versions[len(r.Versions)-1].Name)
	r.ReconcileVersion = cmp.Or(r.ReconcileVersion, r.StorageVersion)
	return r
}
