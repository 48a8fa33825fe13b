package root

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/textfile"
)

// variables gathers values. Its errors quote none, as any may be a secret.
type variables struct {
	declared map[string]*module.Variable
	values   map[string]cty.Value
	faults   diag.List
}

// readVariables takes the environment, terraform.tfvars, the .auto.tfvars files and the command line, in that order.
func readVariables(root *module.Module, o Options) (map[string]cty.Value, error) {
	v := &variables{declared: root.Variables, values: map[string]cty.Value{}}
	for name := range root.Variables {
		if text, set := os.LookupEnv("TF_VAR_" + name); set {
			v.setText("TF_VAR_"+name, name, text)
		}
	}
	entries, err := os.ReadDir(o.Dir)
	if err != nil {
		return nil, err
	}
	var first, auto []string
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case name == "terraform.tfvars":
			first = append(first, filepath.Join(o.Dir, entry.Name()))
		case strings.HasSuffix(name, ".auto.tfvars"):
			auto = append(auto, filepath.Join(o.Dir, entry.Name()))
		}
	}
	for _, file := range slices.Concat(first, auto, o.VarFiles) {
		v.readFile(file)
	}
	for _, argument := range o.Vars {
		if name, text, ok := strings.Cut(argument, "="); ok && v.declared[name] != nil {
			v.setText("--var "+name, name, text)
		} else if ok {
			v.faults.Errorf(diag.Pos{}, "--var: the configuration has no variable %s", name)
		} else {
			v.faults.Errorf(diag.Pos{}, "--var takes NAME=VALUE")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.declared)) {
		if _, set := v.values[name]; !set && v.declared[name].Required() && len(v.faults) == 0 {
			pos := v.declared[name].Pos
			pos.File = filepath.Join(o.Dir, pos.File)
			v.faults.Errorf(pos, "the variable %s has no value; give it with --var-file or --var", name)
		}
	}
	return v.values, v.faults.Err()
}

// setText reads a text as an expression only for a variable of a collection's or a structure's type.
func (v *variables) setText(origin, name, text string) {
	if t := v.declared[name].Type; t.IsPrimitiveType() || t == cty.DynamicPseudoType && !v.declared[name].Typed {
		v.store(diag.Pos{File: origin}, name, cty.StringVal(text))
		return
	}
	if err := expression.CheckNesting(origin, []byte(text)); err != nil {
		v.faults.Errorf(diag.Pos{File: origin}, "the value is nested too deep")
		return
	}
	if x, diags := hclsyntax.ParseExpression([]byte(text), origin, hcl.InitialPos); v.passes(origin, diags) {
		v.set(origin, name, x)
	}
}

func (v *variables) readFile(name string) {
	text, err := textfile.Read(name, module.MaxSourceSize)
	isJSON := strings.HasSuffix(name, ".json")
	switch {
	case err != nil:
		v.faults.Errorf(diag.Pos{}, "%v", err)
		return
	case isJSON && expression.JSONDepth(string(text)) > expression.MaxDepth,
		!isJSON && expression.CheckNesting(name, text) != nil:
		v.faults.Errorf(diag.Pos{File: name}, "the file is nested more than %d deep", expression.MaxDepth)
		return
	}
	var file *hcl.File
	var diags hcl.Diagnostics
	if isJSON {
		file, diags = hcljson.Parse(text, name)
	} else {
		file, diags = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	if !v.passes(name, diags) {
		return
	}
	arguments, diags := file.Body.JustAttributes()
	v.passes(name, diags)
	for variable, argument := range arguments {
		// One file often serves several configurations.
		if v.declared[variable] != nil {
			v.set(name, variable, argument.Expr)
		}
	}
}

func (v *variables) set(origin, name string, x hcl.Expression) {
	if value, diags := x.Value(nil); v.passes(origin, diags) {
		v.store(expression.Position(x.Range()), name, value)
	}
}

func (v *variables) store(at diag.Pos, name string, value cty.Value) {
	if _, err := v.declared[name].Convert(value); err != nil {
		v.faults.Errorf(at, "the value does not fit the type of the variable %s", name)
	}
	v.values[name] = value
}

func (v *variables) passes(origin string, diags hcl.Diagnostics) bool {
	if !diags.HasErrors() {
		return true
	}
	pos := diag.Pos{File: origin}
	if at := diags[0].Subject; at != nil {
		pos = expression.Position(*at)
	}
	v.faults.Errorf(pos, "%s", diags[0].Summary)
	return false
}
