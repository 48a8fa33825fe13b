package pack

import (
	"context"
	"errors"
	"os"
	"path"

	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// moduleFiles returns a module's project with every revision of its lock, so that a pod fetches nothing.
func moduleFiles(ctx context.Context, p *project.Project, destination string) (files, error) {
	settings, settingsErr := os.ReadFile(p.Config.File)
	lock, lockErr := p.Module.Lock.Marshal()
	archives, err := p.Module.Archives(ctx)
	if err = errors.Join(err, settingsErr, lockErr); err != nil {
		return nil, err
	}
	dir := path.Dir(destination)
	entries := files{destination: text(settings), path.Join(dir, install.LockFile): text(lock)}
	for name, archive := range archives {
		entries[path.Join(dir, install.ModulesFolder, name)] = text(archive)
	}
	return entries, entries.addFrozen(p.Config, destination)
}
