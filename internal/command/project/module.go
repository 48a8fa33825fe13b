package project

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

var errFlagForProvider = errors.New("the configuration is a module's, and --provider, --provider-docs, --include and " +
	"--schema are for a provider")

// OpenModule opens a module's project, with the module that has been installed for it.
func OpenModule(cfg *config.Config, installed *install.Module) (*Project, error) {
	return (&Project{Config: cfg, Module: installed}).withKinds()
}

func (p *Project) installModule(ctx context.Context) error {
	request, err := install.ModuleRequestFor(p.Config)
	if err == nil {
		p.Module, err = install.InstallModule(ctx, request)
	}
	return err
}

// ModuleKinds returns the API that a module's project would have with these releases in place of its frozen shapes.
func ModuleKinds(cfg *config.Config, installed *install.Module, released history.Releases) (*kind.API, error) {
	declared := kind.SchemaOf(installed.Tree.Root)
	var revisions []*kind.Revision
	for _, locked := range installed.Lock.Revisions {
		load := sync.OnceValues(func() (*module.Tree, error) { return installed.Load(context.Background(), locked) })
		revisions = append(revisions, &kind.Revision{ID: locked.ID, Version: locked.Sources[0].Version, Load: load})
	}
	for _, earlier := range revisions[1:] {
		// One that does not load must not keep its successor out, and no object is reconciled under it.
		if tree, err := earlier.Load(); err == nil {
			declared.KeepOutputs(tree.Root)
		}
	}
	api, err := kind.NewModule(cfg, declared, released)
	if err = errors.Join(err, checkAllowDestroy(cfg)); err != nil {
		return nil, err
	}
	api.Module().Module.Revisions = revisions
	return api, checkValues(cfg, api.Module(), installed.Tree)
}

// checkValues runs the module's validations on the values that graft.yaml gives every object.
func checkValues(cfg *config.Config, k *kind.Kind, tree *module.Tree) error {
	given, _ := k.Variables(cty.EmptyObjectVal, nil, kind.Origin{}) // only an expression can fail
	variables := map[string]cty.Value{}
	for name := range tree.Root.Variables {
		if variables[name] = cty.DynamicVal; cfg.Variables[name].Expression == "" && cfg.Variables[name].IsSet() {
			variables[name] = given[name]
		}
	}
	var faults diag.List
	for _, fault := range evaluate.Validate(tree, variables) {
		faults.Add(diag.Setting(cfg, []string{"variables", fault.Variable, "value"}, "%s (%s)", fault.Message, fault.Pos))
	}
	return faults.Err()
}

// Unpack makes a module's files readable for providers: those of the current revision now, and those of another
// when it is next loaded.
func (p *Project) Unpack() error {
	m := p.API.Module().Module
	for _, revision := range m.Revisions[1:] {
		load := revision.Load
		revision.Load = sync.OnceValues(func() (*module.Tree, error) {
			tree, err := load()
			if err == nil {
				err = install.Unpack(tree, false)
			}
			return tree, err
		})
	}
	return install.Unpack(p.Module.Tree, true)
}

// checkAllowDestroy takes an address that the module does not have, as that may be the very one to be dropped.
func checkAllowDestroy(cfg *config.Config) error {
	var faults diag.List
	for i, text := range cfg.Module.AllowDestroy {
		if _, err := module.ParseAddress(text); err != nil {
			faults.Add(diag.Setting(cfg, []string{"module", "allowDestroy", strconv.Itoa(i)}, "%v", err))
		}
	}
	return faults.Err()
}
