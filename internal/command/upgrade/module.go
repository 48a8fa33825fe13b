package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	goversion "github.com/hashicorp/go-version"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/freeze"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// loadModule is Load for a module. Without a target, it takes the source as it is now.
func loadModule(ctx context.Context, cfg *config.Config, o Options) (*Plan, error) {
	if o.Schema+o.ToSchema != "" || len(o.Answers.Drop) > 0 {
		return nil, errors.New("--schema, --to-schema and --drop are for a provider")
	}
	request, err := install.ModuleRequestFor(cfg)
	if err != nil {
		return nil, err
	}
	if request.Lock == nil {
		return nil, fmt.Errorf("there is no %s to tell the present revision; run `graft init` before the module changes",
			install.LockFile)
	}
	next := copyConfig(cfg)
	chooseModule(next, o.To)
	request.Module, request.Update = *next.Module, true
	installed, err := install.InstallModule(ctx, request)
	if err != nil {
		return nil, err
	}
	present := request.Lock.Revisions[0]
	before, err := installed.Load(ctx, present)
	if err != nil {
		return nil, fmt.Errorf("opening the present revision: %w", err)
	}
	released, err := moduleReleases(cfg, before.Root)
	if err != nil {
		return nil, err
	}
	p := &planner{Plan: &Plan{Config: next, module: installed}, released: released, answers: o.Answers}
	p.kinds = func(cfg *config.Config, released history.Releases) (*kind.API, error) {
		return project.ModuleKinds(cfg, installed, released)
	}
	if err := o.Answers.check(released); err != nil {
		return nil, err
	}
	p.carryVariables(before.Root, installed.Tree.Root)
	if p.noteRevision(present, before.Root); len(p.Questions) > 0 {
		return p.Plan, nil
	}
	return p.prepare()
}

// chooseModule takes a version or a constraint, and anything else for a source.
func chooseModule(cfg *config.Config, to string) {
	m := cfg.Module
	_, constraintErr := goversion.NewConstraint(to)
	switch _, err := os.Stat(to); {
	case to == "":
	case err == nil:
		m.Source, m.Version = pathFrom(filepath.Dir(cfg.File), to), ""
	case constraintErr == nil:
		m.Version = to
	default:
		m.Source, m.Version = to, ""
	}
}

// moduleReleases returns the frozen shape, or where there is none, that of the present revision.
func moduleReleases(cfg *config.Config, present *module.Module) (history.Releases, error) {
	released, err := freeze.Open(cfg.FrozenDir())
	if err != nil || len(released) > 0 {
		return maps.Clone(released), err
	}
	// graft.yaml may have been edited for the new revision already.
	then := copyConfig(cfg)
	maps.DeleteFunc(then.Variables, func(name string, _ config.Variable) bool { return present.Variables[name] == nil })
	then.Outputs = nil
	then.Expose = slices.DeleteFunc(then.Expose, func(name string) bool { return present.Variables[name] == nil })
	api, err := kind.NewModule(then, kind.SchemaOf(present), nil)
	if err != nil {
		return nil, fmt.Errorf("opening the project with its present revision: %w", err)
	}
	released = history.Releases{}
	for name, release := range api.Releases() {
		released[name] = func() (*history.Release, error) { return release, nil }
	}
	return released, nil
}

// carryVariables keeps the settings of variables on them through renames, and removes those of what is gone.
// It asks first, as a value that graft.yaml sets may be a safeguard that now has another name.
func (p *planner) carryVariables(before, after *module.Module) {
	cfg, terraformName := p.Config, p.Config.Module.TerraformName()
	answers := maps.Clone(p.answers.Renames[terraformName])
	gone := func(name string) bool { return before.Variables[name] != nil && after.Variables[name] == nil }
	newName := func(name, verb string) string {
		to, answered := answers[name]
		if flag := "--rename " + shellWord(terraformName+":"+name+"="); !answered {
			text := fmt.Sprintf("graft.yaml %s the variable %s, which the module no longer has. Has it been renamed?", verb, name)
			p.ask(Question{Text: text, Answers: []string{flag + "NEW", flag}})
		}
		return to
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Variables)) {
		if !gone(name) {
			continue
		}
		settings, to := cfg.Variables[name], answers[name]
		if delete(cfg.Variables, name); settings.IsSet() {
			to = newName(name, "sets")
			// It is no field of the kind, so nothing is converted.
			delete(p.answers.Renames[terraformName], name)
		}
		if to != "" {
			cfg.Variables[to] = settings
		}
	}
	for i, name := range cfg.Expose {
		if gone(name) {
			cfg.Expose[i] = newName(name, "exposes")
		}
	}
	cfg.Expose = slices.DeleteFunc(cfg.Expose, func(name string) bool { return name == "" })
}

// noteRevision reports what a comparison of the fields does not show.
func (p *planner) noteRevision(present install.LockedRevision, before *module.Module) {
	current, after := p.module.Lock.Revisions[0], p.module.Tree.Root
	if current.ID == present.ID {
		p.notef("the revision is still %s", current.ID)
		return
	}
	p.notef("revision %s follows %s; `graft plan` shows what it does to each object", current.ID, present.ID)
	for _, name := range slices.Sorted(maps.Keys(before.Variables)) {
		old, now := before.Variables[name], after.Variables[name]
		if now != nil && !old.Required() && !now.Required() && !old.Default.RawEquals(now.Default) && old.Type.Equals(now.Type) {
			p.notef("the variable %s has another default", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before.Outputs)) {
		switch old, now := before.Outputs[name], after.Outputs[name]; {
		case now == nil:
			p.notef("the output %s is gone; an object keeps it until it moves to the new revision", name)
		case old.Sensitive && !now.Sensitive && !p.Config.Outputs[name].Sensitive:
			p.Config.Outputs[name] = config.Output{Sensitive: true}
			p.notef("the output %s stays sensitive, though the module no longer says so", name)
		}
	}
}
