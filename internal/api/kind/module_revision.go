package kind

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Revision is one state of a module's source, with all that it calls.
type Revision struct {
	// ID is the start of its digest. Version is the release of a registry, or empty.
	ID, Version string
	// Load gives the same result each time. For the current revision it never fails.
	Load func() (*module.Tree, error)
}

// Current returns the revision that the kind is made from.
func (m *Module) Current() *Revision { return m.Revisions[0] }

// Revision returns nil if the lock has none of that ID.
func (m *Module) Revision(id string) *Revision {
	if i := slices.IndexFunc(m.Revisions, func(r *Revision) bool { return r.ID == id }); i >= 0 {
		return m.Revisions[i]
	}
	return nil
}

// TreeOf returns a revision's tree, or says why no object can be reconciled under it.
func (m *Module) TreeOf(id string) (*module.Tree, error) {
	revision := m.Revision(id)
	if revision == nil {
		return nil, fmt.Errorf("the lock no longer has the revision %s", id)
	}
	tree, err := revision.Load()
	if err != nil {
		return nil, fmt.Errorf("the revision %s cannot be loaded: %w", id, err)
	}
	// No record has the value of an ephemeral variable.
	for _, name := range m.Outdated(tree) {
		if tree.Root.Variables[name].Ephemeral {
			return nil, fmt.Errorf("the current revision has dropped or changed the variable %s of the revision %s", name, id)
		}
	}
	return tree, nil
}

// Outdated returns, sorted, the variables of a revision that the current one has dropped, or has given a type without
// a place for all of their values.
func (m *Module) Outdated(tree *module.Tree) (names []string) {
	current, _ := m.Current().Load()
	if tree == current {
		return nil
	}
	for name, old := range tree.Root.Variables {
		if now := current.Root.Variables[name]; now == nil || !holds(now.Type, old.Type) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// holds reports whether the type now has a place for all of a value of the type old.
func holds(now, old cty.Type) bool {
	switch {
	case now.IsObjectType() && old.IsObjectType():
		for name, inner := range old.AttributeTypes() {
			if !now.HasAttribute(name) || !holds(now.AttributeType(name), inner) {
				return false
			}
		}
		return true
	case now.IsListType() && old.IsListType(), now.IsSetType() && old.IsSetType(), now.IsMapType() && old.IsMapType():
		return holds(now.ElementType(), old.ElementType())
	}
	return now.Equals(old)
}

// SchemaOf returns what a module declares.
func SchemaOf(root *module.Module) (declared ModuleSchema) {
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		v := root.Variables[name]
		a := attributeOf(name, v.Type, v.Required())
		// An ephemeral value must be stored nowhere, so it cannot stand in a spec either.
		a.Description, a.Sensitive, a.Deprecated = v.Description, v.Sensitive || v.Ephemeral, v.Deprecated != ""
		declared.Variables = append(declared.Variables, a)
		if v.Untyped && (v.Default.IsNull() || v.Default.Type().IsPrimitiveType()) {
			declared.Untyped = append(declared.Untyped, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(root.Outputs)) {
		if o := root.Outputs[name]; !o.Ephemeral {
			a := &tfschema.Attribute{Name: name, Description: o.Description, Sensitive: o.Sensitive}
			declared.Outputs = append(declared.Outputs, a)
		}
	}
	return declared
}

// KeepOutputs adds the outputs of an earlier revision, as objects that are still on it have them. An output is
// sensitive if it is so in either revision.
func (s *ModuleSchema) KeepOutputs(earlier *module.Module) {
	for _, old := range SchemaOf(earlier).Outputs {
		i, found := slices.BinarySearchFunc(s.Outputs, old.Name, func(a *tfschema.Attribute, name string) int {
			return strings.Compare(a.Name, name)
		})
		if found {
			s.Outputs[i].Sensitive = s.Outputs[i].Sensitive || old.Sensitive
			continue
		}
		old.Description = strings.TrimSpace("Only objects on an earlier revision have this output. " + old.Description)
		s.Outputs = slices.Insert(s.Outputs, i, old)
	}
}

// attributeOf spells out the objects in a type, so that the API can say which of their attributes are optional.
func attributeOf(name string, ct cty.Type, required bool) *tfschema.Attribute {
	a := &tfschema.Attribute{Name: name, Type: ct.WithoutOptionalAttributesDeep(), Required: required, Optional: !required}
	nesting, object := tfschema.Single, ct
	switch {
	case ct.IsListType():
		nesting, object = tfschema.List, ct.ElementType()
	case ct.IsSetType():
		nesting, object = tfschema.Set, ct.ElementType()
	case ct.IsMapType():
		nesting, object = tfschema.Map, ct.ElementType()
	}
	if object.IsObjectType() {
		a.Nested = &tfschema.Nested{Nesting: nesting, Block: &tfschema.Block{}}
		for _, inner := range slices.Sorted(maps.Keys(object.AttributeTypes())) {
			attribute := attributeOf(inner, object.AttributeType(inner), !object.AttributeOptional(inner))
			a.Nested.Block.Attributes = append(a.Nested.Block.Attributes, attribute)
		}
	}
	return a
}
