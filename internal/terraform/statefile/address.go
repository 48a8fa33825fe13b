package statefile

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// maxAddress bounds the address of a module or a provider, in bytes.
const maxAddress = 64 << 10

// Address names an instance, such as module.net["eu"].aws_subnet.private[0].
type Address struct {
	// Module lists the module instances that it lies in, from the outermost.
	Module []Step
	Type   string
	Step
}

// Step is the name of a module or resource, with the key of one of its instances.
type Step struct {
	Name string
	// Key is a number with count, a string with for_each, and otherwise cty.NilVal.
	Key cty.Value
}

// KeyText returns the key without brackets or quotes, or "" if there is none.
func (s Step) KeyText() string {
	switch {
	case s.Key.IsNull():
		return ""
	case s.Key.Type() == cty.String:
		return s.Key.AsString()
	}
	return s.Key.AsBigFloat().Text('f', -1)
}

func (s Step) String() string {
	if s.Key.IsNull() {
		return s.Name
	}
	return s.Name + "[" + string(hclwrite.TokensForValue(s.Key).Bytes()) + "]"
}

// String spells the address as Terraform does.
func (a Address) String() string { return modulePrefix(a.Module) + a.Type + "." + a.Step.String() }

// Resource spells the address with no keys: it names the block that all the instances come from.
func (a Address) Resource() string {
	var text string
	for _, module := range a.Module {
		text += "module." + module.Name + "."
	}
	return text + a.Type + "." + a.Name
}

func modulePrefix(modules []Step) (text string) {
	for _, module := range modules {
		text += "module." + module.String() + "."
	}
	return text
}

// ParseAddress reads the address of an instance of a managed resource.
func ParseAddress(text string) (Address, error) {
	if len(text) > maxAddress {
		return Address{}, errLongAddress
	}
	modules, rest := cutModules(parseSteps(text))
	if len(rest) != 2 || !rest[0].Key.IsNull() {
		return Address{}, fmt.Errorf("%.200q is not the address of a resource", text)
	}
	return Address{modules, rest[0].Name, rest[1]}, nil
}

// ProviderConfig names a provider block.
type ProviderConfig struct {
	// Module is empty unless a child module holds the block.
	Module []Step
	// Source is the provider's address, such as registry.opentofu.org/hashicorp/aws. Terraform 0.12 gave only its type.
	Source string
	// Alias has no name for the default block.
	Alias Step
}

// Type returns the last part of the source, such as aws.
func (p ProviderConfig) Type() string { return p.Source[strings.LastIndex(p.Source, "/")+1:] }

// String spells the block's name as a configuration would: aws, aws.west or module.old.aws.
func (p ProviderConfig) String() string { return p.spell(p.Type()) }

func (p ProviderConfig) inState() string {
	return p.spell(Step{"provider", cty.StringVal(p.Source)}.String())
}

func (p ProviderConfig) spell(provider string) string {
	if p.Alias.Name == "" {
		return modulePrefix(p.Module) + provider
	}
	return modulePrefix(p.Module) + provider + "." + p.Alias.String()
}

var errLongAddress = fmt.Errorf("an address is over the limit of %d KiB", maxAddress>>10)

func parseModule(text string) ([]Step, error) {
	switch {
	case text == "":
		return nil, nil
	case len(text) > maxAddress:
		return nil, errLongAddress
	}
	modules, rest := cutModules(parseSteps(text))
	if len(modules) == 0 || len(rest) > 0 {
		return nil, fmt.Errorf("%.200q is not the address of a module", text)
	}
	return modules, nil
}

func parseProvider(text string) (ProviderConfig, error) {
	if len(text) > maxAddress {
		return ProviderConfig{}, errLongAddress
	}
	modules, steps := cutModules(parseSteps(text))
	if len(steps) > 1 && steps[0].Key.IsNull() && steps[1].Key.IsNull() {
		// Terraform 0.12 wrote provider.aws.
		steps[1] = Step{steps[0].Name, cty.StringVal(steps[1].Name)}
		steps = steps[1:]
	}
	if len(steps) == 0 || len(steps) > 2 || steps[0].Name != "provider" || steps[0].KeyText() == "" {
		return ProviderConfig{}, fmt.Errorf("%.200q is not the address of a provider", text)
	}
	p := ProviderConfig{Module: modules, Source: steps[0].KeyText()}
	if len(steps) == 2 {
		p.Alias = steps[1]
	}
	return p, nil
}

// parseSteps splits a.b["c"].d into names with their keys. It returns nil for anything else.
func parseSteps(text string) (steps []Step) {
	traversal, faults := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if faults.HasErrors() {
		return nil
	}
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, Step{Name: step.Name})
		case hcl.TraverseAttr:
			steps = append(steps, Step{Name: step.Name})
		case hcl.TraverseIndex:
			last := &steps[len(steps)-1]
			if !last.Key.IsNull() || !isKey(step.Key) {
				return nil
			}
			last.Key = step.Key
		}
	}
	return steps
}

// isKey reports whether count or for_each can have given a value.
func isKey(v cty.Value) bool {
	if v.Type() != cty.Number {
		return v.Type() == cty.String
	}
	_, accuracy := v.AsBigFloat().Int64()
	return accuracy == big.Exact && v.AsBigFloat().IsInt()
}

func cutModules(steps []Step) (modules, rest []Step) {
	for ; len(steps) > 1 && steps[0].Name == "module" && steps[0].Key.IsNull(); steps = steps[2:] {
		modules = append(modules, steps[1])
	}
	return modules, steps
}
