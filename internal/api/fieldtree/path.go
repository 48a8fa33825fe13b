package fieldtree

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// FieldPath spells a path into a Terraform value as it is in the API: rule[0].name. An item of a set has no
// position in the spec, and is [*]. The path ends at the first sensitive field.
func (t *Type) FieldPath(embedded bool, p cty.Path) string {
	var b []byte
	for _, step := range p {
		name, index, isIndex := ctypath.StepText(step)
		switch {
		case t.Base == Object:
			f := t.Field(name)
			if f == nil {
				b, t = AppendKey(b, name), leaves[Dynamic]
				continue
			}
			b, t = AppendKey(b, f.SpecKey()), f.Type
			if f.Sensitive {
				return string(b)
			}
			continue
		case t.Singleton && embedded:
		case t.Base == Set || !isIndex && name == "":
			b = append(b, "[*]"...)
		case isIndex:
			b = AppendIndex(b, index)
		default:
			b = AppendKey(b, name)
		}
		if t.Elem != nil {
			t = t.Elem
		}
	}
	return string(b)
}

// AppendKey extends a path with a field's name or a map's key.
func AppendKey(b []byte, key string) []byte {
	if strings.ContainsAny(key, ".[]") {
		return append(append(append(b, '['), key...), ']')
	}
	if len(b) > 0 {
		b = append(b, '.')
	}
	return append(b, key...)
}

// AppendIndex extends a path with an index.
func AppendIndex(b []byte, i int) []byte {
	return append(strconv.AppendInt(append(b, '['), int64(i), 10), ']')
}

// ParsePath reads a path in the API's spelling or Terraform's. The [0] of a singleton list may be left out.
// An index into a set is a position: use ctypath.ValueAt.
func (t *Type) ParsePath(path string) (cty.Path, error) {
	return t.parsePath(path, (*Type).FieldByAnyName)
}

// ParseSpecPath is ParsePath where each key of the spec, such as vpcIdRef, also stands for its field.
func (t *Type) ParseSpecPath(path string) (cty.Path, error) {
	return t.parsePath(path, func(t *Type, name string) *Field {
		for _, f := range t.Fields {
			for key := range f.Keys(InSpec) {
				if key == name {
					return f
				}
			}
		}
		return t.FieldByAnyName(name)
	})
}

// EntersSet reports whether a path leads to or into an item of a set that can hold several.
func (t *Type) EntersSet(p cty.Path) bool {
	for _, step := range p {
		switch name, _, _ := ctypath.StepText(step); {
		case t.Base == Set && !t.Singleton:
			return true
		case t.Elem != nil:
			t = t.Elem
		case t.Field(name) != nil:
			t = t.Field(name).Type
		}
	}
	return false
}

func (t *Type) parsePath(path string, fieldNamed func(*Type, string) *Field) (cty.Path, error) {
	segments, err := fieldpath.Parse(path)
	if err != nil || len(segments) == 0 {
		return nil, fmt.Errorf("%q is not a path such as rule[0].name or tags[example.org/team]", path)
	}
	var p cty.Path
	for _, s := range segments {
		name := s.Field
		if s.Type == fieldpath.SegmentIndex {
			name = strconv.FormatUint(uint64(s.Index), 10)
		}
		index, err := strconv.ParseUint(name, 10, 31)
		isIndex := err == nil
		if t.Singleton && !isIndex {
			p, t = p.IndexInt(0), t.Elem
		}
		switch {
		case t.Base == Object:
			f := fieldNamed(t, name)
			if f == nil {
				return nil, noSuchField(name, t.APINames())
			}
			p, t = p.GetAttr(f.TerraformName), f.Type
		case t.Base == Dynamic && s.Type == fieldpath.SegmentIndex:
			p = p.IndexInt(int(index))
		case t.Base == Dynamic:
			p = p.IndexString(name)
		case t.Base == Map:
			p, t = p.IndexString(name), t.Elem
		case t.Base.IsScalar():
			return nil, fmt.Errorf("%q goes on past a single value, at %q", path, name)
		case !isIndex:
			return nil, fmt.Errorf("%q needs an index such as [0] before %q", path, name)
		default:
			p, t = p.IndexInt(int(index)), t.Elem
		}
	}
	return p, nil
}

// FieldsOn returns the fields that a path leads through.
func (t *Type) FieldsOn(p cty.Path) []*Field {
	var fields []*Field
	for _, step := range p {
		if attr, ok := step.(cty.GetAttrStep); ok {
			f := t.Inner().Field(attr.Name)
			if f == nil {
				break
			}
			fields, t = append(fields, f), f.Type
		}
	}
	return fields
}
