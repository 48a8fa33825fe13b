package convgen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/gen/gosource"
)

// zeroMode is what a Go client does with a field that is absent or zero.
type zeroMode int

const (
	// keepsApart is for a pointer, which tells the two apart.
	keepsApart zeroMode = iota
	omitsZero
	writesZero
)

func (f *field) zeroMode() zeroMode {
	switch kind := f.Type.Underlying().Kind; {
	case kind == gosource.Pointer || kind == gosource.Interface:
		return keepsApart
	case kind == gosource.Slice || kind == gosource.Map:
		if f.OmitEmpty {
			return omitsZero
		}
		return keepsApart
	case f.OmitZero || f.OmitEmpty && kind == gosource.Basic:
		return omitsZero
	}
	return writesZero
}

// zeroOnEntering returns the Zero for a value on its way into this field. The conversion does what a Go client would
// do there, so that the client's write does not look like an edit. From is nil if the other version has no such field.
// Reshaped says that the value may be zero or absent here although it was not there.
func (f *field) zeroOnEntering(from *field, reshaped bool) conversion.Zero {
	switch mode := f.zeroMode(); {
	case f.schema.Default != nil, from == nil && !f.required, from != nil && from.zeroMode() == mode && !reshaped:
		return ""
	case mode == writesZero:
		return conversion.Zero(f.zeroJSON())
	case mode == omitsZero && from != nil:
		if zero := f.zeroJSON(); (f.object != nil || f.encoding != "") && zero != "{}" {
			return conversion.OmitZero + conversion.Zero(zero)
		}
		return conversion.OmitZero
	}
	return ""
}

// zeroJSON returns what Go writes for the zero value, or "" if that is null or unknown.
func (n *node) zeroJSON(around ...*object) string {
	switch {
	case n.encoding == "Duration":
		return `"0s"`
	case n.encoding != "":
		return ""
	case n.object == nil:
		return map[conversion.Type]string{
			conversion.Bool: "false", conversion.Integer: "0", conversion.Number: "0", conversion.String: `""`,
		}[n.typ]
	}
	var members []string
	for _, f := range n.object.fields {
		// A struct cannot hold itself by value, but one that does not compile may say so.
		if f.zeroMode() == writesZero && !slices.Contains(around, f.object) {
			if zero := f.zeroJSON(append(around, n.object)...); zero != "" {
				members = append(members, strconv.Quote(f.JSONName)+":"+zero)
			}
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}
