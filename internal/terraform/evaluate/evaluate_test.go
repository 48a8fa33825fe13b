package evaluate_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"golang.org/x/tools/txtar"

	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// load reads a txtar archive, whose comment is main.tf. A semicolon ends a line.
func load(t *testing.T, text string) *module.Tree {
	t.Helper()
	archive := txtar.Parse([]byte(strings.ReplaceAll(text, "; ", "\n")))
	files := fstest.MapFS{"main.tf": {Data: archive.Comment}}
	for _, f := range archive.Files {
		files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	tree, err := module.Load(module.Location{Package: &module.Package{Files: files}}, module.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

var ruleType = cty.Object(map[string]cty.Type{"from": cty.Number, "to": cty.Number})

// host has one schema for all types. A resource named new is planned, one named broken fails, and others exist.
type host struct{}

func (host) Schema(module.ProviderConfig, string) (*tfschema.Schema, error) {
	return &tfschema.Schema{Block: &tfschema.Block{
		Attributes: []*tfschema.Attribute{
			{Name: "id", Type: cty.String, Computed: true},
			{Name: "name", Type: cty.String, Optional: true},
			{Name: "once", Type: cty.String, Optional: true, WriteOnly: true},
			{Name: "rule", Type: cty.List(ruleType), Optional: true},
		},
		Blocks: []*tfschema.NestedBlock{{Name: "tag", Nesting: tfschema.Set, Block: &tfschema.Block{
			Attributes: []*tfschema.Attribute{{Name: "key", Type: cty.String, Required: true}},
		}}},
	}}, nil
}

func (host) Function(module.ProviderConfig, string) (function.Function, error) {
	return stdlib.UpperFunc, nil
}

func (host) Resolve(i *evaluate.Instance) evaluate.Outcome {
	values := i.Config.AsValueMap()
	values["id"] = cty.StringVal(i.Address.String())
	switch name := i.Node.Resource.Name; {
	case name == "broken" || i.Blocked:
		return evaluate.Outcome{Failed: true}
	case i.Deferred:
		return evaluate.Outcome{}
	case name == "new":
		values["id"] = cty.UnknownVal(cty.String)
		return evaluate.Outcome{Value: cty.ObjectVal(values), Action: lifecycle.Create}
	}
	return evaluate.Outcome{Value: cty.ObjectVal(values)}
}

func describe(r *evaluate.Result) string {
	var parts []string
	for _, i := range r.Instances {
		parts = append(parts, i.Address.String()+map[bool]string{true: " blocked"}[i.Blocked])
	}
	for _, a := range r.Deferred {
		parts = append(parts, a.String()+" deferred")
	}
	if v, ok := r.Outputs["o"]; ok {
		plain, marks := v.UnmarkDeep()
		text, err := ctyjson.SimpleJSONValue{Value: plain}.MarshalJSON()
		if err != nil {
			text = []byte("unknown")
		}
		parts = append(parts, string(text)+map[bool]string{true: " marked"}[len(marks) > 0])
	}
	for _, d := range append(r.Errors, r.Warnings...) {
		parts = append(parts, d.Error())
	}
	return strings.Join(parts, ", ")
}

func TestAFailureBlocksOnlyItsOwnInstanceOfACall(t *testing.T) {
	const (
		calls = `module "m" {; source = "./m"; count = 2; bad = count.index == 0; }; `
		child = `-- m/m.tf --; variable "bad" {}; variable "v" { default = "" }; resource "a_b" "broken" { count = var.bad ? 1 : 0 }; ` +
			`locals { ids = a_b.broken[*].id }; output "o" { value = join("", local.ids) }; `
		failed = "module.m[0].a_b.broken[0], "
	)
	for _, c := range [][2]string{
		{calls + child + `resource "a_b" "c" { name = join("", local.ids) }`, failed + "module.m[0].a_b.c blocked, module.m[1].a_b.c"},
		{calls + child + `module "n" {; source = "../n"; depends_on = [a_b.broken]; }; -- n/n.tf --; resource "a_b" "c" {}`,
			failed + "module.m[0].module.n.a_b.c blocked, module.m[1].module.n.a_b.c"},
		{calls + `resource "a_b" "c" { depends_on = [module.m] }; ` + child, "a_b.c blocked, module.m[0].a_b.broken[0]"},
		{strings.Replace(calls, "}", "v = module.m[0].o; }", 1) + child + `resource "a_b" "c" { name = var.v }`,
			failed + "module.m[0].a_b.c blocked, module.m[1].a_b.c blocked"},
	} {
		if got := describe(evaluate.Run(load(t, c[0]), host{}, evaluate.Options{})); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestInstancesOutputsAndErrors(t *testing.T) {
	const fresh, broken = `resource "a_b" "new" {}; `, `resource "a_b" "broken" {}; `
	for _, c := range [][2]string{
		{`resource "a_b" "c" { count = 2 }; output "o" { value = a_b.c[*].id }`, `a_b.c[0], a_b.c[1], ["a_b.c[0]","a_b.c[1]"]`},
		{fresh + `output "o" { value = try(a_b.new.id, "x") }`, `a_b.new, unknown`},
		{broken + `output "o" { value = try(a_b.broken.id, "x") }`, `a_b.broken, unknown`},
		{fresh + `resource "a_b" "c" { count = length(a_b.new.id) }`, `a_b.new, a_b.c deferred`},
		{broken + `resource "a_b" "c" { depends_on = [a_b.broken] }`, `a_b.broken, a_b.c blocked`},
		{`resource "a_b" "c" { count = -1 }`, `a_b.c deferred, main.tf:1:30: a_b.c: count must be a whole number, and not below zero`},
		{fresh + `data "a_b" "c" { depends_on = [a_b.new] }; output "o" { value = data.a_b.c.id }`, `a_b.new, data.a_b.c, unknown`},
		{fresh + `module "m" {; source = "./m"; for_each = toset([a_b.new.id]); }; -- m/m.tf --; resource "a_b" "c" {}`,
			`a_b.new, module.m deferred`},
		{`module "m" {; source = "./m"; count = 1; v = module.m2.o; }; module "m2" {; source = "./m"; v = "x"; }; ` +
			`output "o" { value = module.m }; -- m/m.tf --; variable "v" {}; output "o" { value = "${var.v}y" }`, `[{"o":"xyy"}]`},
		{`resource "a_b" "c" {; rule { from = 1 }; dynamic "tag" {; for_each = ["k"]; content { key = tag.value }; }; }; ` +
			`output "o" { value = [a_b.c.rule, a_b.c.tag] }`, `a_b.c, [[{"from":1,"to":null}],[{"key":"k"}]]`},
		{`resource "a_b" "c" { name = sensitive("x") }; output "o" { value = a_b.c.name }`, `a_b.c, "x" marked`},
		{`resource "a_b" "c" { name = sensitive("x") }; output "o" { value = nonsensitive(a_b.c.name) }`, `a_b.c, "x"`},
		{`ephemeral "a_b" "e" {}; resource "a_b" "c" { once = ephemeral.a_b.e.id }`, `a_b.c, ephemeral.a_b.e`},
		{`ephemeral "a_b" "e" {}; resource "a_b" "c" { name = ephemeral.a_b.e.id }`,
			`a_b.c, ephemeral.a_b.e, main.tf:2:22: a_b.c: name is stored, so it cannot have an ephemeral value`},
		{`resource "a_b" "c" { id = "x" }`, `a_b.c, main.tf:1:22: a_b.c: id cannot be set, as the provider decides it`},
		{`output "o" { value = [pathexpand("~"), pathexpand("~/a"), can(pathexpand("~b")), can(file(pathexpand("~/a")))] }`,
			`["/nonexistent","/nonexistent/a",false,false]`},
		{`terraform {; required_providers { a = {} }; }; output "o" { value = provider::a::f("x") }`, `"X"`},
	} {
		if got := describe(evaluate.Run(load(t, c[0]), host{}, evaluate.Options{Parallelism: 3})); got != c[1] {
			t.Errorf("%s\n got: %s\nwant: %s", c[0], got, c[1])
		}
	}
}

func TestASecretThatWasGivenStaysMarked(t *testing.T) {
	tree := load(t, `variable "v" { sensitive = true }; resource "a_b" "c" { name = nonsensitive(upper(var.v)) }; `+
		`output "o" { value = a_b.c.name }`)
	given := map[string]cty.Value{"v": cty.StringVal("x").Mark(expression.Private)}
	if got := describe(evaluate.Run(tree, host{}, evaluate.Options{Variables: given})); got != `a_b.c, "X" marked` {
		t.Error(got)
	}
}

func TestAModulePastALimitIsRefusedInLittleMemory(t *testing.T) {
	doubling := "locals {; l0 = \"0123456789\"; "
	for i := range 60 {
		doubling += fmt.Sprintf(`l%d = "${local.l%d}${local.l%[2]d}"; `, i+1, i)
	}
	for text, want := range map[string]string{
		`locals { l = yamldecode("{${replace(format("%900000s", ""), " ", "a,")}}") }`:                           "size limit",
		`locals { l = csvdecode(replace(format("%700000s", ""), " ", "a\n")) }`:                                  "cost limit",
		`resource "a_b" "c" { count = 1e12 }`:                                                                    "limit of 1000 instances",
		`module "m" {; source = "./m"; count = 900; }; -- m/m.tf --; resource "a_b" "c" { count = 900 }`:         "limit of 1000 instances",
		doubling + `}; resource "a_b" "c" { name = local.l60 }`:                                                  "cost limit",
		`locals { l = [for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]] }`:            "cost limit",
		`resource "a_b" "c" {; count = 1000; dynamic "tag" {; for_each = range(1000); content { key = 1 }; }; }`: "cost limit",
	} {
		tree := load(t, text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r := evaluate.Run(tree, host{}, evaluate.Options{})
		runtime.ReadMemStats(&after)
		if len(r.Errors) != 1 || !strings.Contains(r.Errors[0].Message, want) {
			t.Errorf("%.80s: %v", text, r.Errors)
		}
		if grown := int64(after.HeapSys-before.HeapSys) >> 20; grown > 256 {
			t.Errorf("%.80s took %d MiB", text, grown)
		}
	}
}

func TestValidateNamesTheVariable(t *testing.T) {
	tree := load(t, `locals { most = 3 }; variable "n" {; validation {; condition = var.n <= local.most; `+
		`error_message = "Too many."; }; }; variable "l" { type = list(number) }`)
	got := fmt.Sprint(evaluate.Validate(tree, map[string]cty.Value{"n": cty.NumberIntVal(4), "l": cty.DynamicVal}))
	if want := "[{n [] Too many. main.tf:4:13}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
