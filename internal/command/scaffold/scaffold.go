// Package scaffold starts a project: it installs the provider, and writes graft.yaml and the lock beside it.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// Options say what to start. With no Provider or Module, the project in ConfigFile is installed and locked.
type Options struct {
	project.Options
	// Version, Mirror, Domain and Scope go into a new configuration.
	Version, Mirror, Domain, Scope string
	// FromUpjet is an Upjet provider's checkout, or a folder of its CRDs, to derive the new configuration from.
	FromUpjet string
	// Module is the source of a module, to be served as Kind in place of a provider.
	Module, Kind string

	// Relock forgets the lock that is there.
	Relock bool
	// Platforms are installed and locked besides this machine's.
	Platforms []string
}

// Result says what Init did.
type Result struct {
	Project *project.Project
	// Lock is nil for a module, and for a provider that is given by its path.
	Lock     *install.Lock
	Files    []string
	Warnings []string
	// Report lists what could not be derived from the Upjet provider.
	Report string
}

// Init writes nothing unless the provider is installed and the configuration gives an API.
func Init(ctx context.Context, o Options) (*Result, error) {
	o = o.withUpjetProvider()
	cfg, err := o.configuration()
	if err != nil {
		return nil, err
	}
	if cfg.Module != nil {
		return o.initModule(ctx, cfg)
	}
	result, opened := &Result{}, *cfg
	if cfg.Provider.Source != "" {
		binary, err := o.install(ctx, cfg, result)
		if err != nil {
			return nil, err
		}
		// The lock is not on disk yet, so the project is opened on the binary itself.
		opened.Provider.Source, opened.Provider.Mirror, opened.Provider.Path = "", "", binary
	}
	if result.Project, err = project.New(ctx, &opened); err != nil {
		return nil, err
	}
	if o.Provider != "" && o.FromUpjet == "" {
		if err := nameVersionedKinds(cfg, result.Project); err != nil {
			return nil, err
		}
	}
	files := output.New()
	defer files.Discard()
	add := func(path string, content []byte, err error) error {
		result.Files = append(result.Files, path)
		if err != nil {
			return err
		}
		return files.Add(path, content)
	}
	if o.Provider != "" {
		if result.Lock != nil {
			cfg.Provider.Version = cmp.Or(cfg.Provider.Version, result.Lock.Version)
		}
		content, err := o.firstConfig(ctx, cfg, result)
		if err := add(cfg.File, content, err); err != nil {
			return nil, err
		}
	}
	if result.Lock != nil {
		content, err := result.Lock.Marshal()
		if err := add(install.LockPath(cfg), content, err); err != nil {
			return nil, err
		}
	}
	_, err = files.Commit()
	return result, err
}

// configuration returns the new configuration, or with no provider given, the one that is there.
func (o Options) configuration() (*config.Config, error) {
	file := cmp.Or(o.ConfigFile, config.DefaultFile)
	_, err := os.Stat(file)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case o.Module+o.Kind != "":
		return o.moduleConfiguration(file)
	case o.FromUpjet != "" && o.Provider == "":
		return nil, errors.New("--from-upjet needs the Terraform provider that the CRDs were made for; name it with --provider")
	case o.FromUpjet != "" && o.Domain != "":
		return nil, errors.New("--from-upjet takes the domain from the CRDs, so it cannot go with --domain")
	case o.Provider == "" && absent:
		return nil, fmt.Errorf("there is no %s; name a provider, as in `graft init hashicorp/vault`", file)
	case o.Provider == "" && o.Version+o.Mirror+o.Domain+o.Scope+strings.Join(o.Include, "") != "":
		return nil, fmt.Errorf("%s exists: set the version, mirror, domain, scope and include there", file)
	case o.Provider == "":
		return config.Load(file)
	case !absent:
		return nil, fmt.Errorf("%s exists; `graft init` alone installs its provider, and `graft upgrade` changes the version", file)
	}
	cfg, err := project.LoadConfig(project.Options{Provider: o.Provider, Include: o.Include})
	if err != nil {
		return nil, err
	}
	p := &cfg.Provider
	if p.Source == "" && !strings.Contains(o.Provider, "/") && !exists(p.Path) {
		return nil, fmt.Errorf("%q is neither a file nor an address; an address has a namespace, as in hashicorp/%[1]s", o.Provider)
	}
	cfg.File, cfg.Domain, cfg.Scope = file, o.Domain, config.Scope(o.Scope)
	p.Version, p.Mirror, p.Path = cmp.Or(o.Version, p.Version), o.Mirror, relativeTo(file, p.Path)
	if !strings.Contains(p.Mirror, "://") {
		p.Mirror = relativeTo(file, p.Mirror)
	}
	return cfg, cfg.Check()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// relativeTo spells a path for the file: from its folder if it lies within, and else in full.
func relativeTo(file, path string) string {
	dir, dirErr := filepath.Abs(filepath.Dir(file))
	full, err := filepath.Abs(path)
	if path == "" || dirErr != nil || err != nil {
		return path
	}
	if within, err := filepath.Rel(dir, full); err == nil && filepath.IsLocal(within) {
		return "./" + within
	}
	return full
}

// install fills in the result's lock and warnings, and returns this machine's binary.
func (o Options) install(ctx context.Context, cfg *config.Config, result *Result) (binary string, err error) {
	request := install.RequestFor(cfg)
	if o.Provider == "" && !o.Relock {
		if request, err = install.LockedRequestFor(cfg); err != nil {
			return "", err
		}
	}
	request.Extend, request.AllowUnsigned = true, request.AllowUnsigned || o.AllowUnsigned
	for _, platform := range append([]string{install.HostPlatform}, o.Platforms...) {
		request.Platform = strings.ReplaceAll(platform, "/", "_")
		installed, err := install.Install(ctx, request)
		if err != nil {
			return "", err
		}
		binary, request.Lock, result.Lock = cmp.Or(binary, installed.Binary), installed.Lock, installed.Lock
		result.Warnings = slices.Compact(append(result.Warnings, installed.Warnings...))
	}
	return binary, nil
}
