package convgen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

func markedSamples(markers job.Markers) (samples []string) {
	for _, m := range markers.All(catalog.ConvertSample) {
		samples = append(samples, string(marker.Encode(m.Value(""))))
	}
	return samples
}

// encodingSamples holds values that the Go type of each well-known encoding can read.
var encodingSamples = map[string]string{
	"Time":           `"2001-02-03T04:05:06Z" "2030-01-01T00:00:00Z"`,
	"MicroTime":      `"2001-02-03T04:05:06.000007Z"`,
	"Duration":       `"0s" "1m30s" "1.5s" "24h0m0s" "876000h0m0s"`,
	"Quantity":       `"0" "500m" "2Gi"`,
	"IntOrString":    `0 3 "25%"`,
	"JSON":           `"a" 1 {"k":["v"]}`,
	"RawMessage":     `"a" 1 {"k":["v"]}`,
	"RawExtension":   `{"k":["v"]}`,
	"ObjectMeta":     `{} {"labels":{"a":"b"}}`,
	"bytes":          `"YQ==" "AP8="`,
	"quoted bool":    `"true" "false"`,
	"quoted integer": `"0" "7"`,
	"quoted number":  `"0" "1.5"`,
}

// validSamples returns the values that random objects take here, or nil if any of the right type will do.
func (n *node) validSamples() (samples []string) {
	for _, given := range [][]byte{n.schema.Example, n.schema.Default} {
		if given != nil {
			samples = append(samples, string(given))
		}
	}
	switch {
	case n.samples != nil:
		return n.samples
	case n.schema.Enum != nil && n.elem == nil:
		return n.enum()
	case encodingSamples[n.encoding] != "":
		return strings.Fields(encodingSamples[n.encoding])
	case n.encoding != "", n.typ == conversion.Map && n.underlying().Key.Underlying().Name != "string":
		return append(samples, "null") // nothing else is known to be readable
	case n.typ == conversion.Integer:
		return n.integerSamples()
	case n.typ == conversion.Number:
		return []string{"0", "1.5", "-2"}
	case n.typ != conversion.String:
		return nil
	case samples != nil && n.schema.Pattern+n.schema.Format != "":
		return slices.Compact(samples)
	case n.schema.Pattern != "" || n.schema.MinLength != nil && *n.schema.MinLength > 0:
		return []string{`"a"`, `"b"`, `"c"`, `"42"`}
	}
	return nil
}

func (n *node) enum() (values []string) {
	for _, value := range n.schema.Enum {
		values = append(values, string(value))
	}
	return values
}

func (n *node) integerSamples() (samples []string) {
	least, most := n.integerRange()
	if s := n.schema.Minimum; s != nil && *s > float64(least) && *s < float64(most) {
		least = int64(*s)
	}
	if s := n.schema.Maximum; s != nil && *s < float64(most) && *s >= float64(least) {
		most = int64(*s)
	}
	for _, i := range []int64{-7, 0, 1, 42, 1<<53 + 1} {
		samples = append(samples, fmt.Sprint(min(max(i, least), most)))
	}
	return slices.Compact(samples)
}

// integerRange returns what the Go type holds of the API server's integers, which are int64.
func (n *node) integerRange() (least, most int64) {
	switch n.underlying().Name {
	case "int8":
		return math.MinInt8, math.MaxInt8
	case "int16":
		return math.MinInt16, math.MaxInt16
	case "int32", "rune":
		return math.MinInt32, math.MaxInt32
	case "uint8", "byte":
		return 0, math.MaxUint8
	case "uint16":
		return 0, math.MaxUint16
	case "uint32":
		return 0, math.MaxUint32
	case "uint", "uint64", "uintptr":
		return 0, math.MaxInt64
	}
	return math.MinInt64, math.MaxInt64
}
