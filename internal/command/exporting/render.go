package exporting

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

const header = "# Written by graft export. This file holds secrets: move them out before you commit it.\n\n"

// render returns the files by name. The same resources give the same bytes.
func render(ctx context.Context, resources []*resource, calls []*call) (map[string][]byte, error) {
	var uses []providerUse
	var records []*record.Record
	for _, c := range calls {
		uses, records = append(uses, c.uses()...), append(records, c.record)
	}
	for _, r := range resources {
		uses, records = append(uses, providerUse{r.Provider, r.Config, r.record.Source, &r.notes}), append(records, r.record)
	}
	providers, err := providersOf(ctx, uses)
	if err != nil {
		return nil, err
	}
	var config strings.Builder
	config.WriteString(header)
	providers.write(&config)

	variables, instances := names{}, make([]*statefile.Instance, len(resources))
	for i, r := range resources {
		w := &resourceWriter{resource: r, variables: variables}
		block := providers.blockOf(r)
		w.write(&config, block)
		if instances[i], err = w.instance(block); err != nil {
			return nil, fmt.Errorf("%s: %w", r.record.Object, err)
		}
	}
	files := map[string][]byte{}
	for _, c := range calls {
		if err := c.write(&config, providers, variables, files); err != nil {
			return nil, fmt.Errorf("%s: %w", c.record.Object, err)
		}
		instances = append(instances, c.instances(providers)...)
	}
	lineage := records[0].Token + records[0].Object.String()
	files[ConfigFile] = hclwrite.Format([]byte(config.String()))
	files[StateFile], err = statefile.Marshal(uuid.NewSHA1(uuid.Nil, []byte(lineage)).String(), instances)
	return files, err
}

// resourceWriter writes one resource block, and notes what the state must say of it.
type resourceWriter struct {
	*resource
	variables names

	// marked are the paths that the block makes sensitive. If the state's differ, Terraform plans an update.
	marked []cty.Path
	// declarations are those of the variables that the block reads.
	declarations string
}

func (w *resourceWriter) write(b *strings.Builder, provider providerBlock) {
	fmt.Fprintf(b, "\nresource %q %q {\n", w.Kind.TerraformName, w.name)
	if name := provider.reference(); !strings.HasPrefix(w.Kind.TerraformName+"_", name+"_") {
		fmt.Fprintf(b, "provider = %s\n\n", name)
	}
	writeBody(b, transfer.HCLWriter{Substitute: w.substitute, ForFile: true}, w.Kind.Tree(), nil, w.config)
	w.writeDependsOn(b)
	b.WriteString(lifecycleBlock(w.resource))
	b.WriteString("}\n" + w.declarations)
}

func (w *resourceWriter) substitute(path cty.Path, v cty.Value) (string, bool) {
	if !v.IsKnown() {
		return w.variable(path), true
	}
	if !v.Type().IsPrimitiveType() {
		return "", false
	}
	expression, secret := transfer.Literal(v), w.Screen.Covers(path)
	if reference, secretThere := w.reference(w.Kind, path, v, true); reference != "" {
		expression, secret = reference, secret || secretThere
	}
	if !secret || w.markedBySchema(path) {
		return expression, true
	}
	w.marked = append(w.marked, markedPath(w.config, path))
	return "sensitive(" + expression + ")", true
}

// markedBySchema reports whether a path leads to or into an attribute that the provider calls sensitive.
func (w *resourceWriter) markedBySchema(path cty.Path) bool {
	block := w.Kind.Schema.Block
	for _, step := range path {
		if step, ok := step.(cty.GetAttrStep); ok && block != nil {
			if a := block.Attribute(step.Name); a != nil && (a.Sensitive || a.WriteOnly) {
				return true
			}
			block, _ = block.Inner(step.Name)
		}
	}
	return false
}

// variable stands for a value that graft does not have.
func (w *resourceWriter) variable(path cty.Path) string {
	name := w.variables.claim(identifier(w.address() + "." + ctypath.Attribute(path)))
	w.declarations += fmt.Sprintf("\nvariable %q {\nsensitive = true\n}\n", name)
	w.note("graft does not have a value that it needs: set the variable %s", name)
	return "var." + name
}

func (w *resourceWriter) instance(provider providerBlock) (*statefile.Instance, error) {
	instance := &statefile.Instance{
		Address:  statefile.Address{Type: w.Kind.TerraformName, Step: statefile.Step{Name: w.name}},
		Provider: provider.ProviderConfig,
	}
	for i, state := range append([]lifecycle.State{w.state}, w.deposed...) {
		stored, err := lifecycle.Store(w.Kind.Schema, state)
		if err != nil {
			return nil, err
		}
		object := statefile.Object{Stored: stored, Sensitive: sensitivePaths(w.Kind.Schema, state.Value, w.marked)}
		object.Dependencies = w.stateDependencies()
		if i == 0 {
			object.Tainted, instance.Current = w.record.Tainted != "", &object
		} else {
			instance.Deposed = append(instance.Deposed, object)
		}
	}
	return instance, nil
}

// sensitivePaths returns those that a configuration marks, and those that the schema does.
func sensitivePaths(schema *tfschema.Schema, state cty.Value, marked []cty.Path) (paths []cty.Path) {
	all := slices.Clone(marked)
	for _, path := range schema.Block.SensitivePaths(state) {
		all = append(all, markedPath(state, path))
	}
	for _, path := range all {
		if !slices.ContainsFunc(paths, path.Equals) {
			paths = append(paths, path)
		}
	}
	return paths
}

func lifecycleBlock(r *resource) string {
	if !r.preventDestroy {
		return ""
	}
	return "\nlifecycle {\nprevent_destroy = true\n}\n"
}
