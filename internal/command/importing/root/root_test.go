package root

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func write(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEachSourceOfVariablesOverridesThoseBeforeIt(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e", "f", "g"}
	from := func(first int, format string) (text string) {
		for _, name := range names[first:] {
			text += strings.ReplaceAll(format, "N", name)
		}
		return text
	}
	dir := write(t, map[string]string{
		"main.tf":                from(0, "variable \"N\" {}\n") + `variable "list" { type = list(number) }`,
		"terraform.tfvars":       from(1, "N = \"b\"\n") + "undeclared = 1",
		"terraform.tfvars.json":  "{" + from(2, `"N": "c",`) + `"other": 1}`,
		"1.auto.tfvars":          from(3, "N = \"d\"\n"),
		"2.auto.tfvars":          from(4, "N = \"e\"\n"),
		"given":                  from(5, "N = \"f\"\n"),
		".terraform/environment": "staging\n",
	})
	for _, name := range names {
		t.Setenv("TF_VAR_"+name, "a")
	}
	t.Setenv("TF_VAR_list", "[1]")
	c, err := Load(Options{Dir: dir, VarFiles: []string{filepath.Join(dir, "given")}, Vars: []string{"g=g"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if !c.Variables[name].RawEquals(cty.StringVal(name)) {
			t.Errorf("%s is %#v", name, c.Variables[name])
		}
	}
	if !c.Variables["list"].Type().IsTupleType() || c.Workspace != "staging" {
		t.Errorf("the list is %#v, and the workspace %s", c.Variables["list"], c.Workspace)
	}
}

func TestModulesAreWhereInitHasPutThem(t *testing.T) {
	dir := write(t, map[string]string{
		"live/main.tf":   `module "a" { source = "../shared" }`,
		"shared/main.tf": `module "b" { source = "example/b/aws" }`,
		"live/.terraform/modules/modules.json": `{"Modules": [{"Key": "", "Dir": "."}, {"Key": "a", "Dir": "../shared"},
			{"Key": "a.b", "Dir": ".terraform/modules/a.b"}]}`,
		"live/.terraform/modules/a.b/main.tf": "",
	})
	c, err := Load(Options{Dir: filepath.Join(dir, "live")})
	if err != nil {
		t.Fatal(err)
	}
	if a, b := c.Tree.Scopes[1].Module.Location.Path(), c.Tree.Scopes[2].Module.Location.Path(); a != "../shared" || b != ".terraform/modules/a.b" {
		t.Errorf("path.module is %s and %s", a, b)
	}
}

func TestFaults(t *testing.T) {
	const variable = `variable "n" { type = number }`
	for want, files := range map[string]map[string]string{
		"has no .tf or .tofu file":                     {"readme": ""},
		"main.tf:1:1: module.a: it is not installed":   {"main.tf": `module "a" { source = "example/a/aws" }`},
		"main.tf:1:1: the variable n has no value":     {"main.tf": variable},
		"terraform.tfvars:2:5: the value does not fit": {"main.tf": variable, "terraform.tfvars": "\nn = \"a-secret\""},
		"terraform.tfvars:1:":                          {"main.tf": variable, "terraform.tfvars": "n = a-secret b"},
		"nested more than":                             {"main.tf": variable, "terraform.tfvars": "n = " + strings.Repeat("[", 100_000)},
	} {
		if _, err := Load(Options{Dir: write(t, files)}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "a-secret") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
