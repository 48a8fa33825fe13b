package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The methods of installation that graft knows.
const (
	direct           = "direct"
	networkMirror    = "network_mirror"
	filesystemMirror = "filesystem_mirror"
)

// settings are the parts of OpenTofu's CLI configuration that bear on installing providers and modules.
type settings struct {
	methods []method
	tokens  map[string]string
	// services holds, by host and then by service, the URLs that host blocks give in place of discovery.
	services map[string]map[string]string
	// overrides are those of dev_overrides, which graft does not follow: a folder by provider address.
	overrides map[string]string
	// helper is a credentials helper's name, then its arguments.
	helper []string
	// dirs are OpenTofu's own folders.
	dirs     []string
	warnings []string
}

type method struct {
	Kind    string   `hcl:"-"`
	Path    string   `hcl:"path"`
	URL     string   `hcl:"url"`
	Include []string `hcl:"include"`
	Exclude []string `hcl:"exclude"`
}

func loadSettings() (*settings, error) {
	s := &settings{tokens: map[string]string{}, services: map[string]map[string]string{}}
	home, _ := os.UserHomeDir()
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opentofu")
	s.dirs = []string{filepath.Join(home, ".terraform.d"), xdg}
	var files []string
	if named := os.Getenv("TF_CLI_CONFIG_FILE"); exists(named) {
		files = []string{named}
	} else if named != "" {
		s.warnings = []string{"TF_CLI_CONFIG_FILE names " + named + ", which does not exist"}
	} else {
		usual := []string{filepath.Join(home, ".tofurc"), filepath.Join(home, ".terraformrc"), filepath.Join(xdg, "tofurc")}
		if i := slices.IndexFunc(usual, exists); i >= 0 {
			files = usual[i : i+1]
		}
	}
	for _, dir := range s.dirs {
		if saved := filepath.Join(dir, "credentials.tfrc.json"); exists(saved) {
			files = append([]string{saved}, files...)
		}
	}
	for _, file := range files {
		if err := s.read(file); err != nil {
			return nil, fmt.Errorf("reading the CLI configuration %s: %w", file, err)
		}
	}
	if s.methods == nil {
		s.methods = []method{{Kind: direct}}
	}
	return s, nil
}

// tokenVariable spells a host as a variable's name that any shell takes.
func tokenVariable(host string) string {
	return "TF_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(host)
}

// token looks in the environment, then in the files, and then asks the helper. It returns "" for no host or no token.
func (s *settings) token(ctx context.Context, host string) (string, error) {
	if host == "" {
		return "", nil
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if spelt, ok := strings.CutPrefix(name, "TF_TOKEN_"); ok && value != "" && strings.EqualFold(tokenVariable(spelt), tokenVariable(host)) {
			return strings.TrimSpace(value), nil
		}
	}
	if _, known := s.tokens[host]; !known && s.helper != nil {
		token, err := s.askHelper(ctx, host)
		if err != nil {
			return "", fmt.Errorf("credentials helper %s: %w", s.helper[0], err)
		}
		s.tokens[host] = token
	}
	return s.tokens[host], nil
}

func (s *settings) askHelper(ctx context.Context, host string) (string, error) {
	name := "terraform-credentials-" + s.helper[0]
	var candidates []string
	for _, dir := range s.dirs {
		candidates = append(candidates, filepath.Join(dir, "plugins", name),
			filepath.Join(dir, "plugins", HostPlatform, name))
	}
	i := slices.IndexFunc(candidates, exists)
	if i < 0 {
		return "", fmt.Errorf("there is no %s", candidates[0])
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, candidates[i], slices.Concat(s.helper[1:], []string{"get", host})...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	var answer struct{ Token string }
	err = json.Unmarshal(out, &answer)
	return answer.Token, err
}
