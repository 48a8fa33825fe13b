// Package module loads a Terraform module and all that it calls. It checks whatever can be checked without a provider
// or a value, and refuses by name what graft does not do. Package evaluate gives the result its values.
package module

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Module is what the files of one folder declare. It is immutable, and calls of the same folder share it.
type Module struct {
	Location  Location
	Variables map[string]*Variable
	Locals    map[string]*Expression
	Outputs   map[string]*Output
	Calls     map[string]*Call
	// Resources are by their address in the module, such as aws_vpc.this or data.aws_region.current.
	Resources map[string]*Resource
	Checks    map[string]*Check
	Moved     []*Moved
	Removed   []*Removed
	// Requirements are by the local names of providers.
	Requirements map[string]*Requirement
}

// Expression is an expression with the declarations that it refers to.
type Expression struct {
	*expression.Compiled
	References []Reference
}

// Condition is a validation, precondition, postcondition or assert block.
type Condition struct{ Condition, Message *Expression }

// Output is an output block.
type Output struct {
	Name, Description    string
	Sensitive, Ephemeral bool
	Value                *Expression
	Preconditions        []*Condition
	DependsOn            []Reference
	Pos                  diag.Pos
}

// Repetition says which instances a block has. At most one field is set.
type Repetition struct{ Count, ForEach, Enabled *Expression }

// Call is a module block.
type Call struct {
	Name string
	// Source and Version are as written.
	Source, Version string
	Module          *Module
	Arguments       map[string]*Expression
	Repetition
	// Providers maps the called module's names of configurations to the caller's.
	Providers map[ProviderName]ProviderName
	DependsOn []Reference
	Pos       diag.Pos
}

// Resource is a resource, data or ephemeral block.
type Resource struct {
	Mode       tfschema.Mode
	Type, Name string
	Provider   ProviderName
	Body       *Body
	Repetition
	Lifecycle
	DependsOn    []Reference
	Provisioners []Provisioner
	// Check is the name of the check block that a data source lies in, if any.
	Check string
	Pos   diag.Pos
}

// Address returns the resource's key in Module.Resources.
func (r *Resource) Address() string { return r.Mode.Prefix() + r.Type + "." + r.Name }

// Lifecycle is a resource's lifecycle block.
type Lifecycle struct {
	CreateBeforeDestroy, PreventDestroy bool
	// Keep is destroy = false: the resource is forgotten where it would be destroyed.
	Keep                          bool
	IgnoreAll                     bool
	IgnoreChanges                 []cty.Path
	ReplaceTriggeredBy            []*Trigger
	Preconditions, Postconditions []*Condition
}

// Trigger is an item of replace_triggered_by.
type Trigger struct {
	Resource Reference
	// Steps follow the resource's name. The first is an instance's key if the resource has such.
	Steps []TriggerStep
}

// TriggerStep is an attribute or a constant key, or else a key that count.index or each.key gives.
type TriggerStep struct {
	Constant hcl.Traverser
	Key      *Expression
}

// Provisioner is a provisioner block. graft runs none, and refuses the change that would.
type Provisioner struct {
	Type      string
	OnDestroy bool
	Pos       diag.Pos
}

// Check is a check block. Its data source, if it has one, is among the module's resources.
type Check struct {
	Name       string
	Assertions []*Condition
	Pos        diag.Pos
}

// Moved is a moved block. Its addresses are relative to its module.
type Moved struct {
	From, To Address
	Pos      diag.Pos
}

// Removed is a removed block. Its address is relative to its module, and has no keys.
type Removed struct {
	From         Address
	Destroy      bool
	Provisioners []Provisioner
	Pos          diag.Pos
}
