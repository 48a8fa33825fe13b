//go:build e2e

// Suite: dist

package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// published returns a go command for which a clone of this checkout's last commit, with its pins up to date and tagged
// as a release, stands in for GitHub. It has a module cache of its own, and shares the build cache through -trimpath.
func published(t *testing.T, version string) func(dir string, args ...string) string {
	clone := filepath.Join(t.TempDir(), "graft")
	succeed(t, "", exec.Command("git", "clone", "--quiet", "file://"+tool.Root(), clone))
	succeed(t, clone, exec.Command("bash", "-ec", `git checkout --quiet -B published
		git config user.name test; git config user.email test@example.org
		scripts/modules.sh pin; scripts/modules.sh check
		for prefix in "" conversion/ webhook/; do git tag --force "$prefix$0"; done`, version))
	settings := strings.Split(succeed(t, "", exec.Command("go", "env", "GOMODCACHE", "GOPROXY", "GOFLAGS")), "\n")
	env := append(os.Environ(),
		"GOMODCACHE="+t.TempDir(), "GOFLAGS="+strings.Join(append(settings[2:], "-modcacherw", "-trimpath"), " "),
		"GOPROXY=file://"+settings[0]+"/cache/download,"+settings[1], "GOPRIVATE="+tool.Module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+tool.Module)
	return func(dir string, args ...string) string {
		t.Helper()
		cmd := exec.Command("go", args...)
		cmd.Env = append(env, "GOBIN="+dir)
		return succeed(t, dir, cmd)
	}
}

func TestPublishedModules(t *testing.T) {
	const version = "v0.99.0"
	goCommand := published(t, version)

	bin := t.TempDir()
	goCommand(bin, "install", tool.Module+"/cmd/graft@"+version, tool.Module+"/cmd/graft-gen@"+version)
	contains(t, succeed(t, bin, exec.Command(filepath.Join(bin, "graft"), "version")), version)
	contains(t, succeed(t, bin, exec.Command(filepath.Join(bin, "graft-gen"), "--version")), version)

	// An operator that has graft's controller-runtime adds the libraries, and none of its dependencies changes.
	operator := t.TempDir()
	runtime := succeed(t, tool.Root(), exec.Command("go", "list", "-m", "sigs.k8s.io/controller-runtime"))
	write(t, filepath.Join(operator, "go.mod"), "module example.org/operator\n\ngo 1.26.0\n\nrequire "+runtime+"\n")
	write(t, filepath.Join(operator, "main.go"), "package main\n\nimport _ \"sigs.k8s.io/controller-runtime\"\n\nfunc main() {}\n")
	goCommand(operator, "mod", "tidy")
	before := goCommand(operator, "list", "-m", "all")
	for _, library := range tool.Libraries {
		write(t, filepath.Join(operator, library+".go"), "package main\n\nimport _ \""+tool.Module+"/"+library+"\"\n")
		goCommand(operator, "get", tool.Module+"/"+library+"@"+version)
	}
	goCommand(operator, "mod", "tidy")
	after := goCommand(operator, "list", "-m", "all")
	for _, library := range tool.Libraries {
		after = strings.Replace(after, tool.Module+"/"+library+" "+version+"\n", "", 1)
	}
	if after != before {
		t.Errorf("the modules were\n%s\nand besides the libraries are\n%s", before, after)
	}
	goCommand(operator, "build", "-ldflags=-s -w", ".")
}
