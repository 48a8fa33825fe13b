package codec

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/diag"
)

// origin says where JSON came from, and so how strictly it is read.
type origin uint8

const (
	// fromSpec follows the CRD's schema exactly.
	fromSpec origin = iota
	// fromConfig is fromSpec, except that it has not been brought to the list-shaped form.
	fromConfig
	// fromSecret was written by hand: Terraform's spelling, sensitive values in the clear, and "1" for 1 are all fine.
	fromSecret
	// fromStatus also has computed fields, and may have keys that the provider does not know.
	fromStatus
)

// source is a JSON value, or the lack of one, in some section.
type source struct {
	json *conversion.Value
	root string
	from origin
}

func parseSource(data []byte, root string, from origin) (source, error) {
	s := source{root: root, from: from}
	if len(data) == 0 {
		return s, nil
	}
	var err error
	s.json, err = conversion.Parse(data)
	if err != nil {
		return s, diag.Diagnostic{Path: root, Message: err.Error()}
	}
	return s, nil
}

func (s source) present() bool { return s.json.Type() != conversion.Null }

func (s source) with(v *conversion.Value) source {
	s.json = v
	return s
}

// layers holds the sources of one value: set (valuesFrom) wins over top (forProvider), and top over under
// (initProvider). Objects and maps are merged by key, lists by index.
type layers struct {
	top, under source
	set        *override
}

// promoted moves the lower layer up where the upper one says nothing.
func (l layers) promoted() layers {
	if !l.top.present() && l.under.present() {
		l.top, l.under = l.under, l.under.with(nil)
	}
	return l
}

func (l layers) empty() bool { return !l.top.present() && !l.under.present() && l.set == nil }

// decoder walks JSON beside the field tree. After a fault it goes on with a null, to find the others.
type decoder struct {
	inputs   Inputs
	embedded bool
	// path leads from the section's root to the current value.
	path   []byte
	faults []error
}

func (d *decoder) result(v cty.Value) (cty.Value, error) {
	switch len(d.faults) {
	case 0:
		return v, nil
	case 1:
		return cty.NilVal, d.faults[0]
	}
	return cty.NilVal, errors.Join(d.faults...)
}

// enterKey extends the path, and returns the length that leave cuts it back to.
func (d *decoder) enterKey(key string) int {
	mark := len(d.path)
	d.path = fieldtree.AppendKey(d.path, key)
	return mark
}

func (d *decoder) enterIndex(i int) int {
	mark := len(d.path)
	d.path = fieldtree.AppendIndex(d.path, i)
	return mark
}

func (d *decoder) leave(mark int) { d.path = d.path[:mark] }

func (d *decoder) here(s source) string {
	if len(d.path) == 0 || d.path[0] == '[' {
		return s.root + string(d.path)
	}
	return s.root + "." + string(d.path)
}

// fail notes a fault at the current path and returns a null. The message must not hold a value.
func (d *decoder) fail(s source, ct cty.Type, message, suggestion string) cty.Value {
	d.faults = append(d.faults, diag.Diagnostic{Path: d.here(s), Message: message, Suggestion: suggestion})
	return cty.NullVal(ct)
}

// expect reports whether s is absent or of the wanted type, and notes a fault if not.
func (d *decoder) expect(s source, want conversion.Type) bool {
	if s.present() && s.json.Type() != want {
		message := fmt.Sprintf("expected %s, found %s", article(want), article(s.json.Type()))
		d.fail(s, cty.DynamicPseudoType, message, "")
		return false
	}
	return true
}

func article(t conversion.Type) string {
	if t == conversion.Object {
		return "an object"
	}
	return "a " + t.String()
}
