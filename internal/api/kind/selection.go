package kind

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// selectTypes returns those of all that the configuration serves.
func selectTypes(cfg *config.Config, all []string) ([]string, diag.List) {
	if cfg.ModulesOnly {
		return nil, nil
	}
	var faults diag.List
	served := map[string]bool{}
	mark := func(key, prefix string, globs []string, serve bool) {
		for i, glob := range globs {
			glob = prefix + strings.TrimPrefix(glob, prefix)
			matches := matching(glob, all)
			if len(matches) == 0 {
				d := diag.Setting(cfg, []string{key, strconv.Itoa(i)}, "%q matches no type of the provider", glob)
				d.Suggestion = suggestType(glob, all)
				faults.Add(d)
			}
			for _, name := range matches {
				served[name] = serve
			}
		}
	}
	for _, name := range all {
		served[name] = len(cfg.Include) == 0 && tfschema.ModeOf(name) == tfschema.Managed
	}
	mark("include", "", cfg.Include, true)
	mark("dataSources", config.DataPrefix, cfg.DataSources, true)
	mark("ephemeralResources", tfschema.Ephemeral.Prefix(), cfg.EphemeralResources, true)
	mark("exclude", "", cfg.Exclude, false)

	selected := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !served[name] })
	if len(selected) == 0 && len(faults) == 0 {
		d := diag.Setting(cfg, nil, "no type is left to serve; the provider has %s", summarizeTypes(all))
		if len(all) > 0 && len(matching("*", all)) == 0 {
			d.Suggestion = `data sources are served only on request: pass --include 'data.*', or set dataSources: ["*"]`
		}
		faults.Add(d)
	}
	return selected, faults
}

// matching takes a data source or an ephemeral resource only for a glob that asks for one, as they are opt-in.
func matching(glob string, all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		ok, _ := path.Match(glob, name) // config has checked the glob
		return !ok || tfschema.ModeOf(name) != tfschema.ModeOf(glob)
	})
}

// suggestType words advice for a name or glob that matches nothing.
func suggestType(glob string, all []string) string {
	if len(matching(config.DataPrefix+glob, all)) > 0 {
		return fmt.Sprintf("for data sources, write %q", config.DataPrefix+glob)
	}
	candidates := all
	if stem, isPrefix := strings.CutSuffix(glob, "*"); isPrefix {
		candidates = nil
		for _, name := range all {
			candidates = append(candidates, name[:min(len(name), len(stem))]+"*")
		}
	}
	if nearest := diag.DidYouMean(glob, candidates); nearest != "" {
		return nearest
	}
	return "the provider has " + summarizeTypes(all)
}

func summarizeTypes(all []string) string {
	resources, dataSources := len(matching("*", all)), len(matching(config.DataPrefix+"*", all))
	text := fmt.Sprintf("%d resource types and %d data sources", resources, dataSources)
	if len(all) > 0 {
		text += ", such as " + all[0]
	}
	return text
}

// providerName returns the word that most of the type names start with.
func providerName(all []string) string {
	counts, best := map[string]int{}, ""
	for _, name := range all {
		word := tfschema.Family(name)
		counts[word]++
		if counts[word] > counts[best] {
			best = word
		}
	}
	return naming.DNSLabel(best)
}

// Matches reports whether a glob of include selects any of a provider's types.
func Matches(glob string, p *tfschema.Provider) bool { return len(matching(glob, p.TypeNames())) > 0 }
