// Package layers tests that the folders of the repository import each other in one direction only.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/graph"
)

const module = "github.com/graft-k8s/graft/"

// layers lists the folders from the bottom up. A package may import its own folder and those of lower layers.
var layers = [][]string{
	{"internal/fairqueue", "internal/graph", "internal/heap", "internal/intern", "internal/output", "internal/progress"},
	{"internal/diag", "internal/docgen", "internal/parallel", "internal/textfile", "internal/version"},
	{"conversion", "internal/manifest"},
	{"config", "webhook", "internal/yamlnode"},
	{"internal/crd", "internal/terraform"},
	{"internal/api"},
	{"internal/controller", "internal/emit"},
	{"internal/command", "internal/gen"},
	{"provider"},
	{"cmd", "examples"},
}

// forTests are the folders whose packages only tests import. They may import anything.
var forTests = []string{"bench", "test", "internal/testing", "internal/gen/gentest"}

func within(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

// layerOf returns a package's folder and layer. The layer is -1 if the folder is not listed.
func layerOf(pkg string) (folder string, layer int) {
	for layer, folders := range layers {
		if i := slices.IndexFunc(folders, func(folder string) bool { return within(pkg, folder) }); i >= 0 {
			return folders[i], layer
		}
	}
	return "", -1
}

// imports returns what each package of the product imports, on any platform. Its keys are folders.
func imports(t *testing.T) map[string][]string {
	root, all := os.DirFS("../.."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (base == "testdata" || base[0] == '.' || slices.Contains(forTests, name)) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(name)
		for _, spec := range file.Imports {
			all[pkg] = append(all[pkg], strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	})
	if err != nil || len(all["cmd/graft"]) == 0 {
		t.Fatalf("the sources cannot be read: %v", err)
	}
	return all
}

func TestNoFolderImportsOneAboveIt(t *testing.T) {
	for pkg, paths := range imports(t) {
		folder, layer := layerOf(pkg)
		if layer < 0 {
			t.Errorf("%s is in no layer; add its folder to the list", pkg)
			continue
		}
		for _, imported := range paths {
			imported, own := strings.CutPrefix(imported, module)
			if _, other := layerOf(imported); own && !within(imported, folder) && (other < 0 || other >= layer) {
				t.Errorf("%s imports %s, which is not below %s", pkg, imported, folder)
			}
		}
	}
}

func TestTerraformImportsNothingOfKubernetes(t *testing.T) {
	all := imports(t)
	edges := func(pkg string) []string { return all[strings.TrimPrefix(pkg, module)] }
	for pkg := range all {
		// The installer reads graft.yaml, whose conversions are those of Kubernetes objects.
		if !within(pkg, "internal/terraform") || pkg == "internal/terraform/install" {
			continue
		}
		for _, imported := range graph.Reachable(edges, pkg) {
			// k8s.io/utils is a general library, which knows nothing of the API.
			if strings.Contains(imported, "k8s.io/") && !within(imported, "k8s.io/utils") {
				t.Errorf("%s imports %s", pkg, strings.Join(graph.Path(edges, pkg, imported), ", which imports "))
			}
		}
	}
}
