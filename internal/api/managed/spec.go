package managed

import (
	"encoding/json"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Spec is the spec of a managed resource.
type Spec struct {
	ForProvider  json.RawMessage `json:"forProvider,omitempty"`
	InitProvider json.RawMessage `json:"initProvider,omitempty"`
	ValuesFrom   []ValueFrom     `json:"valuesFrom,omitempty"`
	// DependsOn names objects as TYPE.NAME.
	DependsOn []string `json:"dependsOn,omitempty"`
	// IgnoreChanges are paths under ForProvider that count only for a create. IgnoreAll stands for all of them.
	IgnoreChanges []string `json:"ignoreChanges,omitempty"`

	// MovedFrom names the object, of the same kind and namespace, whose resource this one takes over.
	MovedFrom string `json:"movedFrom,omitempty"`

	Policies
	ModuleSpec

	ProviderConfigRef          xpv2.ProviderConfigReference `json:"providerConfigRef,omitzero"`
	WriteConnectionSecretToRef xpv2.SecretReference         `json:"writeConnectionSecretToRef,omitzero"`
	ConnectionSecret           *ConnectionSecret            `json:"connectionSecret,omitempty"`
}

// IgnoreAll is the item of spec.ignoreChanges that stands for every field.
const IgnoreAll = "*"

// Policies say what graft may do to a resource.
type Policies struct {
	// ManagementPolicies is nil for the default, which allows everything, and empty to pause.
	ManagementPolicies xpv2.ManagementPolicies `json:"managementPolicies,omitzero"`
	DeletionPolicy     xpv2.DeletionPolicy     `json:"deletionPolicy,omitempty"`
	ReplacementPolicy  ReplacementPolicy       `json:"replacementPolicy,omitempty"`
	ApprovalPolicy     ApprovalPolicy          `json:"approvalPolicy,omitempty"`
}

// ReplacementPolicy says whether graft may destroy a resource to change it, and in which order.
type ReplacementPolicy string

// The policies that allow replacement.
const (
	DestroyFirst ReplacementPolicy = "DestroyFirst"
	CreateFirst  ReplacementPolicy = "CreateFirst"
)

// Allows says whether the policies permit the action. Where two disagree on deleting, the resource stays.
func (s *Policies) Allows(action xpv2.ManagementAction) bool {
	if action == xpv2.ManagementActionDelete && s.DeletionPolicy == xpv2.DeletionOrphan {
		return false
	}
	return s.ManagementPolicies == nil ||
		slices.Contains(s.ManagementPolicies, xpv2.ManagementActionAll) || slices.Contains(s.ManagementPolicies, action)
}

// Configures says whether the spec may be applied, and so must be complete.
func (s *Policies) Configures() bool {
	return s.Allows(xpv2.ManagementActionCreate) || s.Allows(xpv2.ManagementActionUpdate)
}

// MayReplace says whether the policies permit both halves of a replacement.
func (s *Policies) MayReplace() bool {
	return s.Allows(xpv2.ManagementActionCreate) && s.Allows(xpv2.ManagementActionDelete)
}

// ReplacesUnasked says whether a replacement needs no one's word.
func (s *Policies) ReplacesUnasked() bool {
	return s.ReplacementPolicy == DestroyFirst || s.ReplacementPolicy == CreateFirst
}

// Writes says whether the policies permit any change to the resource.
func (s *Policies) Writes() bool { return s.Configures() || s.Allows(xpv2.ManagementActionDelete) }

// Pauses says whether the policies permit nothing at all.
func (s *Policies) Pauses() bool {
	return s.ManagementPolicies != nil && len(s.ManagementPolicies) == 0
}

// ConfigSpec is the spec of a provider configuration.
type ConfigSpec struct {
	Config      json.RawMessage `json:"config,omitempty"`
	Credentials Credentials     `json:"credentials,omitzero"`
	ValuesFrom  []ValueFrom     `json:"valuesFrom,omitempty"`
	// Namespaces holds the names and globs that a ClusterProviderConfig serves. It is nil until it is first set.
	Namespaces []string `json:"namespaces,omitzero"`
	// Modules holds, by a module's name, further namespaces that it serves for the objects of that module alone.
	Modules map[string][]string `json:"modules,omitempty"`
}

// Credentials says where the part of a configuration comes from that is not in its spec.
type Credentials struct {
	Source    xpv2.CredentialsSource `json:"source,omitempty"`
	SecretRef xpv2.SecretKeySelector `json:"secretRef,omitzero"`
}
