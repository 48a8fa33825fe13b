package lifecycle

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// everyItem is the step to each object of a set, as those have no keys.
const everyItem = "*"

// InitialPaths returns the attributes, map keys and items that withInit has and config lacks:
// those whose values apply at creation only.
func InitialPaths(s *tfschema.Schema, config, withInit cty.Value) ctypath.Set {
	var found initialPaths
	found.addObject(s.Block, nil, config, withInit)
	return found.Set
}

// initialPaths collects the result of InitialPaths.
type initialPaths struct{ ctypath.Set }

func (s *initialPaths) addObject(b *tfschema.Block, at cty.Path, config, withInit cty.Value) {
	for f := range fields(b) {
		configured, given, here := child(config, f.name), child(withInit, f.name), at.GetAttr(f.name)
		if f.omitted(given) || equal(configured, given) || !configured.IsNull() && !configured.IsKnown() {
			continue
		}
		if f.omitted(configured) {
			s.Add(here)
		}
		if f.inner == nil {
			s.addItems(here, configured, given)
		} else {
			s.addObjects(f, here, configured, given)
		}
	}
}

// addObjects lists no item of a list or set that config omits, so that naming it ends them all.
func (s *initialPaths) addObjects(f field, at cty.Path, config, withInit cty.Value) {
	var configured []cty.Value
	if f.nesting == tfschema.Set {
		configured = elements(config)
	}
	for _, i := range f.items(at, withInit) {
		if f.nesting == tfschema.Set {
			own := take(&configured, func(c cty.Value) bool { return describes(f.inner, c, i.object) })
			if !own.IsNull() {
				s.addObject(f.inner, at.IndexString(everyItem), own, i.object)
			} else if !f.omitted(config) {
				s.Add(at.IndexString(objectMark(f.inner, i.object)))
			}
			continue
		}
		own := f.counterpart(config, f.keyOf(i.key))
		if own.IsNull() && (f.nesting == tfschema.Map || !f.omitted(config)) {
			s.Add(i.at)
		}
		s.addObject(f.inner, i.at, own, i.object)
	}
}

// addItems does the same inside a value that has no schema of its own.
func (s *initialPaths) addItems(at cty.Path, config, withInit cty.Value) {
	if !present(withInit) || !withInit.CanIterateElements() || config.IsNull() && !keyed(withInit) {
		return
	}
	for key, v := range withInit.Elements() {
		if withInit.Type().IsSetType() {
			if !slices.ContainsFunc(elements(config), v.RawEquals) {
				s.Add(at.IndexString(digest(v)))
			}
			continue
		}
		here, own := at.IndexString(keyText(key)), element(config, key)
		if own.IsNull() && !v.IsNull() {
			s.Add(here)
		}
		s.addItems(here, own, v)
	}
}

// objectMark names an object of a set by its plain attributes and a digest of their values.
func objectMark(b *tfschema.Block, object cty.Value) string {
	var names []string
	for _, a := range b.Attributes {
		if v := child(object, a.Name); a.Nested == nil && !a.WriteOnly && v.IsKnown() && !blank(v) {
			names = append(names, a.Name)
		}
	}
	return markOf(names, object)
}

func markOf(names []string, object cty.Value) string {
	var values []cty.Value
	for _, name := range names {
		if v := element(object, cty.StringVal(name)); !v.IsNull() {
			values = append(values, v)
		}
	}
	return strings.Join(append(slices.Clip(names), digest(cty.TupleVal(values))), "+")
}

func hasMark(object cty.Value, mark string) bool {
	parts := strings.Split(mark, "+")
	return markOf(parts[:len(parts)-1], object) == mark
}

func digest(v cty.Value) string {
	encoded, _ := ctyjson.Marshal(v, v.Type()) // an unknown value has the digest of nothing
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

func keyed(v cty.Value) bool { return v.Type().IsMapType() || v.Type().IsObjectType() }

func keyText(key cty.Value) string {
	if key.Type() == cty.String {
		return key.AsString()
	}
	return key.AsBigFloat().Text('f', 0)
}

// keyOf is the inverse of keyText for a nested field.
func (f field) keyOf(step string) cty.Value {
	if f.nesting == tfschema.Map {
		return cty.StringVal(step)
	}
	index, _ := strconv.ParseInt(step, 10, 64) // it was written from a number
	return cty.NumberIntVal(index)
}
