package lifecycle

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestRefines(t *testing.T) {
	text, unknown, none := cty.StringVal, cty.UnknownVal(cty.String), cty.NullVal(cty.String)
	rule := func(port int64, source cty.Value) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"port": cty.NumberIntVal(port), "source": source})
	}
	set := func(elements ...cty.Value) cty.Value { return cty.SetVal(elements) }
	list := func(elements ...cty.Value) cty.Value { return cty.ListVal(elements) }
	tags := func(key string, v cty.Value) cty.Value { return cty.MapVal(map[string]cty.Value{key: v}) }
	for name, c := range map[string]struct {
		shown, actual cty.Value
		want          bool
	}{
		"an unknown filled in":             {rule(80, unknown), rule(80, text("sg-1")), true},
		"an unknown that stays":            {rule(80, unknown), rule(80, unknown), true},
		"a known value that differs":       {rule(80, unknown), rule(22, text("sg-1")), false},
		"a known value that is unknown":    {rule(80, text("sg-1")), rule(80, unknown), false},
		"a null that is set":               {rule(80, none), rule(80, text("sg-1")), false},
		"a value that is dropped":          {rule(80, text("sg-1")), rule(80, none), false},
		"a null that the SDK makes empty":  {rule(80, none), rule(80, text("")), true},
		"a list with another order":        {list(text("a"), unknown), list(text("b"), text("a")), false},
		"a list with one more":             {list(unknown), list(text("a"), text("b")), false},
		"a map with another key":           {tags("a", unknown), tags("b", text("x")), false},
		"a set filled in":                  {set(rule(80, unknown), rule(443, unknown)), set(rule(443, text("a")), rule(80, text("b"))), true},
		"a set whose elements become one":  {set(unknown, text("a")), set(text("a")), true},
		"a set with one more":              {set(rule(80, unknown)), set(rule(80, text("a")), rule(80, text("b"))), false},
		"a set with another element":       {set(rule(80, unknown), rule(443, unknown)), set(rule(80, text("a")), rule(22, text("a"))), false},
		"a set that has lost an element":   {set(rule(80, unknown), rule(443, unknown)), set(rule(80, text("a"))), false},
		"a dynamic value of another shape": {list(text("a")), text("a"), false},
	} {
		if got := Refines(c.shown, c.actual); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
