// Package root reads the folder in which Terraform or OpenTofu is run: its configuration, the modules that init has
// installed, its variables and its workspace. It downloads nothing.
package root

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/textfile"
)

// Configuration is a root module with its inputs.
type Configuration struct {
	Dir       string
	Tree      *module.Tree
	Variables map[string]cty.Value
	Workspace string
}

// Options are the command line's part.
type Options struct {
	Dir string
	// VarFiles and Vars are as -var-file and -var. The later wins, and Vars come last.
	VarFiles, Vars []string
}

// Load reads a folder. The names of its files in errors are relative to it.
func Load(o Options) (*Configuration, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	files := folder(dir)
	data := cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")
	at := module.Location{Package: &module.Package{Files: files, WorkDir: filepath.ToSlash(dir)}}
	installed, err := readInstalled(files.path(path.Join(data, "modules", "modules.json")))
	if err != nil {
		return nil, err
	}
	c := &Configuration{Dir: o.Dir}
	if c.Tree, err = module.Load(at, module.Options{Root: true, ResolveCall: installed.locate}); err != nil {
		return nil, InFolder(o.Dir, err)
	}
	selected, _ := fs.ReadFile(files, path.Join(data, "environment")) // the default workspace has no such file
	c.Workspace = cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
	c.Variables, err = readVariables(c.Tree.Root, o)
	return c, err
}

// InFolder puts a folder before the names of the files in a diag.List.
func InFolder(dir string, err error) error {
	list, ok := errors.AsType[diag.List](err)
	if !ok {
		return fmt.Errorf("--source %s: %w", dir, err)
	}
	for i, d := range list {
		if d.Pos.File == "" {
			list[i].Message = "--source " + dir + ": " + d.Message
		} else if !path.IsAbs(d.Pos.File) {
			list[i].Pos.File = filepath.Join(dir, d.Pos.File)
		}
	}
	return list
}

// folder opens any path from a folder, as the configuration is the user's own.
type folder string

func (f folder) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(string(f), name)
}

func (f folder) Open(name string) (fs.File, error) { return os.Open(f.path(name)) }

// installed lists the modules that init has put in place, the local ones among them.
type installed []struct{ Key, Dir string }

func readInstalled(file string) (installed, error) {
	text, err := textfile.Read(file, module.MaxSourceSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var manifest struct{ Modules installed }
	if json.Unmarshal(text, &manifest) != nil {
		return nil, fmt.Errorf("%s is damaged; run `tofu init` again", file)
	}
	return manifest.Modules, nil
}

func (all installed) locate(caller module.Location, call string) (module.Location, error) {
	for _, from := range all {
		if path.Clean(from.Dir) != path.Clean(caller.Folder) {
			continue
		}
		for _, m := range all {
			if m.Key == strings.TrimPrefix(from.Key+"."+call, ".") {
				return module.Location{Package: caller.Package, Folder: m.Dir}, nil
			}
		}
	}
	return module.Location{}, errors.New("it is not installed; run `tofu init` in the folder")
}
