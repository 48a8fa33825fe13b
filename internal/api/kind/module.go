package kind

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// modulesLabel starts the API group that the kinds of all modules share.
const modulesLabel = "modules"

// ModuleSchema is what a root module declares. Each attribute is a variable or an output, and they are sorted.
type ModuleSchema struct {
	Variables, Outputs []*tfschema.Attribute
	// Untyped names the variables that have no type, and no default that is a collection.
	Untyped []string
}

// Module is what only a module's kind has. Such a kind's Schema and Tree describe its state, which is the outputs
// of all its revisions. The trees of its versions describe the variables that it exposes.
type Module struct {
	*config.Module
	// Revisions has the current one first, and then the old ones that the lock keeps. Whoever opens the project sets it.
	Revisions []*Revision

	exposed *tfschema.Block
	// given holds the variables that graft.yaml sets.
	given map[string]givenVariable
}

// NewModule builds the API of a module's project, which has one kind and no configurations.
func NewModule(cfg *config.Config, declared ModuleSchema, releases history.Releases) (*API, error) {
	name := cfg.Module.TerraformName()
	m := moduleBuilder{config: cfg, declared: declared}
	module, outputs := m.module(), m.outputs()
	if m.faults.Err() != nil {
		return nil, m.faults
	}
	released, err := releases.Read(cfg, []string{name}, []string{name})
	if err != nil {
		return nil, err
	}
	load := func() (*tfschema.Schema, error) { return &tfschema.Schema{Block: outputs}, nil }
	b := kindBuilder{
		config: cfg, provider: tfschema.NewProvider(nil, map[string]tfschema.Loader{name: load}, nil),
		providerName: ModuleAPIName(cfg.Module), released: released, module: module,
	}
	names, err := moduleNames(cfg, released)
	if err = errors.Join(err, b.checkGroup(released[name])); err != nil {
		return nil, err
	}
	kinds, err := b.build(name, names)
	if err != nil {
		return nil, err
	}
	byType := map[scopedType]*Kind{{name, true}: kinds[0]}
	return &API{Name: b.providerName, Kinds: kinds, group: b.rootGroup(false), byType: byType}, nil
}

// ModuleAPIName returns a module's API.Name, which stands where a provider's name does: in leases, roles and metrics.
func ModuleAPIName(m *config.Module) string { return "module-" + m.Name() }

// IsModuleGroup reports whether an API group is that of modules' kinds.
func IsModuleGroup(group string) bool { return strings.HasPrefix(group, modulesLabel+".m.") }

// Module returns the API's one kind if that is a module's, or else nil.
func (a *API) Module() *Kind {
	if len(a.Kinds) == 1 && a.Kinds[0].Module != nil {
		return a.Kinds[0]
	}
	return nil
}

func moduleNames(cfg *config.Config, released map[string]*history.Release) (naming.Names, error) {
	name := cfg.Module.TerraformName()
	named := history.WithReleasedNames(cfg, released)
	settings := named.Resources[name]
	settings.Group, settings.Kind = config.RootGroup, cfg.Module.Kind
	named.Resources[name] = settings
	names, clashes := naming.Assign(named, []string{name}, []string{name})
	return *names[name], clashes.Err()
}

// moduleBuilder checks graft.yaml against what a module declares.
type moduleBuilder struct {
	config   *config.Config
	declared ModuleSchema
	faults   diag.List
}

func (m *moduleBuilder) module() *Module {
	cfg := m.config
	for i, name := range cfg.Expose {
		m.checkName("variable", name, m.declared.Variables, "expose", strconv.Itoa(i))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Variables)) {
		m.checkName("variable", name, m.declared.Variables, "variables", name)
	}
	module := &Module{Module: cfg.Module, exposed: &tfschema.Block{}, given: map[string]givenVariable{}}
	for _, declared := range m.declared.Variables {
		v, settings := *declared, cfg.Variables[declared.Name]
		v.Sensitive = v.Sensitive || settings.Sensitive
		if v.Sensitive && !settings.IsSet() && slices.Contains(m.declared.Untyped, v.Name) {
			// Its Secret holds plain text and not JSON, as Terraform's TF_VAR_ for it would.
			v.Type = cty.String
		}
		switch {
		case settings.IsSet():
			module.given[v.Name] = m.give(&v, settings)
		case cfg.Expose == nil || slices.Contains(cfg.Expose, v.Name):
			module.exposed.Attributes = append(module.exposed.Attributes, &v)
		case v.Required:
			m.faults.Add(diag.Setting(cfg, []string{"expose"},
				"the variable %s has no default; list it here, or give it a value under variables", v.Name))
		}
	}
	return module
}

func (m *moduleBuilder) outputs() *tfschema.Block {
	for _, name := range slices.Sorted(maps.Keys(m.config.Outputs)) {
		m.checkName("output", name, m.declared.Outputs, "outputs", name)
	}
	block := &tfschema.Block{}
	for _, declared := range m.declared.Outputs {
		block.Attributes = append(block.Attributes, &tfschema.Attribute{
			Name: declared.Name, Type: cty.DynamicPseudoType, Description: declared.Description, Computed: true,
			Sensitive: declared.Sensitive || m.config.Outputs[declared.Name].Sensitive, Deprecated: declared.Deprecated,
		})
	}
	return block
}

// checkName reports a name in graft.yaml that the module does not declare.
func (m *moduleBuilder) checkName(noun, name string, declared []*tfschema.Attribute, keys ...string) {
	names := make([]string, len(declared))
	for i, a := range declared {
		names[i] = a.Name
	}
	if slices.Contains(names, name) {
		return
	}
	d := diag.Setting(m.config, keys, "the module has no %s %q", noun, name)
	d.Suggestion = diag.DidYouMean(name, names)
	sameLetters := func(other string) bool { return strings.EqualFold(naming.FieldName(other), name) }
	if i := slices.IndexFunc(names, sameLetters); i >= 0 {
		d.Suggestion = "write it as Terraform does: " + names[i]
	}
	m.faults.Add(d)
}

// SpecSchema describes a decoded spec. That is the kind's Schema, except for a module, where it is the exposed variables.
func (k *Kind) SpecSchema() *tfschema.Schema {
	if k.Module == nil {
		return k.Schema
	}
	return &tfschema.Schema{Block: k.Module.exposed}
}
