package transfer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Output is an attribute of one resource from which another may have taken its value. A state records what
// a resource depends on but not why, so only equal values can tell.
type Output struct {
	Kind *kind.Kind
	// Name is the object's, and Attribute is in Terraform's spelling.
	Name, Attribute string
	Value           string
	// Upstream counts what the resource itself depends on. Of two that have a value, the one with less made it.
	Upstream int

	role role
}

// role is why an attribute is an output, from the likeliest.
type role uint8

const (
	generated role = iota
	naming
	identifier
	secretInput
)

// distinctive is the length from which two equal values are no accident, unless they are names.
const distinctive = 8

// Outputs returns the attributes of a state that identify the resource, or that it alone can have made.
// A setting such as a region is left out, as resources share one without referring to each other.
func Outputs(k *kind.Kind, name string, state cty.Value, upstream int) (outputs []Output) {
	id := ctypath.StringAt(state, "id")
	for _, a := range k.Schema.Block.Attributes {
		o := Output{Kind: k, Name: name, Attribute: a.Name, Value: ctypath.StringAt(state, a.Name), Upstream: upstream}
		input := a.Required || a.Optional
		switch {
		case o.Value == "":
			continue
		case a.Name == "id":
			if o.role = identifier; !dialect.Identifies(id) {
				continue
			}
		case !input && (len(o.Value) >= distinctive || a.Sensitive || o.Value == id):
			o.role = generated
		case input && (o.Value == id || slices.Contains(dialect.NamingAttributes, a.Name) || namesOwner(k, a.Name)):
			o.role = naming
		case a.Sensitive && len(o.Value) >= distinctive:
			o.role = secretInput
		default:
			continue
		}
		outputs = append(outputs, o)
	}
	return outputs
}

// namesOwner reports whether an attribute is its resource's own name, as role_name is a vault_token_auth_backend_role's.
func namesOwner(k *kind.Kind, attribute string) bool {
	noun, isName := strings.CutSuffix(attribute, "_name")
	return attribute == "name" || isName && strings.HasSuffix(k.TerraformName, "_"+noun)
}

// Choose picks the source for the value at a path of a dependant, among outputs that have that value.
// Where only people chose the value, and for several resources, it picks none: a wrong reference would
// change the dependant when the wrong resource is renamed.
func Choose(dependant *kind.Kind, path cty.Path, outputs []Output) (Output, bool) {
	if len(outputs) == 0 {
		return Output{}, false
	}
	attribute, all := ctypath.Attribute(path), outputs
	made := func(o Output) bool { return o.role == generated || o.madeByProvider(all) }
	if namesOwner(dependant, attribute) {
		// People give related resources one name, and renaming one must not rename the other.
		outputs = where(outputs, made)
	}
	words := wordsOf(attribute)
	// A field called role_arn means a role. One called vpc_id does not mean a random_id.
	outputs = preferring(outputs, func(o Output) bool { return o.noun() != "id" && slices.Contains(words, o.noun()) })
	outputs = preferring(outputs, made)
	if len(outputs) == 0 {
		return Output{}, false
	}
	first := slices.MinFunc(outputs, func(a, b Output) int {
		return cmp.Or(a.Upstream-b.Upstream, cmp.Compare(a.Kind.TerraformName, b.Kind.TerraformName), cmp.Compare(a.Name, b.Name))
	})
	own := where(outputs, first.sameResource)
	if !made(first) && len(own) < len(outputs) {
		return Output{}, false
	}
	// vpc_id and subnet_ids ask for an id, role_arn for an arn.
	own = preferring(own, func(o Output) bool {
		return strings.HasSuffix("_"+strings.TrimSuffix(attribute, "s"), "_"+o.Attribute)
	})
	return slices.MinFunc(own, func(a, b Output) int { return cmp.Compare(a.role, b.role) }), true
}

func where(outputs []Output, holds func(Output) bool) []Output {
	return slices.DeleteFunc(slices.Clone(outputs), func(o Output) bool { return !holds(o) })
}

// preferring is where, unless that leaves none.
func preferring(outputs []Output, holds func(Output) bool) []Output {
	if preferred := where(outputs, holds); len(preferred) > 0 {
		return preferred
	}
	return outputs
}

// wordsOf gives token and policy for token_policies.
func wordsOf(attribute string) []string {
	words := strings.FieldsFunc(attribute, func(r rune) bool { return r == '_' || r == '.' })
	for i, word := range words {
		words[i] = flect.Singularize(word)
	}
	return words
}

// noun gives policy for a vault_policy.
func (o Output) noun() string {
	return o.Kind.TerraformName[strings.LastIndex(o.Kind.TerraformName, "_")+1:]
}

func (o Output) sameResource(other Output) bool { return other.Kind == o.Kind && other.Name == o.Name }

// madeByProvider reports whether o is an ID that repeats no name among the outputs.
func (o Output) madeByProvider(outputs []Output) bool {
	repeated := func(other Output) bool { return other.role == naming && o.sameResource(other) }
	return o.role == identifier && !slices.ContainsFunc(outputs, repeated)
}

// IsID reports whether the attribute is one by which other resources point at this one.
func (o Output) IsID() bool { return slices.Contains(dialect.IDAttributes, o.Attribute) }

// HoldsID reports whether any string in v is the ID or ARN of a dependency.
func HoldsID(v cty.Value, outputsWith func(value string) []Output) bool {
	for _, leaf := range cty.DeepValues(v) {
		if text, ok := redact.Leaf(leaf); ok && slices.ContainsFunc(outputsWith(text), Output.IsID) {
			return true
		}
	}
	return false
}
