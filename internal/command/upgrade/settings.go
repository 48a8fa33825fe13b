package upgrade

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// dropTypes takes out of graft.yaml whatever names a type that the provider no longer has.
func (p *planner) dropTypes() {
	all := slices.Sorted(slices.Values(p.schema.TypeNames()))
	exists := func(name string) bool {
		_, found := slices.BinarySearch(all, history.TypeOf(name))
		return found || name == history.ConfigRelease
	}
	for _, name := range slices.Sorted(maps.Keys(p.released)) {
		if !exists(name) {
			p.dropReleased(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Config.Resources)) {
		references := p.Config.Resources[name].References
		maps.DeleteFunc(references, func(_ string, r config.Reference) bool {
			return !exists(r.TerraformName) && !p.schema.IsForeign(r.TerraformName)
		})
		if !exists(name) {
			delete(p.Config.Resources, name)
			p.notef("%s: its settings are removed with the type", name)
		}
	}
	// An empty include means every type, so one that matches nothing is left for the user to correct.
	if include := p.matchingGlobs("", p.Config.Include, all); len(include) > 0 {
		p.Config.Include = include
	}
	p.Config.Exclude = p.matchingGlobs("", p.Config.Exclude, all)
	p.Config.DataSources = p.matchingGlobs(config.DataPrefix, p.Config.DataSources, all)
	p.Config.EphemeralResources = p.matchingGlobs(tfschema.Ephemeral.Prefix(), p.Config.EphemeralResources, all)
}

func (p *planner) dropReleased(name string) {
	delete(p.released, name)
	terraformName := history.TypeOf(name)
	if slices.Contains(p.answers.Drop, terraformName) {
		p.Dropped = append(p.Dropped, name)
		return
	}
	p.ask(Question{
		Text: fmt.Sprintf("The provider no longer has %s, so its objects could not be reconciled or deleted. "+
			"Are they all gone?", terraformName),
		Answers: []string{"--drop " + shellWord(terraformName)},
	})
}

func (p *planner) matchingGlobs(prefix string, globs, all []string) []string {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		matches := slices.ContainsFunc(all, func(name string) bool {
			ok, _ := path.Match(prefix+strings.TrimPrefix(glob, prefix), name) // config has checked the glob
			return ok
		})
		if !matches {
			p.notef("%q no longer matches a type", glob)
		}
		return !matches
	})
}

// carrySettings keeps a type's settings on their fields. The subject's tree has no settings applied.
func (p *planner) carrySettings(s subject) error {
	// The settings are the type's, so they are carried once for both scopes.
	if s.name == history.ConfigRelease ||
		s.name != history.TypeOf(s.name) && p.released[history.TypeOf(s.name)] != nil {
		return nil
	}
	s.name = history.TypeOf(s.name)
	r, existed := p.Config.Resources[s.name]
	renamed := p.answers.renamed(s.name)
	fields, references := map[string]config.Field{}, map[string]config.Reference{}
	for _, from := range slices.Sorted(maps.Keys(r.Fields)) {
		to := follow(renamed, from)
		if kept := stillValid(r.Fields[from], s.tree.Find(to)); kept != (config.Field{}) {
			fields[to] = kept
		}
		if fields[to] != r.Fields[from] {
			p.notef("%s: settings of %s that no longer apply are removed", s.name, from)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(r.References)) {
		to := follow(renamed, from)
		if f := s.tree.Find(to); f != nil && f.Input {
			references[to] = r.References[from]
		} else {
			p.notef("%s: the reference of %s is removed", s.name, from)
		}
	}
	if e := r.ExternalName; e != nil {
		r.ExternalName = new(*e)
		r.ExternalName.Attribute = follow(renamed, e.Attribute)
	}
	r.Fields, r.References = fields, references
	p.preserveSensitivity(s, renamed, fields, "", s.newest.Tree)
	if existed || len(fields) > 0 {
		p.Config.Resources[s.name] = r
	}
	return nil
}

func stillValid(s config.Field, f *fieldtree.Field) config.Field {
	if f == nil {
		return config.Field{}
	}
	if !f.Input || !f.Sensitive && !s.Sensitive {
		s.Literal, s.SecretField, s.GenerateField = false, "", ""
	}
	if f.Type.Inner().Base != fieldtree.Object {
		s.IgnoredKey = ""
	}
	if f.Type.Inner().Base != fieldtree.Number {
		s.Integer, s.AsString = false, false
	}
	if !f.Type.Base.IsSequence() || f.Type.Elem.Base != fieldtree.Object {
		s.Singleton = nil
	}
	return s
}

// preserveSensitivity adds settings so that a value reaches the provider the way it did, whatever is
// marked sensitive now.
func (p *planner) preserveSensitivity(
	s subject, renamed map[string]string, fields map[string]config.Field, prefix string, old *fieldtree.Type,
) {
	for _, was := range old.Inner().Fields {
		to := follow(renamed, prefix+was.TerraformName)
		now, settings := s.tree.Find(to), fields[to]
		switch {
		case now == nil:
		case was.Sensitive && !now.Sensitive && !settings.Sensitive:
			settings.Sensitive, settings.Literal = true, was.Literal && now.Input
			fields[to] = settings
			p.notef("%s: %s stays sensitive, though the %s no longer says so", s.name, to, p.noun())
		case was.Literal && now.Input && now.Sensitive && !settings.Literal:
			settings.Literal = true
			fields[to] = settings
			p.notef("%s: %s is now sensitive; `literal: true` keeps present objects working "+
				"until they use its Secret form", s.name, to)
		}
		p.preserveSensitivity(s, renamed, fields, prefix+was.TerraformName+".", was.Type)
	}
}

func copyConfig(cfg *config.Config) *config.Config {
	c := *cfg
	if cfg.Module != nil {
		c.Module, c.Expose, c.Variables = new(*cfg.Module), slices.Clone(cfg.Expose), maps.Clone(cfg.Variables)
		c.Outputs = map[string]config.Output{}
		maps.Copy(c.Outputs, cfg.Outputs)
	}
	c.Resources = map[string]config.Resource{}
	for name, r := range cfg.Resources {
		r.Fields, r.References = maps.Clone(r.Fields), maps.Clone(r.References)
		if r.Cluster != nil {
			r.Cluster = new(*r.Cluster)
		}
		c.Resources[name] = r
	}
	return &c
}
