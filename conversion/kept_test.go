package conversion_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/conversion"
)

// custom is a kind that has only functions, and no shapes.
func custom(t testing.TB, up, down conversion.Func) *conversion.Converter {
	k := kindOf(conversion.Version{Name: "v1"}, conversion.Version{Name: "v2"})
	k.Custom = []conversion.Custom{{From: "v1", To: "v2", Func: up}, {From: "v2", To: "v1", Func: down}}
	return converter(t, k)
}

func nothing(_, _ *conversion.Value) error { return nil }

func ordinary(name string, spec *shape, moves ...conversion.Move) conversion.Version {
	return conversion.Version{Name: name, Object: object(field("spec", spec)), Moves: moves}
}

func TestStatusSurvivesAWriteThroughAnOldVersion(t *testing.T) {
	c := custom(t, nothing, func(_, to *conversion.Value) error { to.Get("status").Delete("id"); return nil })
	v := convert(t, c, parse(t, `{"apiVersion":"g/v2","metadata":{},"spec":{},"status":{"id":"7"}}`), "v1")
	v.Get("status").Set("ready", parse(t, "true"))
	wantJSON(t, convert(t, c, v, "v2").Get("status"), `{"id":"7","ready":true}`)
}

func TestAnOrdinarySpecIsConverted(t *testing.T) {
	c := converter(t, kindOf(
		ordinary("v1", object(field("schedule", text))),
		ordinary("v2", object(field("cron", text)), move("spec.schedule", "spec.cron"))))
	wantJSON(t, convert(t, c, objectAt(t, "v1", `{"schedule":"@daily"}`), "v2").Get("spec"), `{"cron":"@daily"}`)
}

func TestRoundTripsTryAPlainSpec(t *testing.T) {
	broken := func(_, to *conversion.Value) error {
		if len(to.Get("spec").Keys()) > 0 {
			panic("fails for every real object")
		}
		return nil
	}
	if custom(t, broken, broken).CheckRoundTrips(1, 1000) == nil {
		t.Error("it passed, so it tried only empty specs")
	}
}

func TestEditsOutsideTheSpecAreKeptOrRefused(t *testing.T) {
	const in = `{"apiVersion":"g/v1","metadata":{"name":"n"},"payload":1}`
	c := custom(t, func(_, to *conversion.Value) error {
		to.Set("data", to.Delete("payload"))
		to.Get("metadata").Set("labels", parse(t, `{"a":"b"}`))
		return nil
	}, nothing)
	got := convert(t, c, parse(t, in), "v2")
	wantJSON(t, got.Get("data"), `1`)
	wantJSON(t, got.Get("metadata").Get("labels"), `{"a":"b"}`)
	wantJSON(t, convert(t, c, got, "v1"), in)

	rename := func(_, to *conversion.Value) error {
		to.Get("metadata").Set("name", conversion.NewString("other"))
		return nil
	}
	err := custom(t, rename, nothing).Convert(parse(t, in), "g/v2")
	if err == nil || !strings.Contains(err.Error(), "metadata.name") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedFunctionNeverServesTheWrongShape(t *testing.T) {
	c := custom(t, nothing, func(_, _ *conversion.Value) error { return errors.New("broken") })
	if err := c.Convert(objectAt(t, "v2", `{"cron":"@daily"}`), "g/v1"); err == nil {
		t.Error("v2's spec was served as v1")
	}
}

func TestADefaultIsNoEdit(t *testing.T) {
	steps := func(fields ...conversion.Field) conversion.Field {
		return field("steps", list(object(append(fields, field("run", text), field("shell", text))...)))
	}
	retries := conversion.Field{Name: "retries", Shape: integer, Default: "3"}
	c := converter(t, kindOf(
		ordinary("v1", object(steps(), retries)),
		ordinary("v2", object(steps(field("privileged", boolean)), field("retries", text)))))
	v := convert(t, c, objectAt(t, "v2", `{"retries":"many","steps":[{"run":"a"},{"run":"b","privileged":true}]}`), "v1")
	// The API server fills in retries, and a webhook each step's shell.
	v.Set("spec", parse(t, `{"retries":3,"steps":[{"run":"a","shell":"sh"},{"run":"b","shell":"sh"}]}`))
	wantJSON(t, convert(t, c, v, "v2").Get("spec"),
		`{"retries":"many","steps":[{"run":"a","shell":"sh"},{"run":"b","shell":"sh","privileged":true}]}`)
}

func TestKeptValuesGoWithTheirVersion(t *testing.T) {
	v1, v2, v3 := version("v1", object(field("old", text))), version("v2", object()), version("v3", object())
	stored := convert(t, converter(t, kindOf(v1, v2)), objectAt(t, "v1", `{"forProvider":{"old":"x"}}`), "v2")
	if got := annotation(convert(t, converter(t, kindOf(v2, v3)), stored, "v3")); got != "" {
		t.Errorf("after v1 is gone, the annotation is %s", got)
	}
	for retired, want := range map[string]string{"v1": "", "v0": annotation(stored)} {
		if got := conversion.WithoutVersions(annotation(stored), func(v string) bool { return v == retired }); got != want {
			t.Errorf("without %s: %s", retired, got)
		}
	}
}

// In format 1, a patch starts at the spec and knows list items by their digests.
func TestFormat1IsRead(t *testing.T) {
	const kept = `{"format":1,"versions":{"v1":{"fields":{"forProvider":{"fields":{"ttl":{"value":"1h"},"rule":{` +
		`"items":{"0":{"fields":{"note":{"value":"A"}}},"1":{"fields":{"note":{"value":"B"}}}},` +
		`"sums":["rCZWmj0_","JYHEF9rq"]}}}}}}}`
	v := objectAt(t, "v2", `{"forProvider":{"rule":[{"id":"b"},{"id":"a"}]}}`)
	v.Get("metadata").Set("annotations", parse(t, fmt.Sprintf(`{%q:%q}`, conversion.Annotation, kept)))
	wantJSON(t, convert(t, rules(t), v, "v1").Get("spec").Get("forProvider"),
		`{"ttl":"1h","rule":[{"id":"b","note":"B"},{"id":"a","note":"A"}]}`)
}

// Any user can write the annotation, so none may cause a panic or put a value of the wrong type into an object.
func FuzzAnnotation(f *testing.F) {
	spec := func(fields ...conversion.Field) *shape { return object(field("rule", list(object(fields...)))) }
	c := converter(f, kindOf(ordinary("v1", spec(field("id", text))), ordinary("v2", spec(field("id", text), field("n", integer)))))
	v1 := convert(f, c, objectAt(f, "v2", `{"rule":[{"id":"a","n":1},{"id":"b"}]}`), "v1")
	f.Add(annotation(v1))
	f.Add(strings.Replace(annotation(v1), `"value":1`, `"value":"one"`, 1))
	f.Add(`{"format":2,"versions":{"v2":{"fields":{"spec":{"fields":{"rule":` +
		`{"items":{"-1":{},"9":{}},"ids":["","x",""],"order":[5,-1,0,0,-1],"extra":[{"n":"one"},null]}}}}}}}`)
	f.Fuzz(func(t *testing.T, kept string) {
		v := v1.Clone()
		v.Get("metadata").Get("annotations").Set(conversion.Annotation, conversion.NewString(kept))
		var decoded struct{ Rule []struct{ N int } }
		if c.Convert(v, "g/v2") == nil && parse(t, v.String()).Get("spec").Decode(&decoded) != nil {
			t.Errorf("it became %s", v)
		}
	})
}

func TestTheAnnotationSetsNoConditions(t *testing.T) {
	const kept = `{"format":2,"versions":{"v2":{"fields":{"status":{"value":{"conditions":[{"type":"Ready"}]}}}}}}`
	v := objectAt(t, "v1", `{}`)
	v.Get("metadata").Set("annotations", parse(t, fmt.Sprintf(`{%q:%q}`, conversion.Annotation, kept)))
	if status := convert(t, rules(t), v, "v2").Get("status"); status != nil {
		t.Errorf("the status is %s", status)
	}
}
