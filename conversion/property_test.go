package conversion_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/conversion"
)

var ids = []string{"a", "b", "c"}

func drawShape(t *rapid.T, depth int) *shape {
	switch n := rapid.IntRange(0, min(5*depth, 5)).Draw(t, "kind"); n {
	case 0:
		return rapid.SampledFrom([]*shape{text, number, integer, boolean, free}).Draw(t, "scalar")
	case 1, 2:
		return list(drawShape(t, depth-1))
	case 3:
		return mapOf(drawShape(t, depth-1))
	}
	return drawObject(t, depth-1)
}

func drawObject(t *rapid.T, depth int) *shape {
	s := object()
	for _, id := range ids {
		if rapid.IntRange(0, 3).Draw(t, "present") > 0 {
			s.Fields = append(s.Fields, field(id, drawShape(t, depth)))
		}
		if rapid.IntRange(0, 5).Draw(t, "reference") == 0 {
			s.Fields = append(s.Fields, sibling(id, "Ref", ref))
		}
	}
	return s
}

// Any three shapes, however unrelated, convert without loss and into values that fit.
func TestAnyShapesRoundTrip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var versions []conversion.Version
		for _, name := range []string{"v1", "v2", "v3"} {
			var moves []conversion.Move
			if rapid.Bool().Draw(rt, "renamed") {
				order := rapid.Permutation(ids).Draw(rt, "order")
				moves = append(moves, move(order[0], order[1]))
			}
			versions = append(versions, version(name, drawObject(rt, 3), moves...))
		}
		k := kindOf(versions...)
		k.Storage = rapid.SampledFrom(versions).Draw(rt, "storage").Name
		if err := converter(t, k).CheckRoundTrips(rapid.Uint64().Draw(rt, "seed"), 5); err != nil {
			rt.Fatal(err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e3,true,null,"\u00e9\n"],"\u0061<":{}}`, ` [ ] `, `[1,]`, `{"a":1,}`, `{,}`, `01`, `"\x"`, `"\u12"`, "\"\x01\"", `1 2`, `tru`, `-`, "1\x00", ``, `{"a" 1}`, `1"a"`,
	} {
		f.Add([]byte(seed))
	}
	decode := func(data []byte) (x any) {
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		_ = d.Decode(&x) // invalid output shows as a difference
		return x
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := conversion.Parse(data)
		if (err == nil) != json.Valid(data) {
			t.Fatalf("%q: got the error %v, and encoding/json disagrees", data, err)
		}
		if err == nil && !reflect.DeepEqual(decode(v.AppendJSON(nil)), decode(data)) {
			t.Fatalf("%q became %s", data, v)
		}
	})
}

func TestParseRefusesDeepNesting(t *testing.T) {
	if _, err := conversion.Parse(bytes.Repeat([]byte("["), 1<<20)); err == nil {
		t.Error("no error")
	}
}
