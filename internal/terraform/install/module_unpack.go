package install

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/graft-k8s/graft/internal/terraform/module"
)

// UnpackedModules is where providers find the files of modules. A path.module can end up in a resource's state, so
// it is the same on every machine.
const UnpackedModules = "/tmp/graft-modules"

// forPeople matches the files and the top folders that most releases of a module change, and that hardly any reads.
var forPeople = regexp.MustCompile(`^\.(git|pre-commit|editorconfig|releaserc|tflint)|^(docs|examples|tests?|wrappers)/|` +
	`(^|/)(README|CHANGELOG|LICENSE|UPGRADE)[^/]*$`)

// dir returns the package's folder for providers, where the module is in the given one. Revisions share it unless a
// file differs that providers may read: an object that waits under an old revision must not get that of a new one.
func (p *modulePackage) dir(name, folder string) string {
	sums := maps.Clone(p.sums)
	maps.DeleteFunc(sums, func(name, _ string) bool {
		return isConfiguration(name) || forPeople.MatchString(strings.TrimPrefix(name, folder+"/"))
	})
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

// Unpack puts the files of a tree's packages where its path.module says. Each file appears whole or not at all.
// Where revisions that share a folder differ, only the current one replaces a file.
func Unpack(tree *module.Tree, current bool) error {
	if err := PrepareUnpacking(); err != nil {
		return err
	}
	done := map[*module.Package]bool{}
	for _, scope := range tree.Scopes {
		if p := scope.Module.Location.Package; !done[p] {
			done[p] = true
			if err := unpack(p, current); err != nil {
				return fmt.Errorf("unpacking %s: %w", p.Name, err)
			}
		}
	}
	return nil
}

func unpack(p *module.Package, replace bool) error {
	return fs.WalkDir(p.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		target := filepath.Join(p.Dir, name)
		switch {
		case err != nil || !entry.IsDir() && (isConfiguration(name) || !replace && exists(target)):
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		}
		content, err := fs.ReadFile(p.Files, name)
		if present, readErr := os.ReadFile(target); err != nil || readErr == nil && bytes.Equal(present, content) {
			return err
		}
		scratch := filepath.Join(UnpackedModules, ".new-"+rand.Text())
		defer func() { _ = os.Remove(scratch) }()
		// The external provider runs a module's scripts, and a package has no modes.
		if err := os.WriteFile(scratch, content, 0o755); err != nil {
			return err
		}
		return os.Rename(scratch, target)
	})
}
