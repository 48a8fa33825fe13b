package config

import (
	"cmp"
	"time"

	"github.com/graft-k8s/graft/conversion"
)

// RootGroup, as a Resource's Group, puts its kind in the group of the provider's configurations.
const RootGroup = "."

// Resource holds the settings of one Terraform type. All are optional.
//
// A path names an attribute or block in Terraform's spelling, with dots and no indexes: rule.action.type.
type Resource struct {
	// Group is the first label of the API group: `kv` gives kv.vault.m.graft.dev. A single dot puts the kind in the
	// provider's own group, vault.m.graft.dev.
	Group string `yaml:"group,omitempty"`
	// Kind is the kind's name, such as SecretV2.
	Kind string `yaml:"kind,omitempty"`
	// Plural is the kind's name in URLs and in kubectl, such as secretv2s.
	Plural string `yaml:"plural,omitempty"`
	// ShortNames are further names that kubectl accepts.
	ShortNames []string `yaml:"shortNames,omitempty"`

	// Versions lists the kind's API versions, oldest first.
	Versions []Version `yaml:"versions,omitempty"`
	// StorageVersion is the version that the API server stores. The default is the last one listed.
	StorageVersion string `yaml:"storageVersion,omitempty"`
	// ReconcileVersion is the version that graft watches and writes. The default is the storage version.
	ReconcileVersion string `yaml:"reconcileVersion,omitempty"`
	// Cluster gives the cluster-scoped kind its own versions, where they differ from those of the namespaced kind.
	// They are frozen as cluster.<type>.
	Cluster *ClusterVersions `yaml:"cluster,omitempty"`

	// ExternalName lets users name the resource, so that graft imports it if it exists and creates it if not.
	ExternalName *ExternalName `yaml:"externalName,omitempty"`
	// Fields holds settings for single attributes and blocks, by path.
	Fields map[string]Field `yaml:"fields,omitempty"`
	// References says, by path, which attributes can take their value from another object.
	References map[string]Reference `yaml:"references,omitempty"`
	// ConnectionKeys adds keys to the connection Secret. Each has the path of its value, with indexes where needed, as
	// in `{host: "endpoint[0].address"}`. A value that is not a string is written as JSON.
	ConnectionKeys map[string]string `yaml:"connectionKeys,omitempty"`

	// Timeouts limits how long the provider may take. It fills the type's own `timeouts` block where the spec does
	// not. graft gives up a read that takes too long, but never cancels an apply.
	Timeouts Timeouts `yaml:"timeouts,omitempty"`
	// PollInterval is how often the resource is checked for drift. The default is the value of --poll.
	PollInterval time.Duration `yaml:"pollInterval,omitempty"`
	// ApprovalPolicy says whether changes need approval. With `Manual`, each one waits for `graft approve`, whatever the
	// objects say.
	ApprovalPolicy ApprovalPolicy `yaml:"approvalPolicy,omitempty"`

	// Conversions finish the built-in conversions between API versions. Only a Go program can set them.
	Conversions []conversion.Custom `yaml:"-"`
	// TerraformConversions stand between the reconcile version and the provider. Only a Go program can set them.
	TerraformConversions conversion.TerraformList `yaml:"-"`
}

// ApprovalPolicy says whether changes wait for a person.
type ApprovalPolicy string

// The policies. Under ApprovalAutomatic, the default, each object's spec.approvalPolicy decides.
const (
	ApprovalAutomatic ApprovalPolicy = "Automatic"
	ApprovalManual    ApprovalPolicy = "Manual"
)

// ClusterVersions replace a type's versions for its cluster-scoped kind, which may have a longer history.
type ClusterVersions struct {
	// Versions lists the kind's API versions, oldest first.
	Versions []Version `yaml:"versions"`
	// StorageVersion is the version that the API server stores. The default is the last one listed.
	StorageVersion string `yaml:"storageVersion,omitempty"`
	// ReconcileVersion is the version that graft watches and writes. The default is the storage version.
	ReconcileVersion string `yaml:"reconcileVersion,omitempty"`
}

// ExternalName ties an object's external name (its crossplane.io/external-name annotation,
// else its own name) to the resource. It has an attribute, a template or both.
type ExternalName struct {
	// Attribute is the top-level string attribute that the external name fills. It is left out of spec.forProvider.
	Attribute string `yaml:"attribute,omitempty"`
	// Prefix goes before the external name in the attribute, unless the name already starts with it. An example is
	// `alias/`.
	Prefix string `yaml:"prefix,omitempty"`
	// Template gives the ID to import, from `{{ .external_name }}`, `{{ .parameters.<path> }}`,
	// `{{ .setup.configuration.<path> }}` and `{{ .data.<type>.<path> }}`. The default is the external name itself.
	Template string `yaml:"template,omitempty"`
	// Lenient says that the ID may not be valid. If the provider refuses the import, or the template needs a value
	// that is not set, graft creates the resource. If such a create is interrupted, the object stops until you run
	// `graft resolve`.
	Lenient bool `yaml:"lenient,omitempty"`
	// Assigned says that the provider chooses the name. graft then creates the resource as it does without
	// externalName, and uses the template only for an object that has the crossplane.io/external-name annotation.
	Assigned bool `yaml:"assigned,omitempty"`
}

// Field holds the settings of one attribute or block.
type Field struct {
	// Name is the field's name in the API. The default is the Terraform name in lowerCamelCase.
	Name string `yaml:"name,omitempty"`
	// Description replaces the provider's description.
	Description string `yaml:"description,omitempty"`
	// Sensitive makes the value come from a Secret, keeps it out of status, and puts it in the connection Secret.
	Sensitive bool `yaml:"sensitive,omitempty"`
	// Literal also lets a sensitive or write-only value be written directly in the spec, where everyone who can read
	// the object sees it.
	Literal bool `yaml:"literal,omitempty"`
	// SecretField is the name of a sensitive field's Secret reference. The default is <name>SecretRef.
	SecretField string `yaml:"secretField,omitempty"`
	// GenerateField adds a boolean of this name beside a sensitive string, such as autoGeneratePassword. If an object
	// sets it to true and the Secret's key is missing or empty, graft writes a random password there.
	GenerateField string `yaml:"generateField,omitempty"`
	// IgnoredKey adds a string field of this name to each item of a block. graft accepts it, and never sends it to the
	// provider.
	IgnoredKey string `yaml:"ignoredKey,omitempty"`
	// AsString makes a number a decimal string in the API, for values that neither an int64 nor a float64 can hold.
	AsString bool `yaml:"asString,omitempty"`
	// Integer restricts a number to whole values.
	Integer bool `yaml:"integer,omitempty"`
	// ForceNew says that changing the value replaces the resource, so that `kubectl apply` warns about an edit.
	ForceNew bool `yaml:"forceNew,omitempty"`
	// Singleton says whether a list or set of objects holds at most one. The default is what the schema states, and
	// providers built on the plugin framework never state it.
	Singleton *bool `yaml:"singleton,omitempty"`
}

// Reference gives an attribute a ...Ref (or ...Refs) field and a ...Selector field.
type Reference struct {
	// TerraformName is the Terraform type that is referred to. It may be another provider's.
	TerraformName string `yaml:"terraformName"`
	// Attribute is the path of the value to take from it. The default is `id`.
	Attribute string `yaml:"attribute,omitempty"`
	// TrimPrefix is text to take off the start of the value, if it is there.
	TrimPrefix string `yaml:"trimPrefix,omitempty"`
	// Prefix is text to put before the value, after trimPrefix is taken off.
	Prefix string `yaml:"prefix,omitempty"`
	// RefField is the name of the reference field. The default is <name>Ref, or <name>Refs for a list.
	RefField string `yaml:"refField,omitempty"`
	// SelectorField is the name of the selector field. The default is <name>Selector.
	SelectorField string `yaml:"selectorField,omitempty"`
}

// Target is Attribute, or its default.
func (r Reference) Target() string { return cmp.Or(r.Attribute, "id") }

// Timeouts holds a limit for each operation, such as 30s or 1h.
type Timeouts struct {
	// Create limits creating the resource.
	Create time.Duration `yaml:"create,omitempty"`
	// Read limits reading the resource.
	Read time.Duration `yaml:"read,omitempty"`
	// Update limits updating the resource.
	Update time.Duration `yaml:"update,omitempty"`
	// Delete limits destroying the resource.
	Delete time.Duration `yaml:"delete,omitempty"`
}
