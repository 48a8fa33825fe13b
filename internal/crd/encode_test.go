package crd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	yamlv2 "go.yaml.in/yaml/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

var fragments = []string{
	" ", " ", " ", " ", "  ", "\n", "\n\n", "word", "a longer run of words that fills up the line", "é", "日本", "😀", "\t", "\r",
	":", "#", "'", `"`, `\`, "-", "?", ".", "---", "...", "[", "*", "<<", "~", "y", "No", "null", "0", "1", "007", "e3", "0x", "_",
	"2024-01-02", "+", ".inf", ".nan", "\u2028", "\u00a0", "\x00", "\x1b", "<",
}

func texts(extra ...string) *rapid.Generator[string] {
	pieces := rapid.SampledFrom(append(extra, fragments...))
	prose := rapid.SampledFrom(fragments[:11])
	return rapid.Map(rapid.OneOf(rapid.SliceOfN(pieces, 0, 3), rapid.SliceOfN(pieces, 0, 25), rapid.SliceOfN(prose, 5, 40)),
		func(parts []string) string { return strings.Join(parts, "") })
}

// keys are drawn so that the library's order is a total one; otherwise its own output varies.
var keys = rapid.StringMatching(`[a-cA-B_.-]{1,3}[0-9]{0,3}`)

func values(depth int, text *rapid.Generator[string]) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{text.AsAny(), text.AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		inner := values(depth-1, text)
		choices = append(choices, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(keys, inner, 0, 5).AsAny(), rapid.MapOfN(text, inner, 1, 1).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestYAMLLayoutIsTheLibrarys(t *testing.T) {
	documents := rapid.SliceOfN(values(4, texts("\ufeff", "\u0085", "\x7f", "\uffff")), 20, 20)
	rapid.Check(t, func(t *rapid.T) {
		document := map[string]any{"top": documents.Draw(t, "document")}
		want, err := yamlv2.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		w := newYAMLWriter(nil)
		(&encoder{writer: w}).value(document)
		if diff := cmp.Diff(string(want), string(w.finish())); diff != "" {
			t.Fatal(diff)
		}
	})
}

// fill sets fields at random by reflection, so that a field that the encoder forgets fails the tests.
func fill(t *rapid.T, v reflect.Value, depth int) {
	if v.Type() == reflect.TypeFor[json.RawMessage]() {
		data, _ := json.Marshal(rapid.OneOf(values(2, texts()), rapid.Int64().AsAny(), rapid.Uint64().AsAny(), rapid.Float64Range(-1e30, 1e30).AsAny()).Draw(t, "raw"))
		if string(data) == "null" {
			data = []byte("[null]")
		}
		v.SetBytes(data)
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(texts().Draw(t, "text"))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int32, reflect.Int64:
		v.SetInt(int64(rapid.Int32().Draw(t, "int")))
	case reflect.Float64:
		v.SetFloat(rapid.Float64Range(-1e30, 1e30).Draw(t, "float"))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), depth)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), depth)
		fill(t, v.Index(1), depth)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range 2 {
			element := reflect.New(v.Type().Elem()).Elem()
			fill(t, element, depth)
			v.SetMapIndex(reflect.ValueOf(keys.Draw(t, "key")), element)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if depth > 0 && rapid.Bool().Draw(t, "set") {
				fill(t, v.Field(i), depth-1)
			}
		}
	}
}

func TestCRDIsWrittenAsKubernetesWouldWriteIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := &CRD{Versions: []Version{{Name: "v1"}}}
		fill(t, reflect.ValueOf(c).Elem(), 4)
		var typed apiextensionsv1.CustomResourceDefinition
		decoder := json.NewDecoder(bytes.NewReader(c.AppendJSON(nil)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&typed); err != nil {
			t.Fatal(err)
		}
		want, err := yaml.Marshal(typed)
		if err != nil {
			t.Fatal(err)
		}
		want = want[:bytes.LastIndex(want, []byte("status:\n  acceptedNames"))]
		if diff := cmp.Diff("---\n"+string(want), string(c.AppendYAML(nil))); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestSchemaKeepsEveryField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s, back Schema
		fill(t, reflect.ValueOf(&s).Elem(), 2)
		if err := json.Unmarshal(s.AppendJSON(nil), &back); err != nil {
			t.Fatal(err)
		}
		want, _ := yaml.Marshal(s)
		got, _ := yaml.Marshal(back)
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func BenchmarkAppendYAML(b *testing.B) {
	leaf := &Schema{Type: "string", Description: strings.Repeat("Name of the referenced object, which must exist.\n", 3) + "It is looked up once."}
	long := &Schema{Type: "string", Description: strings.Repeat("The identifier of the network to use. ", 5) + "Optional."}
	reference := &Schema{Type: "object", Properties: map[string]*Schema{"name": leaf, "namespace": leaf, "policy": long}, Required: []string{"name"}}
	root := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for i := range 100 {
		root.Properties[fmt.Sprint("field", i)] = reference
	}
	c := &CRD{Versions: []Version{{Name: "v1", Schema: root}}}
	buffer := c.AppendYAML(nil)
	b.SetBytes(int64(len(buffer)))
	for b.Loop() {
		buffer = c.AppendYAML(buffer[:0])
	}
}
