package released

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// What a release's manual names is stored as a list, with a line such as "flag graft run --poll" for each name.
const namesFile = "manual.txt"

func TestNamesOfTheManualExist(t *testing.T) {
	now := names(t, tool.Root(), tool.Build(t, "./cmd/graft"), tool.Build(t, "./cmd/graft-gen"))
	stored := strings.Split(strings.TrimSpace(string(session.Must(os.ReadFile(second.file(namesFile)))(t))), "\n")
	if len(stored) < 500 {
		t.Errorf("only %d names are stored", len(stored))
	}
	for _, name := range stored {
		if !now[name] {
			t.Errorf("%s is gone", name)
		}
	}
}

var lastWord = regexp.MustCompile(`[\w-]+$`)

// storeNames keeps those of the release's names whose last word is in its manual or its examples.
func (r release) storeNames(t *testing.T, graft string) {
	checkout, words := tool.Checkout(t, r.commit), map[string]bool{}
	text := fmt.Sprint(files(t, filepath.Join(checkout, "docs")), files(t, filepath.Join(checkout, "examples")))
	for _, word := range regexp.MustCompile(`[\w-]+`).FindAllString(text, -1) {
		words[word] = true
	}
	all := names(t, checkout, graft, tool.BuildCommit(t, r.commit, "./cmd/graft-gen"))
	maps.DeleteFunc(all, func(name string, _ bool) bool { return !words[lastWord.FindString(name)] })
	check(t, os.WriteFile(r.file(namesFile), []byte(strings.Join(slices.Sorted(maps.Keys(all)), "\n")+"\n"), 0o644))
}

type nameSet map[string]bool

// names returns all that a program can name of a checkout, bar the fields of objects: see checkFieldsKept.
func names(t *testing.T, checkout, graft, graftGen string) nameSet {
	set := nameSet{}
	set.addCommand(t, graft)
	set.addCommand(t, graftGen)
	for prefix, file := range map[string]string{"setting ": "config/graft.schema.json", "chart value ": "charts/graft/values.schema.json"} {
		var root schemaNode
		check(t, json.Unmarshal(session.Must(os.ReadFile(filepath.Join(checkout, file)))(t), &root))
		set.addFields(prefix, &root)
	}
	for _, folder := range []string{"config", "conversion", "provider", "provider/planreport", "webhook"} {
		for _, path := range session.Must(filepath.Glob(filepath.Join(checkout, folder, "*.go")))(t) {
			if !strings.HasSuffix(path, "_test.go") {
				set.addGoNames(session.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))(t))
			}
		}
	}
	for _, folder := range []string{"internal", "provider", "webhook"} {
		set.addReasonsAndMetrics(files(t, filepath.Join(checkout, folder)))
	}
	return set
}

var (
	flagInHelp     = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)`)
	commandInHelp  = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	reasonOrMetric = regexp.MustCompile(`ConditionReason = "(\w+)"|"((?:graft|crossplane)_\w+)"`)
)

func (set nameSet) addCommand(t *testing.T, binary string, words ...string) {
	help := mustRun(t, binary, "", append(slices.Clone(words), "--help")...)
	command := strings.Join(append([]string{filepath.Base(binary)}, words...), " ")
	set["command "+command] = true
	for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
		set["flag "+command+" "+match[2]] = true
		set["flag "+command+" "+cmp.Or(match[1], match[2])] = true
	}
	if strings.Contains(help, " [command]\n") {
		for _, match := range commandInHelp.FindAllStringSubmatch(help, -1) {
			set.addCommand(t, binary, append(slices.Clone(words), match[1])...)
		}
	}
}

func (set nameSet) addReasonsAndMetrics(sources map[string]string) {
	for path, source := range sources {
		if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, match := range reasonOrMetric.FindAllStringSubmatch(source, -1) {
			set["reason or metric "+match[1]+match[2]] = true
		}
	}
}

// schemaNode is the part of a JSON schema that names fields.
type schemaNode struct {
	Properties                  map[string]*schemaNode
	Items, AdditionalProperties *schemaNode
}

// UnmarshalJSON allows for true and false, which are schemas too.
func (n *schemaNode) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return nil
	}
	type plain schemaNode
	return json.Unmarshal(text, (*plain)(n))
}

func (set nameSet) addFields(path string, n *schemaNode) {
	if n == nil {
		return
	}
	for name, field := range n.Properties {
		set[path+"."+name] = true
		set.addFields(path+"."+name, field)
	}
	set.addFields(path+"[]", n.Items)
	set.addFields(path+".*", n.AdditionalProperties)
}

// checkFieldsKept checks that each version of a stored CRD still has each of its fields.
func checkFieldsKept(t *testing.T, stored apiextensionsv1.CustomResourceDefinition, now *testenv.Object) {
	t.Helper()
	fields := func(text []byte) nameSet {
		var versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema *schemaNode }
		}
		check(t, json.Unmarshal(text, &versions))
		set := nameSet{}
		for _, v := range versions {
			set.addFields(v.Name, v.Schema.OpenAPIV3Schema)
		}
		return set
	}
	kept := fields([]byte(now.Field("spec.versions")))
	for field := range fields(session.Must(json.Marshal(stored.Spec.Versions))(t)) {
		if !kept[field] {
			t.Errorf("%s has lost the field %s", stored.Name, field)
		}
	}
}

// addGoNames adds a file's exported names, with the fields and methods of its types.
func (set nameSet) addGoNames(file *ast.File) {
	ast.FileExports(file)
	add := func(owner string, names ...*ast.Ident) {
		for _, name := range names {
			if owner == "" || token.IsExported(owner) {
				set["Go name "+file.Name.Name+"."+owner+name.Name] = true
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			add(receiver(n), n.Name)
		case *ast.ValueSpec:
			add("", n.Names...)
		case *ast.TypeSpec:
			add("", n.Name)
			for _, member := range members(n.Type) {
				add(n.Name.Name+".", member.Names...)
			}
		default:
			return true
		}
		return false
	})
}

func receiver(f *ast.FuncDecl) string {
	if f.Recv == nil {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"), "[")
	return name + "."
}

func members(typ ast.Expr) []*ast.Field {
	switch typ := typ.(type) {
	case *ast.StructType:
		return typ.Fields.List
	case *ast.InterfaceType:
		return typ.Methods.List
	}
	return nil
}
