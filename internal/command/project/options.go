package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// Options are the command-line flags that choose a provider and its kinds.
type Options struct {
	// ConfigFile is graft.yaml. With neither it nor Provider nor SchemaFile, the one in the working folder is used.
	ConfigFile string
	// Provider is a binary, or a registry address with an optional @version. It replaces the file's provider.
	Provider string
	// SchemaFile is the output of `providers schema -json`, to be read in place of a binary.
	SchemaFile string
	// Docs is the provider's documentation folder. It replaces the file's.
	Docs string
	// Include replaces the file's include and dataSources.
	Include []string
	// AllowUnsigned sets provider.allowUnsigned.
	AllowUnsigned bool
}

// LoadConfig returns the configuration that the options amount to.
func LoadConfig(o Options) (*config.Config, error) {
	cfg, err := readConfig(o)
	if err != nil {
		return nil, err
	}
	if cfg.Module != nil {
		if o.Provider+o.Docs+o.SchemaFile != "" || len(o.Include) > 0 {
			return nil, errFlagForProvider
		}
		return cfg, nil
	}
	if o.Provider != "" {
		if err := setProvider(&cfg.Provider, o.Provider); err != nil {
			return nil, err
		}
	}
	if o.Docs != "" {
		if cfg.Provider.Docs, err = filepath.Abs(o.Docs); err != nil {
			return nil, err
		}
	}
	if len(o.Include) > 0 {
		cfg.Select(o.Include)
	}
	cfg.Provider.AllowUnsigned = cfg.Provider.AllowUnsigned || o.AllowUnsigned
	return cfg, cfg.Check()
}

func readConfig(o Options) (*config.Config, error) {
	switch {
	case o.ConfigFile != "":
		return config.Load(o.ConfigFile)
	case o.Provider != "" || o.SchemaFile != "":
		return &config.Config{}, nil
	}
	cfg, err := config.Load(config.DefaultFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s here; pass --config or --provider, or write one with `graft init`", config.DefaultFile)
	}
	return cfg, err
}

// setProvider takes the argument for a path unless it can only be an address.
func setProvider(p *config.Provider, argument string) (err error) {
	p.Source, p.Version, p.Path = "", "", ""
	source, version, _ := strings.Cut(argument, "@")
	if info, err := os.Stat(argument); (err != nil || info.IsDir()) && isAddress(source) {
		p.Source, p.Version = source, version
		return nil
	}
	p.Path, err = filepath.Abs(argument)
	return err
}

func isAddress(s string) bool {
	_, err := install.ParseAddress(s)
	return err == nil && strings.Contains(s, "/") && !filepath.IsAbs(s) && !strings.HasPrefix(s, ".") && !strings.Contains(s, "terraform-provider-")
}
