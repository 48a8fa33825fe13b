package pack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// The paths in the image. A configuration names its provider by a relative path, so home can be moved.
const (
	home      = "/graft"
	graftPath = home + "/graft"
	cachePath = home + "/cache"
)

// configPath gives each of several providers a project folder of its own.
func (b *builder) configPath(p *project.Project) string {
	if len(b.projects) == 1 {
		return path.Join(home, config.DefaultFile)
	}
	return path.Join(home, "projects", p.API.Name, config.DefaultFile)
}

// contents returns the entries of each shared layer: the system, each provider, graft, and each one's settings.
func (b *builder) contents(ctx context.Context, arch string) ([]files, error) {
	var executables []string
	var providers, settings []files
	for _, p := range b.projects {
		if p.Module != nil {
			own, err := moduleFiles(ctx, p, b.configPath(p))
			if err != nil {
				return nil, err
			}
			settings = append(settings, own)
			continue
		}
		shipped, err := providerBinary(ctx, p, arch)
		if err != nil {
			return nil, err
		}
		relative := path.Join("provider", filepath.Base(shipped))
		provider, err := providerFiles(ctx, p, shipped, path.Join(path.Dir(b.configPath(p)), relative))
		if err != nil {
			return nil, err
		}
		own, err := settingsFiles(p, b.configPath(p), relative)
		if err != nil {
			return nil, err
		}
		executables, providers, settings = append(executables, shipped), append(providers, provider), append(settings, own)
	}
	graft, err := b.graftBinary(arch)
	if err != nil {
		return nil, err
	}
	system, err := b.system(arch, append(executables, graft))
	layers := append([]files{system}, providers...)
	return append(append(layers, files{graftPath: program(graft)}), settings...), err
}

func (b *builder) graftBinary(arch string) (string, error) {
	var misfits []error
	for _, graft := range b.Grafts {
		_, err := inspect(graft, arch)
		if err == nil {
			return graft, nil
		}
		misfits = append(misfits, err)
	}
	return "", fmt.Errorf("%w; pass --graft-binary with graft from the release archive for linux_%s", errors.Join(misfits...), arch)
}

// providerBinary returns the provider for the image's platform.
func providerBinary(ctx context.Context, p *project.Project, arch string) (string, error) {
	platform := "linux_" + arch
	switch {
	case p.Binary == "":
		return "", errors.New("a package needs the provider itself, not only its schema")
	case platform == install.HostPlatform:
		return p.Binary, nil
	case p.Config.Provider.Source == "":
		return "", fmt.Errorf("provider.path is this machine's binary; to package for linux/%s, "+
			"use provider.source, with a mirror if it is in no registry", arch)
	}
	request, err := install.LockedRequestFor(p.Config)
	if err != nil {
		return "", err
	}
	request.Platform, request.Version = platform, p.Version
	result, err := install.Install(ctx, request)
	if err != nil {
		return "", err
	}
	return result.Binary, nil
}

// providerFiles returns the shipped binary at its path in the image, with its schema already in the cache.
func providerFiles(ctx context.Context, p *project.Project, shipped, destination string) (files, error) {
	entries := files{destination: program(shipped)}
	cache, err := plugin.WarmCache(ctx, p.Binary, shipped, destination, epoch)
	for name, data := range cache {
		entries[path.Join(cachePath, name)] = text(data)
	}
	return entries, err
}

// system returns what the executables need around them. On a base image, that is only a scratch folder.
func (b *builder) system(arch string, executables []string) (files, error) {
	system := systemFiles()
	for _, executable := range executables {
		needs, err := inspect(executable, arch)
		if err != nil {
			return nil, err
		}
		if b.Base != "" || needs.loader == "" {
			continue
		}
		if err := needs.addTo(system, arch); err != nil {
			return nil, fmt.Errorf("%s is linked dynamically, and this machine lacks a part of it: %w; "+
				"pass --base with an image that has its libraries", executable, err)
		}
		b.set.Warnings = append(b.set.Warnings, filepath.Base(executable)+" is linked dynamically, so the image holds "+
			"this machine's loader and libraries; for one digest on every machine, pass --base")
	}
	if b.Base != "" {
		return files{"/tmp": system["/tmp"]}, nil
	}
	if len(b.projects) == 0 {
		b.set.Warnings = append(b.set.Warnings, addCLibrary(system, arch))
	}
	return system, addZones(system)
}

// settingsFiles returns graft.yaml as it is needed in a pod, with the frozen versions beside it.
func settingsFiles(p *project.Project, destination, provider string) (files, error) {
	original := p.Config
	cfg := *original
	cfg.File, cfg.Format = destination, config.Format
	cfg.Provider = config.Provider{Path: provider, Name: original.Provider.Name, Version: p.Version}
	content, err := cfg.Marshal()
	if err != nil {
		return nil, err
	}
	if len(content) > config.MaxFileSize {
		return nil, fmt.Errorf("with what the provider's docs add, the configuration is over its limit of %d MiB; "+
			"include fewer types", config.MaxFileSize>>20)
	}
	entries := files{destination: text(content)}
	return entries, entries.addFrozen(original, destination)
}

// addFrozen adds a project's frozen versions, for its graft.yaml at destination.
func (entries files) addFrozen(original *config.Config, destination string) error {
	if _, err := os.Stat(original.FrozenDir()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	cfg := config.Config{File: destination}
	return fs.WalkDir(os.DirFS(original.FrozenDir()), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name()[0] != '.' {
			entries[path.Join(cfg.FrozenDir(), name)] = file{mode: 0o644, source: filepath.Join(original.FrozenDir(), name)}
		}
		return err
	})
}
