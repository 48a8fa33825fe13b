// Package project is what every command starts with: a configuration, the provider's binary and
// schema, and the kinds that they give.
package project

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/freeze"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/providerdocs"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/progress"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Project is one provider or one module, ready to be served.
type Project struct {
	Config *config.Config
	// Module is set for a module, which has only that, a Config and an API.
	Module *install.Module
	// Binary is an absolute path. It is empty if the schema came from a file.
	Binary string
	// Version is the provider's release, or empty where neither the registry, the file's name nor graft.yaml tells it.
	Version string
	Schema  *tfschema.Provider
	API     *kind.API
	// Docs is nil unless the configuration names them. Config then includes what they add.
	Docs *providerdocs.Folder
	// Warnings are those of installing the provider, for the caller to show.
	Warnings []string
}

// Load opens the project that the options choose.
func Load(ctx context.Context, o Options) (*Project, error) {
	cfg, err := LoadConfig(o)
	if err != nil {
		return nil, err
	}
	if o.SchemaFile == "" {
		return New(ctx, cfg)
	}
	defer progress.Start(ctx, "reading "+o.SchemaFile, 0).Done()
	p := &Project{Config: cfg}
	if p.Schema, _, err = tfschema.ReadFile(o.SchemaFile, cfg.Provider.Source); err != nil {
		return nil, err
	}
	return p.withKinds()
}

// New opens the project that a configuration describes. It installs the provider if that is given by its source.
func New(ctx context.Context, cfg *config.Config) (*Project, error) {
	p, err := open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return p.withKinds()
}

// open returns a project that has its binary and schema, but no kinds yet.
func open(ctx context.Context, cfg *config.Config) (*Project, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	p := &Project{Config: cfg}
	if cfg.Module != nil {
		return p, p.installModule(ctx)
	}
	err := p.findBinary(ctx)
	if err != nil {
		return nil, err
	}
	defer progress.Start(ctx, "reading the provider's schema", 0).Done()
	if p.Schema, err = plugin.LoadSchema(ctx, p.Binary); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Project) findBinary(ctx context.Context) (err error) {
	switch provider := p.Config.Provider; {
	case provider.Path != "":
		p.Binary, err = filepath.Abs(p.Config.Resolve(provider.Path))
		p.Version = cmp.Or(releaseIn(p.Binary), releaseIn("_v"+provider.Version))
		return err
	case provider.Source == "":
		return diag.Setting(p.Config, []string{"provider"}, "set source, such as hashicorp/vault, or the path of a binary")
	}
	request, err := install.LockedRequestFor(p.Config)
	if err != nil {
		return err
	}
	installed, err := install.Install(ctx, request)
	if err != nil {
		return err
	}
	p.Binary, p.Version, p.Warnings = installed.Binary, installed.Lock.Version, installed.Warnings
	return nil
}

// A released binary is named like terraform-provider-tls_v4.3.0_x5.
var releaseSuffix = regexp.MustCompile(`_v(\d+\.\d+\.\d+(?:-[\w.]+?)?)(?:_x\d)?$`)

func releaseIn(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if match := releaseSuffix.FindStringSubmatch(path); match != nil {
		return match[1]
	}
	return ""
}

func (p *Project) withKinds() (*Project, error) {
	released, err := freeze.Open(p.Config.FrozenDir())
	if err != nil {
		return nil, err
	}
	if err := p.build(released); err != nil {
		return nil, err
	}
	return p, nil
}

// Kinds returns the API that a project would have with these releases in place of its frozen shapes.
func Kinds(cfg *config.Config, schema *tfschema.Provider, released history.Releases) (*kind.API, error) {
	p := &Project{Config: cfg, Schema: schema}
	err := p.build(released)
	return p.API, err
}

func (p *Project) build(released history.Releases) (err error) {
	if p.Module != nil {
		p.API, err = ModuleKinds(p.Config, p.Module, released)
		return err
	}
	if dir := p.Config.Provider.Docs; dir != "" {
		// A frozen shape has the references that the docs add, so it cannot be checked before they are in.
		plain, err := kind.New(p.Config.Unversioned(), p.Schema)
		if err != nil {
			return err
		}
		if p.Docs, err = providerdocs.Open(p.Config.Resolve(dir)); err != nil {
			return err
		}
		if p.Config, err = p.Docs.Enrich(p.Config, plain, p.Schema); err != nil {
			return err
		}
	}
	p.API, err = kind.NewReleased(p.Config, p.Schema, released)
	return err
}
