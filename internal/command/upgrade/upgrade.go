// Package upgrade moves a project to another release of its provider or module without breaking what it has released.
package upgrade

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Plan is an upgrade that has been worked out and not yet written.
type Plan struct {
	// Config and API are the project after the upgrade. API is nil while there are Questions.
	Config *config.Config
	API    *kind.API
	// Changed lists the released types that differ, by name.
	Changed []*Change
	// Added and Dropped list the types that are served from now on, and no longer.
	Added, Dropped []string
	// Notes say what else changes in graft.yaml.
	Notes []string
	// Questions must be answered before anything is written.
	Questions []Question

	// lock replaces the project's, if it is set.
	lock *install.Lock
	// module is set for a module's project, and has its new lock.
	module *install.Module
}

// Change is what happens to one type, or to history.ConfigRelease.
type Change struct {
	TerraformName string
	// Version is the newest released version, and NewVersion the one that is added because it would break.
	Version, NewVersion string
	Differences         []history.Difference
	Renamed             map[string]string
}

// Question is something that only the user can decide, with the flags that answer it.
type Question struct {
	Text    string
	Answers []string
}

// Prepare compares what has been released with a provider's schema. cfg names that provider already.
func Prepare(cfg *config.Config, released history.Releases, schema *tfschema.Provider, answers Answers) (*Plan, error) {
	p := &planner{
		Plan:     &Plan{Config: copyConfig(cfg)},
		released: maps.Clone(released),
		schema:   schema,
		answers:  answers,
	}
	if err := answers.check(released); err != nil {
		return nil, err
	}
	p.kinds = func(cfg *config.Config, released history.Releases) (*kind.API, error) {
		return project.Kinds(cfg, schema, released)
	}
	p.dropTypes()
	return p.prepare()
}

func (p *planner) prepare() (*Plan, error) {
	withoutSettings := p.Config.Unversioned()
	withoutSettings.Resources, withoutSettings.Provider.Docs = nil, ""
	bare, err := p.currentShapes(withoutSettings)
	if err == nil {
		err = p.eachReleased(bare, p.carrySettings)
	}
	if err != nil {
		return nil, err
	}
	next, err := p.currentShapes(p.Config.Unversioned())
	if err == nil {
		err = p.eachReleased(next, p.compare)
	}
	p.Added = slices.DeleteFunc(slices.Sorted(maps.Keys(next)), func(name string) bool { return p.released[name] != nil })
	if err != nil || len(p.Questions) > 0 {
		return p.Plan, err
	}
	p.API, err = p.kinds(p.Config, p.released)
	return p.Plan, err
}

type planner struct {
	*Plan
	released history.Releases
	// schema is nil for a module.
	schema  *tfschema.Provider
	answers Answers
	// kinds builds the API of the new provider or module.
	kinds func(*config.Config, history.Releases) (*kind.API, error)
}

// currentShapes returns the provider's present fields under a configuration that has one version of each type.
func (p *planner) currentShapes(cfg *config.Config) (map[string]*history.Release, error) {
	api, err := p.kinds(cfg, nil)
	if err != nil {
		return nil, fmt.Errorf("these settings do not fit the new %s:\n%w", p.noun(), err)
	}
	present := api.Releases()
	for name, r := range p.Config.Resources {
		if r.Cluster != nil && present[name] != nil && cfg.Scope.HasCluster() {
			present[history.ClusterPrefix+name] = present[name]
			if !cfg.Scope.HasNamespaced() {
				delete(present, name)
			}
		}
	}
	return present, nil
}

// subject pairs a released type with the fields that the new provider gives it.
type subject struct {
	name     string
	released *history.Release
	// newest is the last of the versions in graft.yaml that has been released.
	newest *history.FrozenVersion
	tree   *fieldtree.Type
}

func (p *planner) eachReleased(present map[string]*history.Release, do func(subject) error) error {
	for _, name := range slices.Sorted(maps.Keys(present)) {
		if p.released[name] == nil {
			continue
		}
		released, err := p.released[name]()
		if err != nil {
			return err
		}
		if err := released.CheckStateSchema(present[name].SchemaVersion); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		s := subject{name: name, released: released, tree: present[name].Versions[0].Tree}
		for _, v := range p.versions(name) {
			if frozen := released.Version(v.Name); frozen != nil {
				s.newest = frozen
			}
		}
		if s.newest != nil {
			if err := do(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *planner) versions(name string) []config.Version {
	if name == history.ConfigRelease {
		return p.Config.ConfigVersions()
	}
	if name != history.TypeOf(name) {
		return p.Config.ClusterResource(history.TypeOf(name)).Versions
	}
	return p.Config.Resource(name).Versions
}

func (p *planner) compare(s subject) error {
	if s.name == history.ConfigRelease {
		s.tree = history.KeepLiterals(s.tree, s.released)
	}
	c := &Change{
		TerraformName: s.name,
		Version:       s.newest.Name,
		Differences:   s.newest.Compare(s.tree),
		Renamed:       p.answers.renamed(s.name),
	}
	versions := p.versions(s.name)
	breaks := slices.ContainsFunc(c.Differences, func(d history.Difference) bool { return d.Breaking })
	if len(c.Renamed) > 0 || versions[len(versions)-1].Name == c.Version && breaks {
		c.NewVersion = nextVersion(versions)
		p.addVersion(c, versions)
		p.proposeRenames(s, c)
	}
	p.moveStorage(s, c)
	if len(c.Differences) > 0 || c.NewVersion != "" {
		p.Changed = append(p.Changed, c)
	}
	var errs []error
	moves := fieldtree.Moves(c.Renamed)
	for _, m := range moves {
		if err := fieldtree.CheckMove(s.newest.Tree, s.tree, m, moves); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.name, err))
		} else {
			c.Differences = append(c.Differences, s.newest.CompareMoved(s.tree, m)...)
		}
	}
	return errors.Join(errs...)
}

var lastNumber = regexp.MustCompile(`[0-9]+$`)

// nextVersion keeps the stability level: v1beta2 follows v1beta1, and v2 follows v1.
func nextVersion(versions []config.Version) string {
	name := versions[len(versions)-1].Name
	for slices.ContainsFunc(versions, func(v config.Version) bool { return v.Name == name }) {
		name = lastNumber.ReplaceAllStringFunc(name, func(digits string) string {
			n, _ := strconv.Atoi(digits) // digits only
			return strconv.Itoa(n + 1)
		})
	}
	return name
}

func (p *planner) addVersion(c *Change, versions []config.Version) {
	added := config.Version{
		Name:           c.NewVersion,
		SingletonLists: versions[len(versions)-1].SingletonLists,
		Changes:        config.Changes{Renamed: c.Renamed},
	}
	versions = append(slices.Clone(versions), added)
	if c.TerraformName == history.ConfigRelease {
		p.Config.ProviderConfig.Versions = versions
		return
	}
	if name := history.TypeOf(c.TerraformName); name != c.TerraformName {
		p.Config.Resources[name].Cluster.Versions = versions
		return
	}
	r := p.Config.Resources[c.TerraformName]
	r.Versions = versions
	p.Config.Resources[c.TerraformName] = r
}

// moveStorage lets the last version take over from a chosen one that no longer has the provider's fields.
func (p *planner) moveStorage(s subject, c *Change) {
	name := history.TypeOf(s.name)
	r, ok := p.Config.Resources[name]
	if !ok {
		return
	}
	release := func(key string, chosen *string) {
		outdated := c.NewVersion != ""
		if frozen := s.released.Version(*chosen); frozen != nil && !outdated {
			_, outdated = frozen.FirstBreak(s.tree)
		}
		if outdated && *chosen != "" {
			p.notef("%s: %s is no longer %s, but the last version", s.name, key, *chosen)
			*chosen = ""
		}
	}
	if name != s.name {
		release("storageVersion", &r.Cluster.StorageVersion)
		release("reconcileVersion", &r.Cluster.ReconcileVersion)
		return
	}
	release("storageVersion", &r.StorageVersion)
	release("reconcileVersion", &r.ReconcileVersion)
	p.Config.Resources[s.name] = r
}

// ask adds a question once, though it may come up for both scopes of a type.
func (p *planner) ask(q Question) {
	if !slices.ContainsFunc(p.Questions, func(other Question) bool { return other.Text == q.Text }) {
		p.Questions = append(p.Questions, q)
	}
}

func (p *planner) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}
