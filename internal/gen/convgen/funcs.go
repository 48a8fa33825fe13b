package convgen

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// isWholeFunc is false for a marker that hands only some of a struct's fields to its functions.
func isWholeFunc(m *job.Marker) bool {
	return m.Name == catalog.ConvertFunc && !m.Has("old") && !m.Has("new")
}

// funcs spells out the types, so that the compiler holds the author's functions to them.
func (r *rules) funcs(m *job.Marker, p pair) string {
	r.used.note(m, "")
	up, down := m.Text("up"), m.Text("down")
	old, next := p.old.goType, p.new.goType
	switch {
	case up+down == "" && old.Kind == gosource.Named && next.Kind == gosource.Named:
		up, down = conversionGenName(old, next), conversionGenName(next, old)
	case up+down == "", isWholeFunc(m) && (up == "" || down == ""):
		r.job.Errorf(m.At, "add up=FUNCTION,down=FUNCTION", "a function is needed for each direction")
		return ""
	}
	name := fmt.Sprintf("Funcs[%s, %s]", r.spell(old), r.spell(next))
	return r.call(name, r.function(m, up, old, next), r.function(m, down, next, old))
}

func conversionGenName(from, to *gosource.Type) string {
	return fmt.Sprintf("Convert_%s_%s_To_%s_%s",
		from.Decl().Package().Name, from.Name, to.Decl().Package().Name, to.Name)
}

func (r *rules) function(m *job.Marker, name string, in, out *gosource.Type) string {
	if name == "" {
		return ""
	}
	params, _, found := r.pkg.Func("", name, FileName)
	switch first, _, _ := strings.Cut(params, ","); {
	case !found:
		r.job.Errorf(m.At, fmt.Sprintf("write func %s(ctx context.Context, in *%s, out *%s) error",
			name, r.spell(in), r.spell(out)), "the package %s has no function %s", r.pkg.Name, name)
	case !strings.HasSuffix(strings.TrimSpace(first), ".Context"):
		return r.call("WithoutScope", name)
	}
	return name
}

// spell writes a type as the generated file must name it.
func (f *file) spell(t *gosource.Type) string {
	return t.Spell(func(t *gosource.Type) string {
		if t.Kind != gosource.Named || t.Decl().Package() == f.pkg {
			return cmp.Or(t.Name, "any")
		}
		return f.imports.Prefer(t.Decl().Package().Path, t.Decl().Package().Name) + "." + t.Name
	})
}
