package module

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Key tells the instances of a block apart, and is spelled as in an address: [0] or ["a"]. It is empty for a block
// with neither count nor for_each.
type Key string

// IndexKey returns the key of an instance that count makes.
func IndexKey(i int) Key { return Key("[" + strconv.Itoa(i) + "]") }

// StringKey returns the key of an instance that for_each makes.
func StringKey(s string) Key {
	return Key("[" + string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes()) + "]")
}

// KeyOf returns the key for a string or a whole number.
func KeyOf(v cty.Value) (key Key, ok bool) {
	switch {
	case !v.IsKnown() || v.IsNull() || v.IsMarked():
	case v.Type() == cty.String:
		return StringKey(v.AsString()), true
	case v.Type() == cty.Number:
		i, accuracy := v.AsBigFloat().Int64()
		return IndexKey(int(i)), accuracy == big.Exact && i >= 0
	}
	return "", false
}

// Step is a module call or a resource, with the key of one of its instances.
type Step struct {
	// Name is the block's address in its module: module.network, aws_vpc.this or data.aws_region.current.
	Name string
	Key  Key
}

// IsCall reports whether the step is a module call.
func (s Step) IsCall() bool { return strings.HasPrefix(s.Name, callPrefix) }

const callPrefix = "module."

// Address names a resource instance or a module instance: the calls that it lies in, and then itself.
type Address []Step

// String spells the address as Terraform does.
func (a Address) String() string {
	var text strings.Builder
	for i, step := range a {
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(step.Name)
		text.WriteString(string(step.Key))
	}
	return text.String()
}

// Block spells the address without its keys, which names the block that all the instances come from.
func (a Address) Block() string {
	names := make([]string, len(a))
	for i, step := range a {
		names[i] = step.Name
	}
	return strings.Join(names, ".")
}

// Child returns the address with one more step.
func (a Address) Child(name string, key Key) Address { return append(slices.Clip(a), Step{name, key}) }

// Last returns the last step.
func (a Address) Last() Step { return a[len(a)-1] }

// Type returns the type of a resource, after "data." or "ephemeral." if it is one of those.
func (a Address) Type() string {
	name := a.Last().Name
	return name[:strings.LastIndexByte(name, '.')]
}

// Contains reports whether b is the address or lies in it. A last step without a key stands for all instances.
func (a Address) Contains(b Address) bool {
	last := len(a) - 1
	return len(b) > last && slices.Equal(a[:last], b[:last]) && a[last].Name == b[last].Name &&
		(a[last].Key == "" || a[last].Key == b[last].Key)
}

// Compare orders addresses by name, and the instances of a count by their number.
func (a Address) Compare(b Address) int {
	return slices.CompareFunc(a, b, func(s, t Step) int {
		if s.Name == t.Name && !strings.HasPrefix(string(s.Key), `["`) && !strings.HasPrefix(string(t.Key), `["`) {
			return cmp.Or(cmp.Compare(len(s.Key), len(t.Key)), cmp.Compare(s.Key, t.Key))
		}
		return cmp.Or(cmp.Compare(s.Name, t.Name), cmp.Compare(s.Key, t.Key))
	})
}

// maxAddress bounds an address, in bytes.
const maxAddress = 64 << 10

// ParseAddress reads the address of a resource or a module, or of an instance of either.
func ParseAddress(text string) (Address, error) {
	if len(text) <= maxAddress {
		if t, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos); !diags.HasErrors() {
			if a, err := addressOf(t); err == nil {
				return a, nil
			}
		}
	}
	return nil, fmt.Errorf("%.200q is not the address of a resource or a module", text)
}

var errAddress = errors.New("the address of a resource or a module is required")

func addressOf(t hcl.Traversal) (a Address, err error) {
	for len(t) > 0 {
		if len(a) > 0 && !a.Last().IsCall() {
			return nil, errAddress
		}
		var step Step
		if step.Name, t = cutName(t); step.Name == "" {
			return nil, errAddress
		}
		if index, ok := stepAt(t, 0).(hcl.TraverseIndex); ok {
			if step.Key, ok = KeyOf(index.Key); !ok {
				return nil, errAddress
			}
			t = t[1:]
		}
		a = append(a, step)
	}
	return a, nil
}

// cutName takes the name of a call or a resource off a traversal. The name is empty if it starts with neither.
func cutName(t hcl.Traversal) (name string, rest hcl.Traversal) {
	prefix := ""
	if first := nameAt(t, 0); first == "resource" || tfschema.ModeOf(first+".") != tfschema.Managed {
		prefix, t = tfschema.ModeOf(first+".").Prefix(), t[1:]
	}
	if nameAt(t, 0) == "" || nameAt(t, 1) == "" {
		return "", nil
	}
	return prefix + nameAt(t, 0) + "." + nameAt(t, 1), t[2:]
}

func stepAt(t hcl.Traversal, i int) hcl.Traverser {
	if i >= len(t) {
		return nil
	}
	return t[i]
}

// nameAt returns the name that a step of a traversal has, or "" if it is an index or is missing.
func nameAt(t hcl.Traversal, i int) string {
	switch step := stepAt(t, i).(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	}
	return ""
}
