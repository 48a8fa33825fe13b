package manual

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var (
	word       = regexp.MustCompile(`('[^']*'|"[^"]*"|[^\s'"])+`)
	flagInHelp = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
	subcommand = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	testName   = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark)\w*)\(`)
)

// split returns the words of each program's call in a command. Brackets in prose mark what is optional.
func split(command string) [][]string {
	calls := [][]string{nil}
	for _, w := range word.FindAllString(command, -1) {
		switch last := len(calls) - 1; {
		case w == "#":
			return calls
		case slices.Contains([]string{"|", "&&", "<", ">"}, w):
			calls = append(calls, nil)
		case slices.Equal(calls[last], []string{"xargs", "-r"}):
			calls[last] = []string{w}
		case w != `\`:
			calls[last] = append(calls[last], strings.Trim(w, `'"[]`))
		}
	}
	return calls
}

// parser asks the real programs whether they know a command, and runs none.
type parser struct {
	t *testing.T
	// flags are those of all of graft's commands and of graft-gen.
	flags []string
}

func newParser(t *testing.T) *parser {
	p := &parser{t: t}
	p.addFlags(string(session.Must(p.graftGen("--help").Output())(t)))
	var visit func(args ...string)
	visit = func(args ...string) {
		help := string(session.Must(testenv.Graft(t, append(args, "--help")...).Output())(t))
		p.addFlags(help)
		for _, name := range subcommands(help) {
			visit(append(slices.Clone(args), name)...)
		}
	}
	visit()
	return p
}

func subcommands(help string) (names []string) {
	if !strings.Contains(help, " [command]\n") {
		return nil
	}
	for _, match := range subcommand.FindAllStringSubmatch(help, -1) {
		names = append(names, match[1])
	}
	return names
}

func (p *parser) addFlags(help string) {
	for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
		p.flags = append(p.flags, match[1:]...)
	}
}

func (p *parser) graftGen(args ...string) *exec.Cmd {
	return exec.Command(tool.Build(p.t, "./cmd/graft-gen"), args...)
}

func (p *parser) parse(command string) error {
	var faults []error
	dir := tool.Root()
	for _, call := range split(command) {
		switch {
		case len(call) == 0:
		case call[0] == "cd":
			dir = filepath.Join(dir, call[1])
		case call[0] == "graft":
			faults = append(faults, p.parseGraft(call[1:]))
		case call[0] == "graft-gen":
			// With -w it lists markers in place of generating.
			faults = append(faults, succeed(p.graftGen(append(call[1:], "-w")...)))
		case call[0] == "make":
			faults = append(faults, p.parseMake(call[1:]))
		case call[0] == "go" && len(call) > 2 && (call[1] == "test" || call[1] == "install"):
			faults = append(faults, p.parseGo(dir, call[2:]))
		case strings.HasPrefix(call[0], "--"):
			faults = append(faults, p.parseFlag(call[0]))
		}
	}
	return errors.Join(faults...)
}

func succeed(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return errors.New(string(out))
	}
	return nil
}

func (p *parser) parseGraft(args []string) error {
	// Prose may end with a flag that takes a value. That flag then gets the first --help.
	out, err := testenv.Graft(p.t, append(args, "--help", "--help")...).CombinedOutput()
	if err != nil {
		return errors.New(string(out))
	}
	if len(args) > 1 && !strings.HasPrefix(args[1], "-") && len(subcommands(string(out))) > 0 {
		return fmt.Errorf("graft %s has no command %s", args[0], args[1])
	}
	return nil
}

// parseFlag checks a flag, or a glob of flags, that stands alone.
func (p *parser) parseFlag(flag string) error {
	pattern, _, _ := strings.Cut(flag, "=")
	if !slices.ContainsFunc(p.flags, func(known string) bool { return session.Must(path.Match(pattern, known))(p.t) }) {
		return errors.New("no command has this flag")
	}
	return nil
}

func (p *parser) parseMake(args []string) error {
	// These are a kubebuilder project's.
	if slices.Equal(args, []string{"manifests", "generate"}) {
		return nil
	}
	return succeed(exec.Command("make", append([]string{"--dry-run", "-C", tool.Root()}, args...)...))
}

// parseGo wants each package to exist, and each alternative of -run and -bench to name one of their tests.
func (p *parser) parseGo(dir string, args []string) error {
	var names, patterns []string
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "./"):
			folder, recursive := strings.CutSuffix(arg, "...")
			if recursive {
				folder += "*"
			}
			files := session.Must(filepath.Glob(filepath.Join(dir, folder, "*.go")))(p.t)
			if len(files) == 0 {
				return fmt.Errorf("there is no package %s", arg)
			}
			for _, file := range files {
				for _, match := range testName.FindAllSubmatch(session.Must(os.ReadFile(file))(p.t), -1) {
					names = append(names, string(match[1]))
				}
			}
		case (arg == "-run" || arg == "-bench") && args[i+1] != "^$":
			top, _, _ := strings.Cut(args[i+1], "/")
			patterns = append(patterns, regexp.MustCompile(`([^|(]|\([^)]*\))+`).FindAllString(top, -1)...)
		}
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, regexp.MustCompile(pattern).MatchString) {
			return fmt.Errorf("no test or benchmark matches %s", pattern)
		}
	}
	return nil
}

func TestCommandsParse(t *testing.T) {
	p, seen := newParser(t), map[string]bool{}
	for _, page := range pages(t) {
		commands := page.Inline
		for _, block := range page.Blocks {
			for _, command := range block.Commands() {
				commands = append(commands, command.Text)
			}
		}
		for _, command := range commands {
			// That page names the peers' flags too.
			peers := page.Path == "docs/reference/performance.md" && strings.HasPrefix(command, "--")
			if seen[command] || peers {
				continue
			}
			seen[command] = true
			if err := p.parse(command); err != nil {
				t.Errorf("%s: %s: %v", page.Path, command, err)
			}
		}
	}
	for _, untrue := range []string{
		"graft apply", "graft records show", "graft run --wait 1m", "true | xargs -r graft records delete --hard", "--colour",
		"graft-gen crd:maxLen=0", "make release", "go test ./test/none", "cd test && go test ./manual -run 'Pages|None'",
	} {
		if p.parse(untrue) == nil {
			t.Errorf("%s passes", untrue)
		}
	}
}
