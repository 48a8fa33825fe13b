package record

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// InModule says which resource instance of which module's object a record is kept for.
type InModule struct {
	Object  Ref    `json:"object"`
	Address string `json:"address"`
}

// Declarer returns the Kubernetes object that the record is kept for, or whose module has the instance.
func (s Subject) Declarer() Ref { return cmp.Or(s.InModule.Object, s.Object) }

// IsInstance says whether the reference names an instance of a module's object. No object has a slash in its name.
func (r Ref) IsInstance() bool { return strings.Contains(r.Name, "/") }

// ModuleFormat numbers the layout of a Module.
const ModuleFormat = 1

// Module is what the record of a module's object has beside its state, which holds the module's outputs.
// It is all that a deletion needs.
type Module struct {
	Format int `json:"format"`
	// ID is the UID in the records of the instances. Unlike the object's, it outlasts a restore.
	ID string `json:"id"`
	// Namespace, Name and Since are as they were at the first plan.
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Since     time.Time `json:"since"`

	Revision string  `json:"revision"`
	Outputs  Outputs `json:"outputs,omitzero"`
	// Upgrading is set until the resources have first matched the revision.
	Upgrading bool `json:"upgrading,omitempty"`
	// Instances are sorted by address. Each is listed before its create.
	Instances []ModuleInstance `json:"instances,omitempty"`
	// Blocks are by the addresses of resource blocks, which have no keys.
	Blocks map[string]Block `json:"blocks,omitempty"`

	// Variables are the values when a plan last went ahead, each with its type. MarkedVariables are the secret ones among
	// them, and SecretVariables the paths in the spec that have ever held a secret.
	Variables       map[string]json.RawMessage `json:"variables,omitempty"`
	MarkedVariables []string                   `json:"markedVariables,omitempty"`
	SecretVariables []string                   `json:"secretVariables,omitempty"`
	Consent         Consent                    `json:"consent,omitzero"`
	// CreatesFirstOn are the referents that an instance with create_before_destroy is built on.
	CreatesFirstOn []Ref `json:"createsFirstOn,omitempty"`
}

// Outputs tells an output whose value is null from one that an object lacks. Its state has a null for both.
type Outputs struct {
	// Declared names those of the object's revision. It is nil only if they are not known.
	Declared []string `json:"declared,omitzero"`
	// Awaited are those that have come with that revision, and have had no value yet.
	Awaited []string `json:"awaited,omitempty"`
}

// Lacks says whether the object is known to be without an output.
func (o Outputs) Lacks(name string) bool {
	return o.Declared != nil && !slices.Contains(o.Declared, name) || slices.Contains(o.Awaited, name)
}

// Equal says whether two name the same outputs.
func (o Outputs) Equal(other Outputs) bool {
	return slices.Equal(o.Declared, other.Declared) && slices.Equal(o.Awaited, other.Awaited)
}

// ModuleOutputs returns the zero value for a record that is not that of a module's object.
func (r *Record) ModuleOutputs() Outputs {
	if r.Module == nil {
		return Outputs{}
	}
	return r.Module.Outputs
}

// ModuleInstance is one resource instance of a module's object.
type ModuleInstance struct {
	Address string `json:"address"`
	// Name stands in the Ref of its record. It stays as it is when the instance or the object is moved.
	Name string `json:"name"`
	// Recorded is set while its record must exist.
	Recorded bool `json:"recorded,omitempty"`
	// Replace is the digest of a resource and of the inputs, under which that resource is to be replaced.
	Replace string `json:"replace,omitempty"`
	// Adopt is the external name that a person has given for it, until a resource has been found under that.
	Adopt string `json:"adopt,omitempty"`
}

// Ref names the record of an instance of that object.
func (i ModuleInstance) Ref(object Ref) Ref {
	object.Name = i.Name
	return object
}

// Block is what the instances of one resource block have in common.
type Block struct {
	// Provider is the provider's source, and Config the module's name for its configuration.
	Provider string `json:"provider"`
	Config   string `json:"config"`
	// Position is the block's in the module, for messages.
	Position string `json:"position,omitempty"`
	// DependsOn are the nearest blocks whose resources must outlast these.
	DependsOn      []string `json:"dependsOn,omitempty"`
	CreateFirst    bool     `json:"createFirst,omitempty"`
	PreventDestroy bool     `json:"preventDestroy,omitempty"`
	// Keep has the resources forgotten where they would be destroyed.
	Keep bool `json:"keep,omitempty"`
	// Provisioner is the position of one that a destroy would run.
	Provisioner string `json:"provisioner,omitempty"`
}

// Consent is what is left of a plan that a person has let go ahead.
type Consent struct {
	// Inputs is the digest of the revision and the variables that it holds for.
	Inputs string `json:"inputs"`
	// Open are the variables that had unknown values. Inputs has the spec's generation in their place.
	Open []string `json:"open,omitempty"`
	// Steps are by address.
	Steps map[string]Step `json:"steps,omitempty"`
	// Deferred are the resources and calls whose instances were not known. These may be created.
	Deferred []string `json:"deferred,omitempty"`
}

// Step identifies what a plan does to one instance.
type Step struct {
	Action      managed.PlanAction `json:"action"`
	ResourceUID string             `json:"resource,omitempty"`
	// Open are the attributes that had unknown values. Config and Before are digests of all the others: of how they are
	// configured, and of what those that change have been.
	Open   []string `json:"open,omitempty"`
	Config string   `json:"config,omitempty"`
	Before string   `json:"before,omitempty"`
	// ByPolicy marks a destroy that a person has approved, but that only a policy has allowed.
	ByPolicy bool `json:"byPolicy,omitempty"`
}

// SetModule puts in the list of a module's instances.
func SetModule(r Record, m Module) Record {
	r.Module = &m
	return r
}

// incomplete keeps others from reading the outputs of a module that has never had them all.
const incomplete = "the module's resources have not all been created yet"

// SetOutputs puts in the outputs of a module. From the first time on, the record holds a resource.
func SetOutputs(r Record, outputs *lifecycle.Stored, shape Shape, complete bool, now time.Time) Record {
	r.require(r.open() && r.Module != nil, "SetOutputs")
	first := r.State == nil
	if r.State, r.Shape, r.Fitted = outputs, shape, true; first {
		r.Existence = Existence{ResourceUID: r.Module.ID, Created: now.UTC(), Tainted: incomplete}
		r = Claim(r, now)
	}
	if complete {
		r.Tainted = ""
	}
	return r
}

// BeginModuleChange is the intent to carry out the plan of a module's object. It uses up the approval and the
// request to replace, if the plan rests on them.
func BeginModuleChange(r Record, approved, requested bool) Record {
	if r.Unapplied = nil; approved {
		r = EndProposal(r)
	}
	if requested {
		r = EndRequest(r)
	}
	return r
}

// ChangeType puts in the state that a provider has made of one of another type, and drops all that has the old schema.
func ChangeType(r Record, by Provider, state *lifecycle.Stored) Record {
	r.Snapshot, r.Adoption = Snapshot{Provider: by, States: States{State: state}}, Adoption{}
	return r
}
