package convgen

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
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
	source, at, found := r.pkg.Func("", name, FileName)
	params, readable := parameterTypes(source)
	from, to := "*"+r.spell(in), "*"+r.spell(out)
	remedy := fmt.Sprintf("write func %s(ctx context.Context, in %s, out %s) error", name, from, to)
	first, _, _ := strings.Cut(source, ",")
	hasContext := strings.HasSuffix(strings.TrimSpace(first), ".Context")
	switch {
	case !found:
		r.job.Errorf(m.At, remedy, "the package %s has no function %s", r.pkg.Name, name)
	case readable && len(params) != 3:
		r.job.Errorf(at, remedy, "%s must have three parameters, not %d", name, len(params))
	case readable && hasContext && params[1] == to && params[2] == from && in.ID() != out.ID():
		r.job.Errorf(m.At, "up leads to "+r.newVersion+", and down back to "+r.oldVersion,
			"%s converts in the wrong direction", name)
	case !hasContext:
		return r.call("WithoutScope", name)
	}
	return name
}

// parameterTypes returns each parameter's type as it is written. Whether that is the right one is for the compiler.
func parameterTypes(source string) (written []string, readable bool) {
	expr, err := parser.ParseExpr("func(" + source + ")")
	signature, ok := expr.(*ast.FuncType)
	if err != nil || !ok {
		return nil, false
	}
	for _, param := range signature.Params.List {
		for range max(1, len(param.Names)) {
			written = append(written, types.ExprString(param.Type))
		}
	}
	return written, true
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
