package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/graft-k8s/graft/internal/terraform/module"
)

// UnpackedModules is where providers find the files of modules. A path.module can end up in a resource's state, so
// it is the same on every machine.
const UnpackedModules = "/tmp/graft-modules"

// dir returns the package's folder for providers. Revisions share it unless a file differs that is not configuration:
// an object that waits under an old revision must not get the files of a new one.
func (p *modulePackage) dir(name string) string {
	sums := maps.Clone(p.sums)
	maps.DeleteFunc(sums, func(name, _ string) bool { return isConfiguration(name) })
	return fmt.Sprintf("%s/%.8x", UnpackedModules, sha256.Sum256([]byte(name+" "+contentHash(sums))))
}

// PrepareUnpacking makes UnpackedModules, and refuses one in which another user could put files.
func PrepareUnpacking() error {
	if err := os.Mkdir(UnpackedModules, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; graft needs a writable /tmp to run modules", err)
	}
	info, err := os.Lstat(UnpackedModules)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() || info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("%s is not a folder that only this user can change; remove it", UnpackedModules)
	}
	return nil
}

// Unpack puts the files of a tree's packages where its path.module says. Each folder appears whole or not at all.
func Unpack(tree *module.Tree) error {
	if err := PrepareUnpacking(); err != nil {
		return err
	}
	for _, scope := range tree.Scopes {
		p := scope.Module.Location.Package
		if !exists(p.Dir) {
			if err := unpack(p); err != nil {
				return fmt.Errorf("unpacking %s: %w", p.Name, err)
			}
		}
	}
	return nil
}

func unpack(p *module.Package) error {
	scratch, err := os.MkdirTemp(UnpackedModules, ".new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	err = fs.WalkDir(p.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() && isConfiguration(name):
			return err
		case entry.IsDir():
			return os.MkdirAll(path.Join(scratch, name), 0o700)
		}
		content, err := fs.ReadFile(p.Files, name)
		// The external provider runs a module's scripts, and a package has no modes.
		return errors.Join(err, os.WriteFile(filepath.Join(scratch, name), content, 0o755))
	})
	if err != nil {
		return err
	}
	// Another process may have been first, with the same files.
	if err := os.Rename(scratch, p.Dir); !exists(p.Dir) {
		return err
	}
	return nil
}
