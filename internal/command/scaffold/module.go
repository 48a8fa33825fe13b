package scaffold

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

//go:embed module.yaml.tmpl
var moduleTemplateText string

var moduleTemplate = template.Must(template.New("").Funcs(template.FuncMap{"quote": quote}).Parse(moduleTemplateText))

// moduleConfiguration returns the new configuration of a module.
func (o Options) moduleConfiguration(file string) (*config.Config, error) {
	switch {
	case o.Module == "":
		return nil, errors.New("--kind names the kind of a module; give its source with --module")
	case o.Kind == "":
		return nil, errors.New("--module needs a name for the kind, such as --kind Network")
	case o.Provider+o.Mirror+o.Scope+o.FromUpjet != "" || len(o.Include)+len(o.Platforms) > 0:
		return nil, errors.New("with --module, only --kind, --version, --domain and --config apply; " +
			"a provider has a graft.yaml of its own")
	case exists(file):
		return nil, fmt.Errorf("%s exists; a module needs a folder of its own, as with --config %s",
			file, filepath.Join(strings.ToLower(o.Kind), config.DefaultFile))
	}
	cfg := &config.Config{
		File: file, Domain: o.Domain, Module: &config.Module{Source: sourceFor(file, o.Module), Version: o.Version, Kind: o.Kind},
	}
	return cfg, cfg.Check()
}

// sourceFor spells a path as the file needs it. It is relative, so that it holds in every clone.
func sourceFor(file, source string) string {
	path, folder, _ := strings.Cut(source, "//")
	if _, err := os.Stat(path); err != nil && !strings.HasPrefix(path, ".") || filepath.IsAbs(path) {
		return source
	}
	dir, dirErr := filepath.Abs(filepath.Dir(file))
	full, fullErr := filepath.Abs(path)
	relative, err := filepath.Rel(dir, full)
	switch {
	case errors.Join(dirErr, fullErr, err) != nil:
		return source
	case relative != "." && filepath.IsLocal(relative):
		relative = "./" + relative
	}
	return strings.TrimSuffix(relative+"//"+folder, "//")
}

// initModule locks the module's present revision, and writes graft.yaml if that is new.
func (o Options) initModule(ctx context.Context, cfg *config.Config) (*Result, error) {
	request, err := install.ModuleRequestFor(cfg)
	if err != nil {
		return nil, err
	}
	request.Update, request.Relock = true, o.Relock
	installed, err := install.InstallModule(ctx, request)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	if result.Project, err = project.OpenModule(cfg, installed); err != nil {
		return nil, err
	}
	if result.Warnings, err = checkRevision(result.Project, request.Lock); err != nil {
		return nil, err
	}
	if _, err := result.Project.CRDs(ctx); err != nil {
		return nil, err
	}
	files := output.New()
	defer files.Discard()
	if o.Module != "" {
		cfg.Module.Version = cmp.Or(cfg.Module.Version, installed.Lock.Revisions[0].Sources[0].Version)
		var b bytes.Buffer
		if err := errors.Join(moduleTemplate.Execute(&b, cfg), files.Add(cfg.File, b.Bytes())); err != nil {
			return nil, err
		}
		result.Files = []string{cfg.File}
	}
	if err := project.StageModule(ctx, files, cfg, installed); err != nil {
		return nil, err
	}
	result.Files = append(result.Files, install.LockPath(cfg), filepath.Join(filepath.Dir(cfg.File), install.ModulesFolder)+"/")
	_, err = files.Commit()
	return result, err
}
