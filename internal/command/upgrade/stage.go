package upgrade

import (
	"context"
	"errors"
	"os"

	"github.com/graft-k8s/graft/internal/api/freeze"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// Stage adds graft.yaml, the lock and the frozen shapes to a set of files. The plan must have no Questions.
func (p *Plan) Stage(files *output.Set) error {
	text, err := os.ReadFile(p.Config.File)
	if err != nil {
		return err
	}
	text, err = rewrite(text, p.Config)
	if err != nil {
		return err
	}
	errs := []error{files.Add(p.Config.File, text), freeze.Stage(files, p.Config.FrozenDir(), p.API)}
	if p.lock != nil {
		text, err := p.lock.Marshal()
		errs = append(errs, err, files.Add(install.LockPath(p.Config), text))
	}
	if p.module != nil {
		// Load has read every package of the new revision. Only a missing copy of an old one is fetched.
		errs = append(errs, project.StageModule(context.Background(), files, p.Config, p.module))
	}
	for _, name := range p.Dropped {
		errs = append(errs, files.Remove(freeze.Path(p.Config.FrozenDir(), name)))
	}
	return errors.Join(errs...)
}
