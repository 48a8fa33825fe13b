package exporting

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// call is a module's object, which becomes a module block. It has the revision and the variables that were last applied.
type call struct {
	*transfer.Module
	record *record.Record
	// object is empty if there is none.
	object *managed.Object
	name   string

	tree *module.Tree
	// variables are marked where the block is to make them sensitive. One that graft does not have is unknown.
	variables map[string]cty.Value
	configs   map[module.ProviderConfig]providerUse
	parts     []*part
	// results are the module's outputs on its resources as they are, with their marks.
	results map[string]cty.Value
	links
	notes
}

func (c *call) address() string { return "module." + c.name }

// chooseCalls returns the modules' objects that can be exported, named and in order.
func chooseCalls(ctx context.Context, w *transfer.Workspace, entries []*record.Entry, report *transfer.Report) (calls []*call) {
	taken := names{}
	for _, e := range entries {
		own := &e.Record
		if e.Err != nil || own.Module == nil || !own.Holds() || !inScope(w, own.Object.Namespace, nil) {
			continue
		}
		i := slices.IndexFunc(w.Modules, func(m *transfer.Module) bool {
			return m.API.Module().Group == own.Object.Group && m.API.Module().Kind == own.Object.Kind
		})
		if i < 0 {
			report.Leave(own.Object.String(), "its kind comes from a module that was not given; pass that graft.yaml with --config")
			continue
		}
		c := &call{Module: w.Modules[i], record: own, name: taken.claim(identifier(own.Object.Name))}
		if err := c.load(ctx, w); err != nil {
			report.Fail(own.Object.String(), err.Error())
		} else {
			calls = append(calls, c)
		}
	}
	return calls
}

func (c *call) load(ctx context.Context, w *transfer.Workspace) (err error) {
	k := c.API.Module()
	if err := c.Unpack(); err != nil {
		return err
	}
	if c.tree, err = k.Module.TreeOf(c.record.Module.Revision); err != nil {
		return err
	}
	if c.object, err = w.Cluster.Objects(k).Fetch(ctx, c.record.Object.Key()); err != nil {
		return err
	}
	if c.object == nil || !c.record.BelongsTo(c.object) {
		c.note("no object has taken its record; it is exported all the same")
		c.object = &managed.Object{}
		c.object.Namespace = c.record.Object.Namespace
	} else if !c.object.Status.Is("Synced") {
		c.note("it is not Synced, so the plan may not be empty")
	}
	stored, err := modules.Instances(ctx, w.Cluster.Records, c.record)
	if err != nil {
		return err
	}
	if err := errors.Join(c.findVariables(ctx), c.findConfigs(w, stored), c.addParts(stored)); err != nil {
		return err
	}
	return c.evaluate(ctx)
}

func (c *call) findVariables(ctx context.Context) (err error) {
	k, own := c.API.Module(), c.record.Module
	spec := modules.AppliedSpec(k, own.Variables).AsValueMap()
	for name, declared := range c.tree.Root.Variables {
		if _, exposed := spec[name]; exposed && declared.Ephemeral {
			if spec[name] = c.present(ctx, name); spec[name].IsNull() && declared.Required() {
				spec[name] = cty.DynamicVal
			}
		}
	}
	nulls := slices.DeleteFunc(slices.Clone(c.object.Spec.NullVariables), func(name string) bool {
		f := k.Reconcile.Tree().FieldByAnyName(name)
		return f == nil || !spec[f.TerraformName].IsNull()
	})
	c.variables, err = k.Variables(cty.ObjectVal(spec), nulls, kind.Origin{Namespace: own.Namespace, Name: own.Name})
	c.variables = modules.VariablesUnder(k.Module, c.tree, c.variables, own)
	for name, v := range c.variables {
		if c.tree.Root.Variables[name] == nil {
			delete(c.variables, name)
		} else if v.ContainsMarked() {
			plain, _ := v.UnmarkDeep()
			c.variables[name] = plain.Mark(expression.Sensitive)
		}
	}
	return err
}

// present returns the value that the spec has now for a variable that no record keeps. It is unknown if that fails.
func (c *call) present(ctx context.Context, variable string) cty.Value {
	k := c.API.Module()
	if c.object.Name == "" {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	in, err := c.Resolver.Inputs(ctx, inputs.Request{
		Kind: k, Object: c.object, Exists: true, Selections: c.record.Selections,
		Screen: redact.NewScreen(k.SpecSchema().Block.SensitivePaths, nil), Track: func(tracked.Input) {},
	})
	if err != nil || !in.Config.GetAttr(variable).IsWhollyKnown() {
		return cty.DynamicVal
	}
	return in.Config.GetAttr(variable)
}

// findConfigs prefers the configuration that a resource was made with to the one that the object names.
func (c *call) findConfigs(w *transfer.Workspace, stored []modules.Stored) error {
	c.configs = map[module.ProviderConfig]providerUse{}
	for _, needed := range c.tree.Providers {
		p, err := w.ProviderFor(c.Module, needed.Source)
		if err != nil {
			return err
		}
		ref, err := modules.ConfigRef(p.Resolver, c.object, needed.String())
		if err != nil {
			return err
		}
		for _, s := range stored {
			if s.Record != nil && s.Record.Holds() && s.Provider == needed.Source && s.Config == needed.String() {
				ref = s.Record.Config
			}
		}
		c.configs[needed.ProviderConfig] = providerUse{p, ref, needed.Source, &c.notes}
	}
	return nil
}

// uses are the configurations that need a provider block. A provider that only has its functions called needs none.
func (c *call) uses() (uses []providerUse) {
	for _, needed := range c.tree.Providers {
		if len(needed.Types) > 0 {
			uses = append(uses, c.configs[needed.ProviderConfig])
		}
	}
	return uses
}

func (c *call) addParts(stored []modules.Stored) error {
	usesPath := false
	for _, s := range stored {
		switch r, n := s.Record, c.tree.Node(s.Address); {
		case r == nil || !r.Holds():
		case r.State == nil || r.Phase == record.Creating || r.Phase == record.Updating || n == nil ||
			r.TerraformName != s.Address.Type():
			return errors.New("an apply is under way, or its outcome is unknown; export again once the object is Ready")
		case !r.Owner:
			return fmt.Errorf("it does not own the resource of its %s; export again once the object is Ready", s.Address.Type())
		default:
			c.parts = append(c.parts, &part{Stored: s, node: n})
			usesPath = usesPath || bytes.Contains(r.State.Attributes, []byte(install.UnpackedModules))
		}
	}
	if usesPath {
		c.note("a resource has path.module in its state, which is different under Terraform, so the plan may change it")
	}
	return nil
}
