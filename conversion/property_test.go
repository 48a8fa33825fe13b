package conversion_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/graft-k8s/graft/conversion"
)

var ids = []string{"a", "b", "c"}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawShape(random *rand.Rand, depth int) *shape {
	switch random.IntN(min(5*depth, 5) + 1) {
	case 0:
		return pick(random, text, number, integer, boolean, free)
	case 1, 2:
		return list(drawShape(random, depth-1))
	case 3:
		return mapOf(drawShape(random, depth-1))
	}
	return drawObject(random, depth-1)
}

func drawObject(random *rand.Rand, depth int) *shape {
	s := object()
	for _, id := range ids {
		if random.IntN(4) > 0 {
			s.Fields = append(s.Fields, field(id, drawShape(random, depth)))
		}
		if random.IntN(6) == 0 {
			s.Fields = append(s.Fields, sibling(id, "Ref", ref))
		}
	}
	return s
}

// Any three shapes, however unrelated, convert without loss and into values that fit.
func FuzzAnyShapesRoundTrip(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		var versions []conversion.Version
		for _, name := range []string{"v1", "v2", "v3"} {
			var moves []conversion.Move
			if order := random.Perm(len(ids)); random.IntN(2) == 0 {
				moves = append(moves, move(ids[order[0]], ids[order[1]]))
			}
			versions = append(versions, version(name, drawObject(random, 3), moves...))
		}
		k := kindOf(versions...)
		k.Storage = pick(random, versions...).Name
		if err := converter(t, k).CheckRoundTrips(seed, 3); err != nil {
			t.Fatal(err)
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
