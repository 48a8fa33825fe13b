package conversion_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/conversion"
)

func TestRules(t *testing.T) {
	leaf := object(field("x", text))
	one := func(s *shape) *shape { return object(field("a", s)) }
	for _, tc := range []struct {
		name     string
		from, to *shape
		moves    []conversion.Move
		in, want string
		kept     bool
	}{
		{"singleton", one(list(leaf)), one(leaf), nil, `{"a":[{"x":"1"}]}`, `{"a":{"x":"1"}}`, false},
		{"singleton in a list in a map", one(mapOf(list(one(list(leaf))))), one(mapOf(list(one(leaf)))), nil,
			`{"a":{"k":[{"a":[{}]},{}]}}`, `{"a":{"k":[{"a":{}},{}]}}`, false},
		{"empty singleton", one(list(leaf)), one(leaf), nil, `{"a":[]}`, `{}`, true},
		{"singleton with two items", one(list(leaf)), one(leaf), nil, `{"a":[{"x":"1"},{"x":"2"}]}`, `{"a":{"x":"1"}}`, true},
		{"object stored where a list belongs", one(list(leaf)), one(leaf), nil, `{"a":{"x":"1"}}`, `{"a":{"x":"1"}}`, true},
		{"list stored where an object belongs", one(leaf), one(list(leaf)), nil, `{"a":[{"x":"1"}]}`, `{"a":[{"x":"1"}]}`, true},
		{"other name", one(text), object(conversion.Field{Name: "b", ID: "a", Shape: text}), nil, `{"a":"1"}`, `{"b":"1"}`, false},
		{"removed field", object(field("a", text), field("b", text)), one(text), nil, `{"a":"1","b":"2"}`, `{"a":"1"}`, true},
		{"string to number", one(text), one(number), nil, `{"a":"1.5"}`, `{"a":1.5}`, false},
		{"number spelt its own way", one(text), one(number), nil, `{"a":"1.50"}`, `{"a":1.5}`, true},
		{"string that is no number", one(text), one(number), nil, `{"a":"1h"}`, `{}`, true},
		{"fraction to integer", one(number), one(integer), nil, `{"a":1.5}`, `{}`, true},
		{"bool to string", one(boolean), one(text), nil, `{"a":true}`, `{"a":"true"}`, false},
		{"string to list", one(text), one(list(text)), nil, `{"a":"1"}`, `{"a":["1"]}`, false},
		{"free-form to typed", one(free), one(leaf), nil, `{"a":{"x":1,"y":2}}`, `{"a":{"x":"1"}}`, true},
		{"map to object", one(mapOf(text)), one(object(field("n", number))), nil, `{"a":{"n":"1","m":"2"}}`, `{"a":{"n":1}}`, true},
		{"rename with siblings",
			object(field("a", text), sibling("a", "Ref", ref), sibling("a", "SecretRef", ref)),
			object(field("b", text), sibling("b", "Ref", ref), sibling("b", "SecretRef", ref)), []conversion.Move{move("a", "b")},
			`{"a":"1","aRef":{"name":"r"},"aSecretRef":{"name":"s"}}`, `{"b":"1","bRef":{"name":"r"},"bSecretRef":{"name":"s"}}`, false},
		{"swap", object(field("a", text), field("b", text)), object(field("a", text), field("b", text)),
			[]conversion.Move{move("a", "b"), move("b", "a")}, `{"a":"1","b":"2"}`, `{"a":"2","b":"1"}`, false},
		{"move into a singleton", leaf, one(list(leaf)), []conversion.Move{move("x", "a.x")}, `{"x":"1"}`, `{"a":[{"x":"1"}]}`, false},
		{"move within each item", one(list(leaf)), one(list(one(leaf))), []conversion.Move{move("a.x", "a.a.x")},
			`{"a":[{"x":"1"},{"x":"2"}]}`, `{"a":[{"a":{"x":"1"}},{"a":{"x":"2"}}]}`, false},
		{"rename inside a renamed list", one(list(leaf)), object(field("b", list(object(field("y", text))))),
			[]conversion.Move{move("a", "b"), move("a.x", "b.y")}, `{"a":[{"x":"1"},{"x":"2"}]}`, `{"b":[{"y":"1"},{"y":"2"}]}`, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := converter(t, kindOf(version("v1", tc.from), version("v2", tc.to, tc.moves...)))
			in := objectAt(t, "v1", fmt.Sprintf(`{"forProvider":%s,"initProvider":%[1]s}`, tc.in))
			in.Set("status", parse(t, `{"atProvider":`+tc.in+`}`))
			got := convert(t, c, in, "v2")
			wantJSON(t, got.Get("spec"), fmt.Sprintf(`{"forProvider":%s,"initProvider":%[1]s}`, tc.want))
			wantJSON(t, got.Get("status").Get("atProvider"), tc.want)
			if kept := annotation(got); (kept != "") != tc.kept {
				t.Errorf("the annotation is %q", kept)
			}
			wantJSON(t, convert(t, c, got, "v1"), in.String())
		})
	}
}

// rules is a kind whose second version has lost each rule's note.
func rules(t testing.TB) *conversion.Converter {
	return converter(t, kindOf(
		version("v1", object(field("ttl", text), field("rule", list(object(field("id", text), field("note", text)))))),
		version("v2", object(field("ttl", number), field("rule", list(object(field("id", text))))))))
}

func TestKeptValuesFollowEdits(t *testing.T) {
	const a, b = `{"id":"a","note":"A"}`, `{"id":"b","note":"B"}`
	c := rules(t)
	for _, tc := range []struct{ name, edit, want string }{
		{"reordered", `{"rule":[{"id":"b"},{"id":"a"}]}`, `{"ttl":"1h","rule":[` + b + `,` + a + `]}`},
		{"first removed", `{"rule":[{"id":"b"}]}`, `{"ttl":"1h","rule":[` + b + `]}`},
		{"inserted before", `{"rule":[{"id":"c"},{"id":"a"},{"id":"b"}]}`, `{"ttl":"1h","rule":[{"id":"c"},` + a + `,` + b + `]}`},
		{"replaced, for all that can be told", `{"rule":[{"id":"c"},{"id":"b"}]}`, `{"ttl":"1h","rule":[{"id":"c"},` + b + `]}`},
		{"an edit wins", `{"ttl":60}`, `{"ttl":"60"}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			v2 := convert(t, c, objectAt(t, "v1", `{"forProvider":{"ttl":"1h","rule":[`+a+`,`+b+`]}}`), "v2")
			v2.Get("spec").Set("forProvider", parse(t, tc.edit))
			wantJSON(t, convert(t, c, v2, "v1").Get("spec").Get("forProvider"), tc.want)
		})
	}
}

func TestKeptFields(t *testing.T) {
	v2 := convert(t, rules(t), objectAt(t, "v1", `{"forProvider":{"ttl":"1h","rule":[{},{"note":"B"}]}}`), "v2")
	want := []string{"spec.forProvider.rule[1].note", "spec.forProvider.ttl"}
	if got := conversion.KeptFields(annotation(v2)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFieldOutlivesTheStorageVersion(t *testing.T) {
	both := object(field("old", text))
	c := converter(t, kindOf(version("v1", both), version("v2", both), version("v3", object())))
	stored := convert(t, c, objectAt(t, "v1", `{"forProvider":{"old":"x"}}`), "v3")
	wantJSON(t, convert(t, c, stored, "v2"), objectAt(t, "v2", `{"forProvider":{"old":"x"}}`).String())
}

func TestValuesFrom(t *testing.T) {
	inner := object(conversion.Field{Name: "userName", ID: "user_name", Shape: text}, field("tags", mapOf(text)))
	c := converter(t, kindOf(
		version("v1", object(field("auth", list(inner)), field("gone", text), sibling("key", "SecretRef", ref), field("rule", list(object(field("a", text)))))),
		version("v2", object(field("login", inner), sibling("token", "SecretRef", ref), field("rule", list(object(field("b", text))))),
			move("auth", "login"), move("key", "token"), move("rule.a", "rule.b"))))
	for path, want := range map[string]string{
		"auth[0].userName": "login.userName", "auth.user_name": "login.user_name", `auth[0].tags["a.b"]`: `login.tags["a.b"]`,
		"auth[userName]": "login.userName", `rule[3]["a"]`: "rule[3].b",
		"key": "token", "rule[3].a": "rule[3].b", "misspelt": "misspelt", "gone": "", "auth[1].userName": "",
	} {
		in := objectAt(t, "v1", fmt.Sprintf(`{"valuesFrom":[{"field":%q,"name":"x"}]}`, path))
		got, sources := convert(t, c, in, "v2"), fmt.Sprintf(`[{"field":%q,"name":"x"}]`, want)
		if want == "" {
			sources = `[]`
		}
		wantJSON(t, got.Get("spec").Get("valuesFrom"), sources)
		wantJSON(t, convert(t, c, got, "v1"), in.String())
	}
}

func TestCustom(t *testing.T) {
	k := kindOf(version("v1", object(field("name", text))), version("v2", object(field("name", text))))
	recase := func(change func(string) string) conversion.Func {
		return func(from, to *conversion.Value) error {
			switch name := from.Get("spec").Get("forProvider").Get("name").Text(); name {
			case "fail":
				return errors.New("bad name")
			case "panic":
				panic("bad name")
			default:
				to.Get("spec").Get("forProvider").Set("name", conversion.NewString(change(name)))
				return nil
			}
		}
	}
	var fallbacks int
	k.OnFallback = func(error) { fallbacks++ }
	k.Custom = []conversion.Custom{{From: "v1", To: "v2", Func: recase(strings.ToUpper)}, {From: "v2", To: "v1", Func: recase(strings.ToLower)}}
	c := converter(t, k)

	in := objectAt(t, "v1", `{"forProvider":{"name":"Mixed"}}`)
	got := convert(t, c, in, "v2")
	wantJSON(t, got.Get("spec"), `{"forProvider":{"name":"MIXED"}}`)
	wantJSON(t, convert(t, c, got, "v1"), in.String())

	for i, name := range []string{"fail", "panic"} {
		spec := `{"forProvider":{"name":"` + name + `"}}`
		if err := c.Convert(objectAt(t, "v1", spec), "g/v2"); err == nil || !strings.Contains(err.Error(), `K.g "n" from v1 to v2`) {
			t.Errorf("on the way to storage: %v", err)
		}
		wantJSON(t, convert(t, c, objectAt(t, "v2", spec), "v1").Get("spec"), spec)
		if fallbacks != i+1 {
			t.Errorf("%d fallbacks were reported", fallbacks)
		}
	}

	k.Custom[0].To = "v9"
	if _, err := conversion.NewConverter(k); err == nil {
		t.Error("a custom conversion to an unknown version was accepted")
	}
}

func TestTooLargeToKeep(t *testing.T) {
	c := converter(t, kindOf(version("v1", object()), version("v2", object(field("body", text)))))
	v1 := convert(t, c, objectAt(t, "v2", `{"forProvider":{"body":"`+strings.Repeat("x", 300<<10)+`"}}`), "v1")
	if kept := annotation(v1); kept != `{"format":2,"overflow":true}` {
		t.Errorf("the annotation is %.80q", kept)
	}
	if err := c.Convert(v1, "g/v2"); err == nil || !strings.Contains(err.Error(), "storage version") {
		t.Errorf("storing the incomplete object: %v", err)
	}
}

func TestForeignAnnotations(t *testing.T) {
	c := rules(t)
	annotated := func(version, kept string) *conversion.Value {
		v := objectAt(t, version, `{"forProvider":{"rule":[{"id":"a"}]}}`)
		v.Get("metadata").Set("annotations", parse(t, fmt.Sprintf(`{%q:%q}`, conversion.Annotation, kept)))
		return v
	}
	for _, damaged := range []string{``, `{`, `[]`, `{"versions":{"v1":null}}`, `{"versions":{"v1":{"fields":{"forProvider":{"fields":{"rule":{"items":{"7":{}}}}}}}}}`} {
		wantJSON(t, convert(t, c, annotated("v2", damaged), "v1"), objectAt(t, "v1", `{"forProvider":{"rule":[{"id":"a"}]}}`).String())
	}
	const newer = `{"format":3,"versions":7}`
	if got := annotation(convert(t, c, annotated("v2", newer), "v1")); got != newer {
		t.Errorf("a newer annotation became %q", got)
	}
	if err := c.Convert(annotated("v1", newer), "g/v2"); err == nil || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("storing with a newer annotation: %v", err)
	}
}

func TestCheckFindsAValueWithNoPlace(t *testing.T) {
	k := kindOf(version("v1", object()), version("v2", object()))
	k.Custom = []conversion.Custom{{From: "v1", To: "v2", Func: func(_, to *conversion.Value) error {
		to.Get("spec").Get("forProvider").Set("typo", conversion.NewString("x"))
		return nil
	}}}
	if err := converter(t, k).CheckRoundTrips(1, 1); err == nil || !strings.Contains(err.Error(), "spec.forProvider.typo") {
		t.Errorf("got %v", err)
	}
}
