package managed

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// ModuleSpec is the part of a spec that only a module's object has.
type ModuleSpec struct {
	// ProviderConfigRefs holds a configuration by the name of its provider.
	ProviderConfigRefs map[string]xpv2.ProviderConfigReference `json:"providerConfigRefs,omitempty"`
	// NullVariables are to be null, and not to have their defaults.
	NullVariables []string `json:"nullVariables,omitempty"`
}

// ReplaceAllowed is the policy under which a change may replace or drop a module's resources.
const ReplaceAllowed ReplacementPolicy = "Allow"

// AnnotationResolveAddress holds, beside an answer on a module's object, the address of the instance that it is for.
const AnnotationResolveAddress = "graft.dev/resolve-address"

// Resource is the status of one of a module's resource instances.
type Resource struct {
	Address string `json:"address"`
	Ready   bool   `json:"ready"`
	// Reason and Message are as in a Synced condition. They are empty for an instance that is in order.
	Reason       xpv2.ConditionReason `json:"reason,omitempty"`
	Message      string               `json:"message,omitempty"`
	ExternalName string               `json:"externalName,omitempty"`
	// Pending is the action that is held back or has yet to come.
	Pending string `json:"pending,omitempty"`
}

// What only the plan of a module's object does to an instance.
const (
	// PlanForget leaves the resource as it is, and stops managing it.
	PlanForget PlanAction = "Forget"
	// PlanMove gives the instance another address.
	PlanMove PlanAction = "Move"
	// PlanDeferred stands for the instances of a block that are not known yet.
	PlanDeferred PlanAction = "Deferred"
)
