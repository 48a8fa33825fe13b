package exporting

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// modulesFolder holds the copies of modules that have no other source.
const modulesFolder = "modules"

// write adds the module block, and to files what that needs.
func (c *call) write(b *strings.Builder, providers *providers, variables names, files map[string][]byte) error {
	source, version, err := c.source(files)
	if err != nil {
		return err
	}
	fmt.Fprintf(b, "\nmodule %q {\nsource = %s\n", c.name, transfer.Literal(cty.StringVal(source)))
	if version != "" {
		fmt.Fprintf(b, "version = %s\n", transfer.Literal(cty.StringVal(version)))
	}
	c.writeProviders(b, providers)
	declarations := ""
	for i, name := range slices.Sorted(maps.Keys(c.variables)) {
		if i == 0 {
			b.WriteString("\n")
		}
		expression := c.argument(name)
		if expression == "" {
			variable := variables.claim(identifier(c.name + "." + name))
			expression, declarations = "var."+variable, declarations+fmt.Sprintf("\nvariable %q {\nephemeral = true\n}\n", variable)
			c.note("graft does not have a value that it needs: set the variable %s", variable)
		}
		fmt.Fprintf(b, "%s = %s\n", name, expression)
	}
	c.writeDependsOn(b)
	b.WriteString("}\n" + declarations)
	if managed.Protects(c.object.Annotations) {
		c.note("it has %s, which a module block cannot express", managed.AnnotationPreventDestroy)
	}
	return nil
}

// argument spells a variable's value. It is empty if that is not known.
func (c *call) argument(name string) string {
	v, marks := c.variables[name].UnmarkDeep()
	if !v.IsWhollyKnown() {
		return ""
	}
	w := transfer.HCLWriter{Substitute: func(path cty.Path, part cty.Value) (string, bool) {
		// A secret would mark what the state does not, unless the whole argument is marked anyway.
		reference, _ := c.reference(c.API.Module(), path, part, len(marks) > 0)
		return reference, reference != ""
	}, ForFile: true}
	// The variable's type converts a literal. Where that is any, a list, set or map has to say what it is.
	t := &fieldtree.Type{Base: fieldtree.String}
	for _, inner := range cty.DeepValues(v) {
		if inner.Type().IsCollectionType() && c.tree.Root.Variables[name].Type == cty.DynamicPseudoType {
			t.Base = fieldtree.Dynamic
		}
	}
	expression := w.Expression(t, cty.GetAttrPath(name), v)
	if len(marks) > 0 {
		return "sensitive(" + expression + ")"
	}
	return expression
}

// writeProviders passes the configurations that the module would not inherit.
func (c *call) writeProviders(b *strings.Builder, providers *providers) {
	passed, inherited := "", true
	for _, needed := range c.tree.Providers {
		if block := providers.byConfig[c.configs[needed.ProviderConfig].config]; len(needed.Types) > 0 {
			passed += needed.String() + " = " + block.reference() + "\n"
			inherited = inherited && needed.Alias == "" && block.Alias.Name == ""
		}
	}
	if !inherited {
		b.WriteString("providers = {\n" + passed + "}\n")
	}
}

// source names a registry's release. Any other source could change, so the lock's copy is written beside the state.
func (c *call) source(files map[string][]byte) (source, version string, _ error) {
	revisions, id := c.Project.Module.Lock.Revisions, c.record.Module.Revision
	locked := revisions[slices.IndexFunc(revisions, func(r install.LockedRevision) bool { return r.ID == id })]
	for _, nested := range locked.Sources[1:] {
		if nested.Version != nested.Constraint {
			c.note("its module calls %s, for which graft has used version %s and Terraform may take a later one",
				install.DisplaySource(nested.Source), nested.Version)
		}
	}
	if root := locked.Sources[0]; root.Version != "" {
		return root.Source, root.Version, nil
	}
	at, folder := c.tree.Root.Location, path.Join(modulesFolder, c.Config.Module.Name()+"-"+id)
	err := fs.WalkDir(at.Package.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path.Join(folder, name)], err = fs.ReadFile(at.Package.Files, name)
		}
		return err
	})
	return "./" + path.Join(folder, at.Folder), "", err
}
