package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ModulePrefix starts the type of a module's kind wherever a Terraform type is named.
const ModulePrefix = "module."

// Module says which Terraform module to serve, and as what kind.
type Module struct {
	// Source is as in a module block: a folder, relative to this file, a registry address, a Git URL or an archive.
	Source string `yaml:"source"`
	// Version is the version to install from a registry, or a constraint on it. The default is the newest.
	Version string `yaml:"version,omitempty"`
	// Kind is the kind's name, such as Network.
	Kind string `yaml:"kind"`
	// Upgrades says whether an object waits for approval before a new revision of the module changes its resources.
	// With `Manual`, the default, it does. `Automatic` lets a new revision create and update resources without
	// approval.
	Upgrades Upgrades `yaml:"upgrades,omitempty"`
	// AllowDestroy lists the addresses of resources that a change may destroy or replace without graft holding it
	// back. An address without an index stands for all instances. The default is none.
	AllowDestroy []string `yaml:"allowDestroy,omitempty"`
}

// Name returns the module's name, which is its kind in lower case.
func (m *Module) Name() string { return strings.ToLower(m.Kind) }

// TerraformName returns the type of the module's kind, such as module.network.
func (m *Module) TerraformName() string { return ModulePrefix + m.Name() }

// Upgrades says whether objects wait for approval before a new revision changes their resources.
type Upgrades string

// The policies. Neither lets a revision destroy anything unasked.
const (
	UpgradesManual    Upgrades = "Manual"
	UpgradesAutomatic Upgrades = "Automatic"
)

// Exposed lists variables by their names in Terraform. Nil stands for all, and an empty list for none.
type Exposed []string

// IsZero keeps an empty list in the file that Config.Marshal writes.
func (e Exposed) IsZero() bool { return e == nil }

// Variable holds the settings of one of a module's variables.
type Variable struct {
	// Value is the variable's value for every object, with keys in Terraform's spelling. It may be null.
	Value yaml.Node `yaml:"value,omitempty"`
	// Expression computes the value for every object from object.namespace, object.name and object.hash, in
	// Terraform's language.
	Expression string `yaml:"expression,omitempty"`
	// Sensitive makes the value come from a Secret, and keeps it out of status.
	Sensitive bool `yaml:"sensitive,omitempty"`
}

// IsSet reports whether the variable has its value from the configuration, and so not from objects.
func (v Variable) IsSet() bool { return !v.Value.IsZero() || v.Expression != "" }

// Output holds the settings of one of a module's outputs.
type Output struct {
	// Sensitive puts the value in the connection Secret, and keeps it out of status.
	Sensitive bool `yaml:"sensitive,omitempty"`
}

// maxModuleKind leaves room in a name of 63 characters for what graft puts around it.
const maxModuleKind = 40

func (k *checker) checkModule() {
	c, at := k.config, keyPath{"module"}
	m := c.Module
	if m == nil {
		k.refuseSet(nil, "this is for a module, and the file has none", map[string]bool{
			"expose": c.Expose != nil, "variables": len(c.Variables) > 0, "outputs": len(c.Outputs) > 0,
		})
		if c.ModulesOnly {
			k.refuseSet(nil, "a provider that is for modules only serves no types", c.selections())
		}
		return
	}
	if m.Source == "" {
		k.errorf(at, "source is required, such as ./network or terraform-aws-modules/vpc/aws")
	}
	valid := func(name string) bool { return kindName(name) && len(name) <= maxModuleKind }
	if m.Kind == "" {
		k.errorf(at, "kind is required, such as Network")
	}
	k.matchIfSet(at.key("kind"), m.Kind, valid, "a name of up to 40 letters and digits that starts with a capital")
	oneOf(k, at.key("upgrades"), m.Upgrades, UpgradesManual, UpgradesAutomatic)
	k.checkNoProviderSettings()
	k.checkVariables()
}

// selections says which of the keys that choose a provider's types are set.
func (c *Config) selections() map[string]bool {
	return map[string]bool{
		"include": len(c.Include) > 0, "exclude": len(c.Exclude) > 0,
		"dataSources": len(c.DataSources) > 0, "ephemeralResources": len(c.EphemeralResources) > 0,
	}
}

func (k *checker) checkNoProviderSettings() {
	c := k.config
	set := c.selections()
	set["provider"], set["modulesOnly"], set["upjet"] = c.Provider != Provider{}, c.ModulesOnly, c.Upjet
	set["providerConfig"] = len(c.ProviderConfig.Versions) > 0
	k.refuseSet(nil, "this is for a provider, which has a graft.yaml of its own; give graft both with --config", set)
	if c.Scope.HasCluster() {
		k.errorf(keyPath{"scope"}, "a module's kind is always Namespaced")
	}
	for name, r := range c.Resources {
		at := keyPath{"resources", name}
		if name != c.Module.TerraformName() {
			k.errorf(at, "the only type of this module is %s", c.Module.TerraformName())
			continue
		}
		k.refuseSet(at, "a module's kind does not have this setting", map[string]bool{
			"group": r.Group != "", "kind": r.Kind != "", "cluster": r.Cluster != nil,
			"externalName": r.ExternalName != nil, "timeouts": r.Timeouts != Timeouts{},
		})
	}
}

func (k *checker) checkVariables() {
	c := k.config
	for name, v := range c.Variables {
		if !v.Value.IsZero() && v.Expression != "" {
			k.errorf(keyPath{"variables", name, "expression"}, "set value or expression, not both")
		}
	}
	for i, name := range c.Expose {
		if c.Variables[name].IsSet() {
			k.errorf(keyPath{"expose"}.index(i), "%s has its value under variables, so objects cannot set it", name)
		}
	}
}

// refuseSet reports each of the keys under at that is set.
func (k *checker) refuseSet(at keyPath, reason string, set map[string]bool) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if set[key] {
			k.errorf(at.key(key), "%s", reason)
		}
	}
}
