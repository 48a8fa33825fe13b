package project

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
)

// Several are the command-line flags that choose any number of providers.
//
// With one file and one provider at most, they mean what Options do. Otherwise each of Providers replaces
// the provider of the same name in a file, or else is served beside the files' with default settings.
// A file may be a module's, which has no provider to replace.
type Several struct {
	ConfigFiles []string
	Providers   []string
	// Docs is a documentation folder, which only a single provider can take.
	Docs string
	// Include gives each provider the globs that match a type of it. One that gets none keeps its own selection.
	Include []string
	// AllowUnsigned sets provider.allowUnsigned for all.
	AllowUnsigned bool
}

// LoadConfigs returns a configuration for each provider: those of the files first, all in the order given.
// It opens the providers only if it has to share out globs.
func LoadConfigs(ctx context.Context, s Several) ([]*config.Config, error) {
	if len(s.ConfigFiles) <= 1 && len(s.Providers) <= 1 {
		cfg, err := LoadConfig(Options{
			ConfigFile: first(s.ConfigFiles), Provider: first(s.Providers),
			Docs: s.Docs, Include: s.Include, AllowUnsigned: s.AllowUnsigned,
		})
		switch besideModule := errors.Is(err, errFlagForProvider) && len(s.Providers) == 1; {
		case err == nil:
			return []*config.Config{cfg}, nil
		case !besideModule:
			return nil, err
		}
	}
	if s.Docs != "" {
		return nil, errors.New("--provider-docs is for one provider; with several, set provider.docs in each graft.yaml")
	}
	configs, err := s.read()
	providers := slices.DeleteFunc(slices.Clone(configs), func(c *config.Config) bool { return c.Module != nil })
	for _, cfg := range providers {
		cfg.Provider.AllowUnsigned = cfg.Provider.AllowUnsigned || s.AllowUnsigned
	}
	if err == nil && len(s.Include) > 0 {
		err = shareOut(ctx, s.Include, providers)
	}
	return configs, err
}

// LoadAll opens the projects of LoadConfigs. No two have the same API.Name.
func LoadAll(ctx context.Context, s Several) ([]*Project, error) {
	configs, err := LoadConfigs(ctx, s)
	if err != nil {
		return nil, err
	}
	var projects []*Project
	for _, cfg := range configs {
		p, err := New(ctx, cfg)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(projects, func(other *Project) bool { return other.API.Name == p.API.Name }) {
			return nil, SameName(p)
		}
		projects = append(projects, p)
	}
	return projects, nil
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

func (s Several) read() ([]*config.Config, error) {
	var configs []*config.Config
	for _, file := range s.ConfigFiles {
		cfg, err := config.Load(file)
		if err != nil {
			return nil, err
		}
		configs = append(configs, cfg)
	}
	replaceable := slices.Clone(configs)
	for _, argument := range s.Providers {
		alone, err := LoadConfig(Options{Provider: argument})
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(replaceable, func(c *config.Config) bool {
			return c.Module == nil && providerType(c.Provider) == providerType(alone.Provider)
		})
		if i < 0 {
			configs = append(configs, alone)
			continue
		}
		if err := setProvider(&replaceable[i].Provider, argument); err != nil {
			return nil, err
		}
		replaceable = slices.Delete(replaceable, i, i+1)
	}
	return configs, nil
}

// providerType returns vault for hashicorp/vault, and for bin/terraform-provider-vault_v5.9.0.
func providerType(p config.Provider) string {
	if p.Path == "" {
		return strings.ToLower(path.Base(p.Source))
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(p.Path), "terraform-provider-"), "_")
	return name
}

func shareOut(ctx context.Context, globs []string, configs []*config.Config) error {
	if err := (&config.Config{Include: globs}).Check(); err != nil {
		return err
	}
	matched := map[string]bool{}
	for _, cfg := range configs {
		p, err := open(ctx, cfg)
		if err != nil {
			return err
		}
		own := slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !kind.Matches(glob, p.Schema) })
		for _, glob := range own {
			matched[glob] = true
		}
		if len(own) > 0 {
			cfg.Select(own)
		}
	}
	for _, glob := range globs {
		if !matched[glob] {
			return fmt.Errorf("--include: %q matches no type of any of the providers", glob)
		}
	}
	return nil
}

// ErrSameName is wrapped when two projects would have the same API groups, lease and records.
var ErrSameName = errors.New("give each once")

// SameName returns the error for a project that has the API.Name of another.
func SameName(p *Project) error {
	if p.Module != nil {
		return fmt.Errorf("two modules have the kind %s; %w, or change module.kind in one", p.Config.Module.Kind, ErrSameName)
	}
	return fmt.Errorf("two providers are named %s; %w, or set provider.name in one", p.API.Name, ErrSameName)
}
