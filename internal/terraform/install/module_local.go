package install

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// localFolder returns the absolute path of the module's source if that is a folder on this machine, or else "".
func (in *moduleInstallation) localFolder() string {
	if !isLocalSource(in.Source) {
		return ""
	}
	dir, err := filepath.Abs(in.resolve(in.Source))
	entries, readErr := os.ReadDir(dir)
	hasModule := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isConfiguration(e.Name()) })
	// Where a project has been shipped without its source, the path may lead to any other folder.
	if err != nil || readErr != nil || !hasModule && in.Lock != nil && !in.Update {
		return ""
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}

// readLocal makes a package of a folder, and of those beside it that its calls lead to.
func (in *moduleInstallation) readLocal(dir string, calls resolver) (LockedSource, *modulePackage, error) {
	machine := &module.Package{Files: os.DirFS("/"), Dir: "/", Name: "/"}
	tree, err := module.Load(module.Location{Package: machine, Folder: dir[1:]}, module.Options{Resolve: calls})
	if err != nil {
		return LockedSource{}, nil, fromWorkingFolder(err)
	}
	top, used := dir, map[string]bool{}
	for _, scope := range tree.Scopes {
		if at := scope.Module.Location; at.Package == machine {
			used[at.Path()] = true
			for !within(at.Path(), top) {
				top = path.Dir(top)
			}
		}
	}
	relative := func(folder string) string { return path.Clean("./" + strings.TrimPrefix(folder, top)) }
	var folders []string
	for _, folder := range slices.Sorted(maps.Keys(used)) {
		if !slices.ContainsFunc(folders, func(outer string) bool { return within(folder, path.Join(top, outer)) }) {
			folders = append(folders, relative(folder))
		}
	}
	p, err := packFolders(top, folders...)
	if err != nil {
		return LockedSource{}, nil, err
	}
	return LockedSource{Source: in.Source, Folder: relative(dir), Hash: p.hash()}, p, nil
}

func within(name, folder string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/")
}

// fromWorkingFolder shortens the names of the files that lie under the working folder.
func fromWorkingFolder(err error) error {
	list, ok := errors.AsType[diag.List](err)
	working, wdErr := os.Getwd()
	if !ok || wdErr != nil {
		return err
	}
	for i, d := range list {
		list[i].Pos.File = strings.TrimPrefix(d.Pos.File, working+"/")
	}
	return list
}

// outdates reports whether a local folder, as it is now, makes its locked package out of date. In a folder that also
// holds the project, other files come and go, such as the generated ones, and count only once they are locked.
func (in *moduleInstallation) outdates(dir string, now, locked *modulePackage) bool {
	sums := maps.Clone(now.sums)
	if project, err := filepath.Abs(in.Dir); err == nil && within(project, dir) {
		maps.DeleteFunc(sums, func(name, _ string) bool { return locked.sums[name] == "" && !isConfiguration(name) })
	}
	return !maps.Equal(sums, locked.sums)
}
