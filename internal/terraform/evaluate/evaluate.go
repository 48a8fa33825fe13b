// Package evaluate gives a tree of modules its values. It works out which resource instances there are and how each is
// configured, and asks a Host for what comes of them. It changes nothing itself.
//
// An unknown value defers and never decides: a block whose count or for_each is unknown or faulty is reported as
// deferred, and not as having no instances.
package evaluate

import (
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// The limits of one evaluation.
const (
	// MaxInstances bounds the instances of resources and data sources together, and apart from them those of calls.
	MaxInstances = 1000
	// MaxSteps bounds the work of all expressions, in the steps of package expression.
	MaxSteps = 3_000_000
)

// Host connects an evaluation to providers.
type Host interface {
	// Schema returns that of a type, which is named with its mode's prefix.
	Schema(provider module.ProviderConfig, typeName string) (*tfschema.Schema, error)
	// Function finds a provider's function.
	Function(provider module.ProviderConfig, name string) (function.Function, error)
	// Resolve plans, applies, reads or opens an instance, once all that it depends on is resolved.
	// Up to Options.Parallelism calls run at once.
	Resolve(*Instance) Outcome
}

// NoSchema is what Host.Schema may give for a type that it does not know. Such an instance has an empty configuration.
var NoSchema = &tfschema.Schema{Block: &tfschema.Block{}}

// Options are the inputs of an evaluation.
type Options struct {
	// Variables may be marked and unknown. One that is missing has its default, and one that is not declared is ignored.
	Variables map[string]cty.Value
	// Time is what timestamp() gives, and Seed what uuid() is made from. Both are unknown if Seed is empty.
	Time time.Time
	Seed string
	// Applying says that the host makes changes. What depends on a deferred block is then blocked.
	Applying    bool
	Parallelism int
	// Throttle may be nil.
	Throttle *Throttle
	// Workspace is terraform.workspace, unless it is empty.
	Workspace string
	// Scale, if set, multiplies the limits. It is for a person's own configuration.
	Scale int
}

// Instance is one instance of a resource, data or ephemeral block.
type Instance struct {
	Address  module.Address
	Node     *module.Node
	Provider module.ProviderConfig
	Schema   *tfschema.Schema
	// Config may hold unknown values. Marks are those that were taken off it.
	Config cty.Value
	Marks  []cty.PathValueMarks
	// Blocked says that something that it depends on has failed, so Config is no reason to change it.
	Blocked bool
	// Deferred is set for a data source or an ephemeral resource that has to wait for a change.
	Deferred bool
	// Triggered says that replace_triggered_by calls for a replacement.
	Triggered bool

	Outcome Outcome

	in *moduleInstance
	// repeat is its count or each.
	repeat repeat
}

// Outcome is what has come of an instance.
type Outcome struct {
	// Value is the resource as it is or is planned to be. It is cty.NilVal if that is not known.
	Value cty.Value
	// Action is the change that is yet to be made, and Before the value that it starts from.
	Action lifecycle.Action
	Before cty.Value
	// Secret names the attributes that repeat a secret, as ctypath.Attribute does.
	Secret []string
	// Failed blocks all that depends on the instance.
	Failed bool
}

// Result is what an evaluation has found.
type Result struct {
	// Outputs are those of the root module, with their marks. One that could not be evaluated is unknown.
	Outputs map[string]cty.Value
	// Instances are sorted by address.
	Instances []*Instance
	// Calls are the instances of module blocks, sorted.
	Calls []module.Address
	// Deferred are the resources and calls whose instances are not known.
	Deferred []module.Address
	// Errors are faults of the module or of its variables, and Warnings the assertions of check blocks that fail.
	// Neither quotes a marked value.
	Errors, Warnings diag.List
}

// Defers reports whether it is not known if there is an instance at the address.
func (r *Result) Defers(a module.Address) bool {
	return slices.ContainsFunc(r.Deferred, func(block module.Address) bool { return block.Contains(a) })
}

// Run evaluates a tree.
func Run(tree *module.Tree, host Host, o Options) *Result {
	e := newEvaluation(tree, host, o)
	e.walk()
	r := &e.result
	r.Outputs = make(map[string]cty.Value, len(tree.Root.Outputs))
	for name := range tree.Root.Outputs {
		r.Outputs[name] = e.root.value("output." + name)
	}
	slices.SortFunc(r.Instances, func(a, b *Instance) int { return a.Address.Compare(b.Address) })
	slices.SortFunc(r.Calls, module.Address.Compare)
	slices.SortFunc(r.Deferred, module.Address.Compare)
	r.Errors, r.Warnings = r.Errors.Sorted(), r.Warnings.Sorted()
	return r
}
