package kind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// SensitivePaths returns the paths in a state or configuration that hold a sensitive or write-only
// value, by the schema or by graft.yaml. A step into a set has the element as its key, as in cty.Walk.
func (k *Kind) SensitivePaths(v cty.Value) []cty.Path {
	return k.sensitive().Paths(v)
}

// IsSensitive reports whether a path leads to or through a sensitive or write-only field.
func (k *Kind) IsSensitive(p cty.Path) bool {
	return slices.ContainsFunc(k.Tree().FieldsOn(p), func(f *fieldtree.Field) bool { return f.Sensitive })
}

// ConnectionDetails returns the content of the connection Secret: each sensitive value of a state
// under attribute.<path>, as Upjet names them, and the kind's connectionKeys.
func (k *Kind) ConnectionDetails(state cty.Value) (map[string][]byte, error) {
	values, _ := k.connectionValues(state)
	details := make(map[string][]byte, len(values))
	for key, v := range values {
		if v.IsNull() || !v.IsWhollyKnown() {
			continue
		}
		content, err := plainText(v)
		if err != nil {
			return nil, fmt.Errorf("key %s of the connection Secret: %w", key, err)
		}
		details[key] = []byte(content)
	}
	return details, nil
}

// UnknownDetails returns the keys that ConnectionDetails leaves out of a planned state because their values are unknown.
// It also says whether there may be more, whose names are unknown too.
func (k *Kind) UnknownDetails(planned cty.Value) (keys []string, incomplete bool) {
	values, incomplete := k.connectionValues(planned)
	for key, v := range values {
		if !v.IsNull() && !v.IsWhollyKnown() {
			keys = append(keys, key)
		}
	}
	for _, branch := range k.sensitive() {
		incomplete = incomplete || len(branch.Inside) > 0 && hasUnknownPart(planned.GetAttr(branch.Name))
	}
	return keys, incomplete
}

// hasUnknownPart says whether a value is, or holds, an unknown object or collection.
func hasUnknownPart(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		if !part.IsKnown() && !part.Type().IsPrimitiveType() {
			return true
		}
	}
	return false
}

// connectionValues is incomplete if a collection that would give a key for each item is unknown.
func (k *Kind) connectionValues(state cty.Value) (values map[string]cty.Value, incomplete bool) {
	values = map[string]cty.Value{}
	k.sensitive().Walk(state, func(m ctypath.Match) {
		fields := k.Tree().FieldsOn(m.Path)
		f, key := fields[len(fields)-1], attributeKey(m.Keys)
		switch form := f.Type.SecretForm(); {
		case f.WriteOnly:
		case form != fieldtree.SecretKeys && form != fieldtree.WholeSecret:
			values[secretKey(key)] = m.Value
		case !m.Value.IsKnown():
			incomplete = true
		default:
			for item := range m.Items() {
				values[secretKey(strings.TrimSuffix(key, "s")+"."+item.Keys[len(m.Keys)])] = item.Value
			}
		}
	})
	for key, path := range k.connectionKeys {
		values[key] = ctypath.ValueAt(state, path)
	}
	return values, incomplete
}

// attributeKey joins the steps to a value with dots.
// A map's key that itself has a dot stands between three on each side.
func attributeKey(steps []string) string {
	key := "attribute"
	for _, step := range steps {
		if strings.Contains(step, ".") {
			step = ".." + step + "..."
		}
		key += "." + step
	}
	return key
}

// secretKey writes each byte that a Secret's key cannot hold as _ and its hex digits.
func secretKey(key string) string {
	const maxKey = 253
	b := make([]byte, 0, len(key))
	for _, c := range []byte(key) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.' {
			b = append(b, c)
		} else {
			b = fmt.Appendf(b, "_%02X", c)
		}
	}
	return naming.Shorten(string(b), maxKey)
}

// plainText gives a string as it is, and any other known value as JSON.
func plainText(v cty.Value) (string, error) {
	if v.Type() == cty.String {
		return v.AsString(), nil
	}
	text, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	return string(text), err
}
