package project

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// StageModule stages a module's lock and the copies of its packages, and the removal of copies that it does not name.
func StageModule(ctx context.Context, files *output.Set, cfg *config.Config, installed *install.Module) error {
	archives, err := installed.Archives(ctx)
	if err != nil {
		return err
	}
	lock, err := installed.Lock.Marshal()
	errs := []error{err, files.Add(install.LockPath(cfg), lock)}
	dir := filepath.Join(filepath.Dir(cfg.File), install.ModulesFolder)
	for _, name := range slices.Sorted(maps.Keys(archives)) {
		errs = append(errs, files.Add(filepath.Join(dir, name), archives[name]))
	}
	present, _ := os.ReadDir(dir) // it may not exist yet
	for _, entry := range present {
		if filepath.Ext(entry.Name()) == ".zip" && archives[entry.Name()] == nil {
			errs = append(errs, files.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}
