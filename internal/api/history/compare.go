package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
)

// Difference is one way in which a kind's fields differ from those of a frozen version.
type Difference struct {
	// Path is in Terraform's spelling, with dots and no indexes.
	Path string
	// Old is nil for a field that was added, and New for one that was removed.
	Old, New *fieldtree.Field
	// Message goes on from the path: "was removed".
	Message string
	// Breaking is set if the frozen version cannot take the change.
	Breaking bool
	// Unsent is set if a value written in the frozen version may no longer reach the provider.
	Unsent bool
}

// Compare returns the differences between the version and a newer tree, by path.
func (v *FrozenVersion) Compare(tree *fieldtree.Type) []Difference {
	c := comparer{embedded: v.Embedded}
	c.object("", v.Tree, tree, []fieldtree.Section{fieldtree.InSpec, fieldtree.InStatus})
	return c.found
}

// CompareMoved returns how a field differs from what it has become, apart from its name and parent.
func (v *FrozenVersion) CompareMoved(tree *fieldtree.Type, m conversion.Move) []Difference {
	path := strings.Join(m.To, ".")
	old, now := *v.Tree.Find(strings.Join(m.From, ".")), tree.Find(path)
	old.Name = now.Name
	if old.SecretField != "" && now.SecretField != "" {
		old.SecretField = now.SecretField
	}
	if old.Reference != nil && now.Reference != nil {
		old.Reference = now.Reference
	}
	c := comparer{embedded: v.Embedded}
	c.field(Difference{Path: path, Old: &old, New: now}, []fieldtree.Section{fieldtree.InSpec, fieldtree.InStatus})
	return c.found
}

// FirstBreak returns the first difference that is breaking.
func (v *FrozenVersion) FirstBreak(tree *fieldtree.Type) (Difference, bool) {
	for _, d := range v.Compare(tree) {
		if d.Breaking {
			return d, true
		}
	}
	return Difference{}, false
}

type comparer struct {
	embedded bool
	found    []Difference
}

// object compares what the sections show of two objects.
func (c *comparer) object(prefix string, old, now *fieldtree.Type, shown []fieldtree.Section) {
	names := slices.Concat(old.TerraformNames(), now.TerraformNames())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d := Difference{Path: prefix + name, Old: old.Field(name), New: now.Field(name)}
		isInput := func(f *fieldtree.Field) bool { return f.Input && slices.Contains(shown, fieldtree.InSpec) }
		// The API server enforces only what is required at the top.
		demands := d.New != nil && d.New.Required && isInput(d.New) && (d.Old == nil || !d.Old.Required)
		switch {
		case d.New == nil:
			d.Unsent = isInput(d.Old)
			c.note(d, true, "was removed")
		case d.Old == nil && demands:
			c.note(d, prefix == "", "was added, and is required")
		case d.Old == nil:
			c.note(d, false, "was added")
		default:
			if demands {
				c.note(d, prefix == "", "is now required")
			}
			c.field(d, shown)
		}
	}
}

func (c *comparer) note(d Difference, breaking bool, format string, args ...any) {
	d.Breaking, d.Message = breaking, fmt.Sprintf(format, args...)
	c.found = append(c.found, d)
}

func (c *comparer) field(d Difference, shown []fieldtree.Section) {
	var below []fieldtree.Section
	var keyChanges []string
	keys := d
	for _, in := range shown {
		if d.Old.HasValue(in) && d.New.HasValue(in) {
			below = append(below, in)
		}
		for key, role := range d.Old.Keys(in) {
			if now := d.New.Key(in, role); now != key {
				keyChanges = append(keyChanges, d.keyChange(key, now, in))
				keys.Unsent = keys.Unsent || now == "" && in == fieldtree.InSpec
			}
		}
	}
	for _, message := range slices.Compact(keyChanges) {
		c.note(keys, true, "%s", message)
	}
	if c.narrows(d.Old.Type, d.New.Type) {
		d.Unsent = d.Old.Input && slices.Contains(shown, fieldtree.InSpec) && !convertible(d.Old.Type, d.New.Type)
		c.note(d, true, "changed from %s to %s", d.Old.Type, d.New.Type)
	}
	old, now := d.Old.Type.Inner(), d.New.Type.Inner()
	if len(below) > 0 && old.Base == fieldtree.Object && now.Base == fieldtree.Object {
		c.object(d.Path+".", old, now, below)
	}
}

func (d Difference) keyChange(key, now string, in fieldtree.Section) string {
	switch {
	case now != "":
		return fmt.Sprintf("has the key %s in place of %s", now, key)
	case in == fieldtree.InSpec && !d.New.Input:
		return "can no longer be set"
	case in == fieldtree.InStatus:
		return "is now sensitive, and leaves the status"
	}
	return "no longer has the key " + key
}

// narrows reports whether the CRD's schema for now refuses or treats differently what that for old took.
func (c *comparer) narrows(old, now *fieldtree.Type) bool {
	if c.embedded && old.Singleton {
		old = old.Elem
	}
	if c.embedded && now.Singleton {
		now = now.Elem
	}
	switch {
	case old.Base.IsSequence() && now.Base.IsSequence():
		// Only a set of scalars is a set to the API server.
		return old.Base != now.Base && old.Elem.Base.IsScalar() || c.narrows(old.Elem, now.Elem)
	case old.Base == fieldtree.Map && now.Base == fieldtree.Map:
		return c.narrows(old.Elem, now.Elem)
	}
	return old.Base != now.Base
}

// convertible reports whether a conversion carries every value of the old type over to the new.
func convertible(old, now *fieldtree.Type) bool {
	switch {
	case now.Base == fieldtree.Dynamic:
		return true
	case old.Elem != nil && now.Elem != nil && (old.Base == fieldtree.Map) == (now.Base == fieldtree.Map):
		return (old.Singleton || !now.Singleton) && convertible(old.Elem, now.Elem)
	case old.Singleton:
		return convertible(old.Elem, now)
	case now.Base.IsSequence():
		return convertible(old, now.Elem)
	}
	toText := old.Base.IsScalar() && now.Base == fieldtree.String
	widened := old.Base == fieldtree.Integer && now.Base.IsScalar() && now.Base != fieldtree.Bool
	return old.Base == now.Base || toText || widened
}
