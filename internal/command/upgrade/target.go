package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/freeze"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/progress"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Options say which project goes where.
type Options struct {
	ConfigFile string
	// To is a version, a binary, or a module's source. Without it or ToSchema, the file's own provider or module is
	// compared with the frozen shapes.
	To string
	// Schema and ToSchema are files that are read in place of the present and the new binary.
	Schema, ToSchema string
	// AllowUnsigned is as for install.Request.
	AllowUnsigned bool
	// Downgrade allows a provider that is older than the present one.
	Downgrade bool
	Answers   Answers
}

// Load gets the new provider and prepares the upgrade to it.
func Load(ctx context.Context, o Options) (*Plan, error) {
	cfg, err := project.LoadConfig(project.Options{ConfigFile: o.ConfigFile})
	if err != nil {
		return nil, err
	}
	if cfg.Module != nil {
		return loadModule(ctx, cfg, o)
	}
	released, err := releases(ctx, cfg, o)
	if err != nil {
		return nil, err
	}
	t := target{config: copyConfig(cfg), allowUnsigned: o.AllowUnsigned, downgrade: o.Downgrade}
	if o.To == "" && o.ToSchema == "" {
		o.ToSchema = o.Schema
	}
	if err := errors.Join(t.choose(o.To), t.readLock()); err != nil {
		return nil, err
	}
	schema, err := t.load(ctx, o.ToSchema, o.To != "")
	if err != nil {
		return nil, err
	}
	plan, err := Prepare(t.config, released, schema, o.Answers)
	if err != nil {
		return nil, err
	}
	plan.Notes, plan.lock = append(plan.Notes, t.notes...), t.newLock
	return plan, nil
}

// releases counts what the project gives today as released, as it may never have been frozen.
func releases(ctx context.Context, cfg *config.Config, o Options) (history.Releases, error) {
	released, err := freeze.Open(cfg.FrozenDir())
	if err != nil {
		return nil, err
	}
	if o.To == "" && o.ToSchema == "" {
		if len(released) == 0 {
			return nil, fmt.Errorf("nothing is frozen in %s; keep the present provider in %s, "+
				"and name the new one with --to", cfg.FrozenDir(), cfg.File)
		}
		return released, nil
	}
	present, err := project.Load(ctx, project.Options{ConfigFile: cfg.File, SchemaFile: o.Schema})
	if err != nil {
		return nil, fmt.Errorf("opening the project with its present provider: %w", err)
	}
	for name, release := range present.API.Releases() {
		released[name] = func() (*history.Release, error) { return release, nil }
	}
	return released, nil
}

// target is the provider to move to.
type target struct {
	config           *config.Config
	allowUnsigned    bool
	downgrade        bool
	before           string
	oldLock, newLock *install.Lock
	notes            []string
}

func (t *target) choose(to string) error {
	p := &t.config.Provider
	t.before = p.Version
	switch info, err := os.Stat(to); {
	case to == "":
	case err == nil && !info.IsDir():
		p.Source, p.Version, p.Mirror, p.Path = "", "", "", pathFrom(filepath.Dir(t.config.File), to)
	case p.Source == "" || strings.ContainsRune(to, filepath.Separator):
		return fmt.Errorf("--to %s: there is no such binary, and only a provider with a source can be given a version",
			to)
	default:
		p.Version = to
	}
	return nil
}

// pathFrom spells a path from the working folder as graft.yaml needs it.
func pathFrom(dir, path string) string {
	base, baseErr := filepath.Abs(dir)
	absolute, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(base, absolute)
	if filepath.IsAbs(path) || errors.Join(baseErr, pathErr, err) != nil {
		return absolute
	}
	if filepath.IsLocal(relative) {
		return "./" + relative
	}
	return relative
}

func (t *target) readLock() (err error) {
	t.oldLock, err = install.ReadLock(install.LockPath(t.config))
	if t.oldLock != nil {
		t.before = t.oldLock.Version
	}
	return err
}

func (t *target) load(ctx context.Context, schemaFile string, chosen bool) (*tfschema.Provider, error) {
	p := t.config.Provider
	// A version that was edited by hand is as much a choice as --to.
	chosen = chosen || install.IsExactVersion(p.Version) && p.Version != t.before
	if err := t.checkForward(p.Version); err != nil {
		return nil, err
	}
	if schemaFile != "" {
		if chosen && t.oldLock != nil && p.Source != "" {
			t.notes = append(t.notes, install.LockFile+" still pins "+t.before+"; run `graft init --relock`")
		}
		schema, _, err := tfschema.ReadFile(schemaFile, p.Source)
		return schema, err
	}
	binary, err := filepath.Abs(t.config.Resolve(p.Path))
	if p.Path == "" {
		binary, err = t.install(ctx, chosen)
	}
	if err != nil {
		return nil, err
	}
	defer progress.Start(ctx, "reading the new provider's schema", 0).Done()
	return plugin.LoadSchema(ctx, binary)
}

func (t *target) checkForward(version string) error {
	wanted, wantedErr := goversion.NewSemver(version)
	before, beforeErr := goversion.NewSemver(t.before)
	if wantedErr != nil || beforeErr != nil || !wanted.LessThan(before) {
		return nil
	}
	if !t.downgrade {
		return fmt.Errorf("%s is older than %s, and might drop parts of the saved state; "+
			"to go back all the same, add --downgrade", version, t.before)
	}
	note := "objects whose state " + t.before + " has written will stop with ProviderDowngraded; " +
		"`graft resolve --accept` lets them go on"
	if !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
	return nil
}

// install also locks the new release for every platform that the old one was locked for.
func (t *target) install(ctx context.Context, chosen bool) (string, error) {
	request := install.RequestFor(t.config)
	request.AllowUnsigned = t.allowUnsigned
	if !chosen {
		request.Lock = t.oldLock
	}
	installed, err := install.Install(ctx, request)
	if err != nil {
		return "", err
	}
	t.notes = append(t.notes, installed.Warnings...)
	if t.oldLock == nil {
		return installed.Binary, t.checkForward(installed.Lock.Version)
	}
	t.newLock = installed.Lock
	for _, platform := range slices.Sorted(maps.Keys(t.oldLock.Hashes)) {
		if len(t.newLock.Hashes[platform]) > 0 {
			continue
		}
		request.Platform, request.Lock, request.Extend = platform, t.newLock, true
		if other, err := install.Install(ctx, request); err != nil {
			t.notes = append(t.notes, fmt.Sprintf("%s no longer covers %s: %v", install.LockFile, platform, err))
		} else {
			t.newLock = other.Lock
		}
	}
	return installed.Binary, t.checkForward(t.newLock.Version)
}
