package expression_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

type values = map[expression.Name]cty.Value

func evaluate(source string, v values) (cty.Value, error) {
	e, err := expression.Parse(source)
	if err != nil {
		return cty.NilVal, err
	}
	return e.Evaluate(&expression.Scope{Values: v})
}

func TestReferences(t *testing.T) {
	e := session.Must(expression.Parse(`[a_b.my-db.id, a_b["x.y"], data.a_b.c.d[0], ephemeral.a_b.c.d, secret.s["tls.crt"],
		configmap.m, self.id, [for a_b in [] : a_b.local], provider::time::f(1)]`))(t)
	var got []string
	for _, ref := range e.References {
		got = append(got, fmt.Sprintf("%s %s", ref.Name, ref.Key))
	}
	want := []string{"a_b.my-db id", `a_b["x.y"] `, "data.a_b.c d", "ephemeral.a_b.c d", "secret.s tls.crt", "configmap.m ", "self id"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]expression.ProviderCall{{"time", "f", expression.Pos{Line: 2, Column: 54}}}, e.Calls); diff != "" {
		t.Error(diff)
	}
}

func TestParseObject(t *testing.T) {
	for text, want := range map[string]expression.Name{
		"a_b.c": {Type: "a_b", Name: "c"}, "a_b.1.x": {Type: "a_b", Name: "1.x"}, `a_b["c.d"]`: {Type: "a_b", Name: "c.d"},
		"data.a_b.c": {Type: "data.a_b", Name: "c"},
		"a_b":        {}, "data.a_b": {}, "secret.a": {}, "ephemeral.a_b.c": {}, `a_b["c"].id`: {}, ".a": {}, "a[": {},
	} {
		if got, err := expression.ParseObject(text); got != want || (err == nil) != (want.Name != "") {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestFaultsHavePositions(t *testing.T) {
	db := values{{Type: "a_b", Name: "db"}: cty.UnknownVal(cty.Object(map[string]cty.Type{"key_pem": cty.String}))}
	for source, want := range map[string]string{
		"":                             "line 1, column 1: Missing expression",
		"1 +\n  (2 2)":                 "line 2, column 6: Unbalanced parentheses",
		"${a_b.db.id}":                 "line 1, column 1: ${...} stands only inside a string",
		"upper(\u00a0\"a\")":           "line 1, column 7: there is the invisible character U+00A0",
		strings.Repeat("-(", 1000):     "line 1, column 201: the expression is nested more than 200 deep",
		"hello":                        "line 1, column 1: hello names no object",
		`[a_b[lower("X")]]`:            "line 1, column 2: a_b names no object",
		"data.a_b":                     "write data.TYPE.NAME",
		"1 + var.x":                    `line 1, column 5: there is no "var" outside Terraform`,
		`[1, uper("a")]`:               `line 1, column 5: there is no function uper; did you mean "upper"?`,
		`upper("a", "b")`:              "upper takes 1 argument(s), not 2",
		`try(file("/etc/passwd"), "")`: "line 1, column 5: file is not offered",
		"timestamp()":                  "reads the clock",
		"true ? 1 : a_b.db.keyPem":     `line 1, column 12: a_b.db has no attribute keyPem; did you mean "key_pem"?`,
		`substr("a", [], 1)`:           "line 1, column 13: substr cannot take argument 2: number required",
		"1 / 0":                        "the result is infinite",
	} {
		if _, err := evaluate(source, db); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestTextAsUsersSaveIt(t *testing.T) {
	for _, source := range []string{"\ufeff\"a\\n\"", "# why\r\n\"a\\n\" // so\r\n", "<<-EOT\n  a\n  EOT", "format(\n\"%s\\n\",\n\"a\",\n)\n"} {
		if got, err := evaluate(source, nil); err != nil || got.AsString() != "a\n" {
			t.Errorf("%q: got %#v, %v", source, got, err)
		}
	}
}

// An unknown value never makes an expression fail, nor gives a known result that the real value contradicts.
func TestUnknownValuesFlowThrough(t *testing.T) {
	g := newGenerator(2)
	g.texts = `a_b.c.id ; "a"`
	with := func(id cty.Value) values {
		return values{{Type: "a_b", Name: "c"}: cty.ObjectVal(map[string]cty.Value{"id": id})}
	}
	for range 3000 {
		source := g.expand("<any>", 3)
		applied, err := evaluate(source, with(cty.StringVal("b,a")))
		if err != nil {
			continue
		}
		planned, err := evaluate(source, with(cty.UnknownVal(cty.String)))
		if err != nil || planned.IsWhollyKnown() && !planned.IsNull() && !planned.RawEquals(applied) {
			t.Errorf("%s\nplanned: %#v, %v\napplied: %#v", source, planned, err, applied)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, source := range calls(f) {
		f.Add(source)
	}
	f.Add(`[for k, v in secret.s : "${k}=${v}"]`)
	f.Fuzz(func(t *testing.T, source string) {
		v, err := evaluate(source, secretOf(canary))
		if _, ok := errors.AsType[*expression.Fault](err); err != nil && !ok {
			t.Fatalf("the error has no position: %v", err)
		}
		if shown := visible(v, err); strings.Contains(shown, canary) && !strings.Contains(source, canary) {
			t.Fatalf("the secret shows: %s", shown)
		}
	})
}
