package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// The types of a Name that are not Terraform types.
const (
	Secret    = "secret"
	ConfigMap = "configmap"
	Self      = "self"
)

// Name names an object in the namespace that an expression reads.
type Name struct {
	// Type is Secret, ConfigMap, Self or a Terraform type, after "data.", "ephemeral." or "module." if it is one of those.
	Type string
	// Name is the object's. It is empty for Self.
	Name string
}

// IsResource says whether the name is that of another managed object.
func (n Name) IsResource() bool { return n.Type != Secret && n.Type != ConfigMap && n.Type != Self }

// IsEphemeral says whether the name is that of an ephemeral resource.
func (n Name) IsEphemeral() bool { return strings.HasPrefix(n.Type, "ephemeral.") }

// String spells the name as an expression does.
func (n Name) String() string {
	switch {
	case n.Name == "":
		return n.Type
	case hclsyntax.ValidIdentifier(n.Name):
		return n.Type + "." + n.Name
	}
	return fmt.Sprintf("%s[%q]", n.Type, n.Name)
}

// steps returns the way from an expression's root to the name's value.
func (n Name) steps() []string {
	steps := strings.Split(n.Type, ".")
	if n.Name != "" {
		steps = append(steps, n.Name)
	}
	return steps
}

// Reference is one use of a name.
type Reference struct {
	Name
	Pos Pos
	// Key is the attribute or key that directly follows the name. It is empty if there is none, or it is computed.
	Key string
}

// terraformOnly are the roots of names that mean something in a Terraform module and nothing here.
var terraformOnly = []string{"var", "local", "each", "count", "path", "terraform", "tofu"}

func referenceOf(t hcl.Traversal) (Reference, error) {
	steps := literalSteps(t)
	root, at := steps[0], posOf(t.SourceRange())
	length, form := 2, root+".NAME"
	switch {
	case slices.Contains(terraformOnly, root):
		return Reference{}, at.Errorf("there is no %q outside Terraform; keep the value in a ConfigMap, "+
			"and write configmap.NAME.KEY", root)
	case root == Self:
		length = 1
	case root == "data" || root == "ephemeral":
		length, form = 3, root+".TYPE.NAME"
	case root == "module":
		length, form = 3, "module.KIND.NAME"
	}
	if len(steps) < length || slices.Contains(steps[:length], "") || length == 3 && strings.Contains(steps[1], ".") {
		return Reference{}, at.Errorf("%s names no object; write %s with a fixed name, or put text in double quotes", root, form)
	}
	ref := Reference{Name: Name{Type: root}, Pos: at}
	if root != Self {
		ref.Name = Name{Type: strings.Join(steps[:length-1], "."), Name: steps[length-1]}
	}
	if len(steps) > length {
		ref.Key = steps[length]
	}
	return ref, nil
}

// literalSteps returns the attributes and string keys with which a traversal begins.
func literalSteps(t hcl.Traversal) []string {
	steps := []string{t.RootName()}
	for _, step := range t[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			steps = append(steps, step.Name)
		case hcl.TraverseIndex:
			if step.Key.Type() != cty.String {
				return steps
			}
			steps = append(steps, step.Key.AsString())
		}
	}
	return steps
}

// ParseObject reads the name of a resource or a data source, as dependsOn lists them. All that follows
// the type is the object's name, so one with dots needs no brackets.
func ParseObject(text string) (Name, error) {
	name := splitObject(text)
	if strings.Contains(text, "[") {
		name = Name{}
		if e, err := Parse(text); err == nil && len(e.References) == 1 && e.References[0].Key == "" {
			name = e.References[0].Name
		}
	}
	if name.Name == "" || !name.IsResource() || name.IsEphemeral() || name.Type == "" {
		// The commands take TYPE/NAME.
		if typ, object, found := strings.Cut(text, "/"); found && !strings.Contains(typ, ".") {
			return Name{}, fmt.Errorf("%q is not TYPE.NAME; did you mean %q?", text, typ+"."+object)
		}
		return Name{}, fmt.Errorf("%q is neither TYPE.NAME nor data.TYPE.NAME", text)
	}
	return name, nil
}

func splitObject(text string) Name {
	typ, name, _ := strings.Cut(text, ".")
	if typ == "data" || typ == "ephemeral" || typ == "module" {
		inner, rest, _ := strings.Cut(name, ".")
		return Name{typ + "." + inner, rest}
	}
	return Name{typ, name}
}

// namespace is a tree of values by the steps of their names.
type namespace struct {
	value    cty.Value
	children map[string]*namespace
}

func (n *namespace) put(steps []string, value cty.Value) {
	for _, step := range steps {
		if n.children == nil {
			n.children = map[string]*namespace{}
		}
		if n.children[step] == nil {
			n.children[step] = &namespace{}
		}
		n = n.children[step]
	}
	n.value = value
}

func (n *namespace) variables() map[string]cty.Value {
	variables := make(map[string]cty.Value, len(n.children))
	for step, child := range n.children {
		variables[step] = child.value
		if child.children != nil {
			variables[step] = cty.ObjectVal(child.variables())
		}
	}
	return variables
}
