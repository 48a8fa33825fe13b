package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/diag"
)

// Answers are the user's decisions.
type Answers struct {
	// Renames maps a type and a former path to the new path, or to "" for a field that is simply gone.
	Renames map[string]map[string]string
	// Drop lists the released types that may stop being served.
	Drop []string
}

// ParseAnswers reads the values of --rename (TYPE:OLD=NEW, or TYPE:OLD= for no rename) and --drop.
func ParseAnswers(renames, drop []string) (Answers, error) {
	a := Answers{Renames: map[string]map[string]string{}, Drop: drop}
	for _, text := range renames {
		name, paths, _ := strings.Cut(text, ":")
		from, to, ok := strings.Cut(paths, "=")
		if !ok || from == "" {
			return a, fmt.Errorf("--rename %q is not TYPE:OLD=NEW, or TYPE:OLD= for a field that was not renamed", text)
		}
		if a.Renames[name] == nil {
			a.Renames[name] = map[string]string{}
		}
		a.Renames[name][from] = to
	}
	return a, nil
}

func (a Answers) check(released history.Releases) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(a.Renames)), a.Drop) {
		if released[name] == nil && released[history.ClusterPrefix+name] == nil {
			return diag.Diagnostic{
				Message:    fmt.Sprintf("%q is not a released type", name),
				Suggestion: diag.DidYouMean(name, slices.Collect(maps.Keys(released))),
			}
		}
	}
	return nil
}

// renamed returns the confirmed renames of a type.
func (a Answers) renamed(name string) map[string]string {
	renamed := maps.Clone(a.Renames[history.TypeOf(name)])
	maps.DeleteFunc(renamed, func(_, to string) bool { return to == "" })
	return renamed
}

// follow returns where a path is after the renames.
func follow(renamed map[string]string, path string) string {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		if to, ok := renamed[path[:end]]; ok {
			return to + path[end:]
		}
	}
	return path
}
