package trace

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

const surroundings = `
variable "name" { default = "shop" }
variable "secret" {
  default   = "hunter2"
  sensitive = true
}
locals { ids = x_y.many[*].id }
resource "x_y" "one" {}
resource "x_y" "many" { count = 2 }
resource "x_y" "keyed" { for_each = toset(["a", "b"]) }
resource "x_y" "none" { count = 0 }
module "child" {
  for_each = { k = x_y.one.id }
  source   = "./child"
  given    = { id = each.value }
}
`

const child = `
variable "given" { type = object({ id = string, port = optional(number, 80) }) }
output "url" { value = "${var.given.id}:${var.given.port}" }
`

// host gives each resource values that are made from its address and the salt.
type host struct{ salt string }

var rule = &tfschema.Block{Attributes: []*tfschema.Attribute{
	{Name: "port", Type: cty.Number, Optional: true}, {Name: "to", Type: cty.String, Optional: true},
}}

var schema = &tfschema.Schema{Block: &tfschema.Block{
	Attributes: []*tfschema.Attribute{
		{Name: "id", Type: cty.String, Computed: true}, {Name: "list", Type: cty.List(cty.String), Computed: true},
		{Name: "value", Type: cty.DynamicPseudoType, Optional: true},
	},
	Blocks: []*tfschema.NestedBlock{{Name: "rule", Nesting: tfschema.Set, Block: rule}},
}}

func (host) Schema(module.ProviderConfig, string) (*tfschema.Schema, error) { return schema, nil }

func (host) Function(module.ProviderConfig, string) (function.Function, error) {
	return function.Function{}, errors.New("there is none")
}

func (h host) Resolve(i *evaluate.Instance) evaluate.Outcome {
	return evaluate.Outcome{Value: h.referent(i.Address).Value}
}

func (h host) referent(a module.Address) *Referent {
	name := strings.NewReplacer("x_y.", "", "[", "-", "]", "", `"`, "").Replace(a.String())
	return &Referent{expression.Name{Type: "x_y", Name: name}, cty.ObjectVal(map[string]cty.Value{
		"id":   cty.StringVal(h.salt + name),
		"list": cty.ListVal([]cty.Value{cty.StringVal(h.salt + "p"), cty.StringVal(h.salt + "q")}),
	})}
}

// traceOf returns the configuration of a resource with that body, and its term. Both are nil after an error.
func traceOf(t rapid.TB, h host, body string) (cty.Value, *Term) {
	files := fstest.MapFS{
		"main.tf": {Data: []byte(surroundings + "resource \"x_y\" \"z\" {\n" + body + "\n}")}, "child/main.tf": {Data: []byte(child)},
		"t.tpl": {Data: []byte("%{ for id in ids }$${${id}};%{ endfor }${name}\n")},
	}
	tree, err := module.Load(module.Location{Package: &module.Package{Files: files}}, module.Options{Root: true})
	if err != nil {
		t.Fatal(err)
	}
	result := evaluate.Run(tree, h, evaluate.Options{})
	if len(result.Errors) > 0 {
		t.Fatal(result.Errors)
	}
	z := result.Instances[len(result.Instances)-1]
	term, lost := New(tree, Options{
		Resource: func(a module.Address) *Term { return Of(h.referent(a)) },
		Module:   func(module.Address) (expression.Name, bool) { return expression.Name{}, false },
	}).Config(z.Address, z.Config.MarkWithPaths(z.Marks))
	if len(lost) > 0 {
		t.Fatalf("%s is lost", body)
	}
	return z.Config, term
}

func hideMarked(v cty.Value) (string, bool) { return "HIDDEN", v.IsMarked() }

func TestExpressions(t *testing.T) {
	for source, want := range map[string]string{
		`upper(var.name)`: "",
		`length(x_y.many) + length(keys(x_y.keyed))`: "",
		`x_y.one.id`:            `x_y.one.id`,
		`element(local.ids, 3)`: `x_y.many-1.id`,
		`try(x_y.none[0].id, x_y.keyed["b"].id, "")`:              `x_y.keyed-b.id`,
		`lookup(merge({ a = 1 }, x_y.keyed), "a").id`:             `x_y.keyed-a.id`,
		`x_y.one.id != null && true ? x_y.one.list[0] : "no"`:     `x_y.one.list[0]`,
		`"${var.name}-$${x}-${x_y.one.id}"`:                       `"shop-$${x}-${x_y.one.id}"`,
		`"${"$"}${x_y.one.id}"`:                                   `"${"$"}${x_y.one.id}"`,
		`"${var.secret}@${x_y.one.id}"`:                           `"${HIDDEN}@${x_y.one.id}"`,
		`jsonencode({ to = local.ids, n = 1, no = null })`:        `jsonencode({n = 1, no = null, to = [x_y.many-0.id, x_y.many-1.id]})`,
		`{ for k, r in x_y.keyed : k => r.id if k != "a" }`:       `{b = x_y.keyed-b.id}`,
		`compact(concat(x_y.none[*].id, ["", x_y.one.id]))`:       `[x_y.one.id]`,
		`[for s in x_y.one.list : upper(s) if s != var.name]`:     `[for key, item in x_y.one.list : upper(item) if (item != "shop")]`,
		`flatten([x_y.one.list, "r"])`:                            `flatten([x_y.one.list, "r"])`,
		`module.child["k"].url`:                                   `"${x_y.one.id}:80"`,
		`templatefile("t.tpl", { ids = [x_y.one.id], name = 1 })`: `"$${${x_y.one.id}};1\n"`,
		"<<-EOT\n  a\n  ${x_y.one.id}\n  EOT":                     `"a\n${x_y.one.id}\n"`,
	} {
		_, config := traceOf(t, host{}, "value = "+source)
		got, term := "", config.At(cty.GetAttrPath("value"))
		if !term.IsConstant() {
			if got = term.Text(hideMarked); term.Check() != nil {
				t.Errorf("%s: %s: %v", source, got, term.Check())
			}
		}
		if got != want {
			t.Errorf("%s gives %s", source, got)
		}
	}
}

func TestTheItemsOfASetKeepTheirOwnReferents(t *testing.T) {
	config, term := traceOf(t, host{}, `
		rule { to = "one" }
		dynamic "rule" {
			for_each = concat(x_y.many, [x_y.one])
			content {
				port = rule.key
				to   = rule.value.id
			}
		}`)
	for _, item := range config.GetAttr("rule").AsValueSlice() {
		r, _ := term.At(cty.GetAttrPath("rule").Index(item).GetAttr("to")).Attribute()
		if (r == nil) != item.GetAttr("port").IsNull() || r != nil && r.Name.Name != item.GetAttr("to").AsString() {
			t.Errorf("%#v follows %v", item, r)
		}
	}
}

// text and list draw expressions that give a string and a list of strings, which is never empty.
func text(t *rapid.T, depth int) string {
	forms := []string{`"a"`, "var.name", "x_y.one.id", "x_y.many[1].id", `module.child["k"].url`}
	if depth > 0 {
		forms = append(forms, `"${S}-${S}"`, "upper(S)", `join("/", L)`, "element(L, 2)", "(L)[0]", "jsonencode({ k = L })",
			"coalesce(S, S)", "try(x_y.none[0].id, S)", `lookup({ a = S }, "a", S)`, `(length(L) > 1 ? S : S)`,
			`(startswith(S, "new") ? S : S)`, `merge({ a = S }, { b = S }).a`, `"%{ for s in L }<${s}>%{ endfor }"`,
			`format("%s.%s", [S, S]...)`, `{ (S) = 1, z = S }.z`)
	}
	return fill(t, rapid.SampledFrom(forms).Draw(t, "text"), depth)
}

func list(t *rapid.T, depth int) string {
	forms := []string{"local.ids", "x_y.one.list", `["b"]`, "values(x_y.keyed)[*].id"}
	if depth > 0 {
		forms = append(forms, "[S, S]", "concat(L, L)", "flatten([L, S])", "reverse(L)", "sort(L)", "compact(L)",
			`[for s in L : "${s}${S}"]`, `[for i, s in L : s if i == 0]`, `split("-", S)`, "slice(L, 0, 1)",
			`values({ for i, s in L : i => s })`, `flatten([for s in L : [for u in L : "${s}${u}"]])`,
			`{ for s in L : "g" => s... }.g`)
	}
	return fill(t, rapid.SampledFrom(forms).Draw(t, "list"), depth)
}

func fill(t *rapid.T, form string, depth int) string {
	var b strings.Builder
	for _, r := range form {
		switch r {
		case 'S':
			b.WriteString(text(t, depth-1))
		case 'L':
			b.WriteString(list(t, depth-1))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func TestAnExpressionFollowsItsReferentsAsTheSourceDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := fmt.Sprintf("value = [%s, %s]", text(t, 3), list(t, 3))
		_, config := traceOf(t, host{"old-"}, body)
		want, later := traceOf(t, host{"new-"}, body)
		term := config.At(cty.GetAttrPath("value"))
		if term.IsConstant() {
			term = Constant(config.Value.GetAttr("value"))
		}
		e, err := expression.Parse(term.Text(hideMarked))
		if err != nil {
			t.Fatal(err, term.Text(hideMarked))
		}
		scope := &expression.Scope{Values: map[expression.Name]cty.Value{}}
		for _, r := range later.Referents() {
			scope.Values[r.Name] = r.Value
		}
		if got, err := e.Evaluate(scope); err != nil || !got.IsWhollyKnown() || !Equivalent(got, want.GetAttr("value")) {
			t.Fatalf("%s\nbecomes %s\nand gives %#v, %v", body, term.Text(hideMarked), got, err)
		}
	})
}
