package module_test

import (
	"flag"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/graft-k8s/graft/internal/terraform/module"
)

var public = flag.String("modules", "", "a folder of modules, each folder of which with a .tf file must load")

// Without the flag, the test loads the modules in the repository.
func TestEveryModuleInAFolderLoads(t *testing.T) {
	dir := *public
	if dir == "" {
		dir = "testdata"
	}
	root, loaded := &module.Package{Files: os.DirFS(dir)}, 0
	err := fs.WalkDir(root.Files, ".", func(name string, _ fs.DirEntry, err error) error {
		if found, _ := filepath.Glob(filepath.Join(dir, name, "*.tf")); len(found) == 0 {
			return err
		}
		_, err = module.Load(module.Location{Package: root, Folder: name}, module.Options{Resolve: emptyModule})
		for _, d := range diagnostics(t, err) {
			// The stand-in for a remote module has none of the variables that it is given.
			if matched, _ := path.Match("module.* has no variable *", d.Message); !matched {
				t.Error(d)
			}
		}
		loaded++
		return nil
	})
	if t.Logf("%d folders", loaded); err != nil || loaded == 0 {
		t.Fatal("nothing was loaded: ", err)
	}
}

func emptyModule(string, string) (module.Location, error) {
	return module.Location{Package: &module.Package{Files: fstest.MapFS{"main.tf": {}}}}, nil
}
