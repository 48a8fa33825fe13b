package module_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/tools/txtar"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// load reads a txtar archive, whose comment is main.tf.
func load(text string) (*module.Tree, error) {
	archive := txtar.Parse([]byte(text))
	files := fstest.MapFS{"main.tf": {Data: archive.Comment}}
	for _, f := range archive.Files {
		files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	return module.Load(module.Location{Package: &module.Package{Files: files}}, module.Options{})
}

func diagnostics(t *testing.T, err error) diag.List {
	list, ok := errors.AsType[diag.List](err)
	if err != nil && !ok {
		t.Fatalf("%v is no list of diagnostics", err)
	}
	return list
}

func TestATreeShowsItsVariablesOutputsAndProviders(t *testing.T) {
	at := module.Location{Package: &module.Package{Files: os.DirFS("testdata")}, Folder: "queue"}
	tree, err := module.Load(at, module.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range tree.Providers {
		got = append(got, fmt.Sprint(p.String(), " ", p.Source, p.Versions, p.Types))
	}
	want := "aws hashicorp/aws[< 7 >= 6] [aws_sqs_queue]; aws.replica hashicorp/aws[< 7 >= 6] [data.aws_region]"
	if got := strings.Join(got, "; "); got != want {
		t.Errorf("the providers are %s", got)
	}
	name, limits := tree.Root.Variables["name"], tree.Root.Variables["limits"]
	if !name.Required() || name.Description != "The queue's name." || name.Pos.String() != "queue/main.tf:7:1" {
		t.Errorf("name is %+v", name)
	}
	if v, err := limits.Convert(cty.NullVal(cty.DynamicPseudoType)); err != nil || v.GetAttr("delay").IsNull() {
		t.Errorf("null limits are %#v, %v", v, err)
	}
	if !tree.Root.Outputs["url"].Sensitive {
		t.Error("url is not sensitive")
	}
}

func TestWhatCannotRunIsRefusedWithItsLine(t *testing.T) {
	for _, c := range [][2]string{
		{"\nimport {\n}", "main.tf:2:1: graft does not run import blocks"},
		{`action "a" "b" {}`, "main.tf:1:1: graft does not support action blocks"},
		{`provider "aws" { region = "x" }`, "main.tf:1:1: graft does not support a provider block with settings"},
		{"terraform {\nbackend \"s3\" {}\n}", "main.tf:2:1: graft does not support backend blocks"},
		{`data "terraform_remote_state" "a" {}`, "main.tf:1:1: graft does not support data.terraform_remote_state"},
		{`locals { a = bcrypt("x") }`, "main.tf:1:14: bcrypt is not offered"},
		{`locals { a = lengt("x") }`, "there is no function lengt"},
		{`locals { a = var.b }`, "main.tf:1:14: var.b is not declared"},
		{`locals { a = each.key }`, "each can only be used in a block that has for_each"},
		{`locals { a = provider::x::f() }`, "is not in required_providers"},
		{"locals {\na = local.b\nb = local.a\n}", "main.tf:2:5: these depend on each other in a cycle: local.a, local.b"},
		{"variable \"a\" {}\nvariable \"a\" {}", "main.tf:2:1: a is declared twice"},
		{`variable "a" { default = upper("x") }`, "default must be a constant"},
		{`resource "a_b" {}`, "a resource block takes 2 label(s)"},
		{`resource "a_b" "c" { provider = a.b["x"] }`, "graft does not support for_each on providers"},
		{`module "a" { source = "../x" }`, "the source leads out of the module's package"},
		{`module "a" { source = "./" }`, "the module calls itself"},
		{`module "a" { source = "a/b/c" }`, "is not a relative path"},
		{"module \"a\" { source = \"./a\" }\n-- a/a.tf --\nvariable \"v\" {}", "module.a needs the argument v"},
		{"-- override.tf --\nvariable \"a\" {}", "override.tf:1:1: there is no variable a to override"},
		{"-- a.tf.json --\n" + `{"locals": {"a": "${var.b}"}}`, "a.tf.json:1:21: var.b is not declared"},
		{"-- a.tf.json --\n" + strings.Repeat("[", 1e6), "the file is nested more than 200 deep"},
		{"locals { a = " + strings.Repeat("[", 1000), "nested more than 200 deep"},
		{strings.Repeat("#", module.MaxFileSize+1), "larger than the limit of 4 MiB"},
		{callChain(module.MaxDepth+1, 1), "modules are nested more than 16 deep"},
		{callChain(12, 4), "more than 100000 declarations"},
	} {
		if _, err := load(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80s\n got: %v\nwant: %s", c[0], err, c[1])
		}
	}
}

// callChain returns modules each of which calls the next so many times.
func callChain(depth, calls int) string {
	var text strings.Builder
	for level := range depth {
		for call := range calls {
			fmt.Fprintf(&text, "module \"m%d\" { source = \"./m\" }\n", call)
		}
		fmt.Fprintf(&text, "-- %smain.tf --\n", strings.Repeat("m/", level+1))
	}
	return text.String()
}

func TestAnAddressIsReadAsItIsSpelled(t *testing.T) {
	for _, text := range []string{`a_b.c`, `module.a["x\"$${y}"].module.b[0].data.c_d.e[10]`, `module.a[1]`} {
		if a, err := module.ParseAddress(text); err != nil || a.String() != text {
			t.Errorf("%s is read as %s, %v", text, a, err)
		}
	}
	for _, text := range []string{``, `a`, `a.b.c`, `a.b[1.5]`, `a.b[0][1]`, `data.a`, `a.b.c.d`} {
		if a, err := module.ParseAddress(text); err == nil {
			t.Errorf("%s is read as %s", text, a)
		}
	}
}
