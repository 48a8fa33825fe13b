package deepcopy

import (
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// The limits of the code that copies types in place: its nesting, and the size of one package's file in bytes.
const (
	maxDepth = 60
	maxCode  = 256 << 20
	// maxLevels also counts the types that have no name.
	maxLevels = 500
)

// writer writes one package's methods, formatted as gofmt would. In the code, in and out point to the two values.
type writer struct {
	*planner
	imports *job.Imports
	code    []byte
	indent  int
	// at is the field of the package being written that leads to the current type.
	at gosource.Place
	// open lists the named types being copied in place.
	open []string
	// levels is how many types of any kind are being copied.
	levels int
}

func (w *writer) line(parts ...string) {
	for range w.indent {
		w.code = append(w.code, '\t')
	}
	for _, part := range parts {
		w.code = append(w.code, part...)
	}
	w.code = append(w.code, '\n')
}

func (w *writer) indented(body func()) {
	w.indent++
	body()
	w.indent--
}

func (w *writer) block(head string, body func()) {
	w.line(head)
	w.indented(body)
	w.line("}")
}

// rebind writes a block in which in and out point to other values.
func (w *writer) rebind(head, in, out string, t *gosource.Type) {
	w.block(head, func() {
		w.line("in, out := ", in, ", ", out)
		w.contents(t)
	})
}

func (w *writer) refuse(format string, args ...any) {
	w.job.Errorf(w.at, "write a DeepCopyInto method for the type that holds it, or mark that type +kubebuilder:object:generate=false", format, args...)
}

// contents copies *in to *out without calling t's own methods. A map, slice or pointer must not be nil.
func (w *writer) contents(t *gosource.Type) {
	w.levels++
	defer func() { w.levels-- }()
	if w.levels+elementLevels(t) > maxLevels {
		w.refuse("cannot copy types that nest more than %d deep", maxLevels)
		return
	}
	if t.Kind == gosource.Named {
		if w.isOpen(t) || len(w.open) > maxDepth || len(w.code) > maxCode {
			if w.available(t).into {
				w.line("in.DeepCopyInto(out)")
			} else {
				w.refuse("cannot copy %s, which has no DeepCopyInto method and contains itself or is too large", t)
			}
			return
		}
		w.open = append(w.open, t.ID())
		defer func() { w.open = w.open[:len(w.open)-1] }()
	}
	switch u := t.Underlying(); u.Kind {
	case gosource.Basic:
		w.line("*out = *in")
	case gosource.Struct:
		if base := w.opaqueBase(t, u); base != nil {
			w.line("(*", w.spell(base), ")(in).DeepCopyInto((*", w.spell(base), ")(out))")
			return
		}
		w.line("*out = *in")
		for _, f := range u.Fields {
			w.field(t, f)
		}
	case gosource.Pointer:
		w.pointer(t, u)
	case gosource.Map:
		w.line("*out = make(", w.spell(t), ", len(*in))")
		w.block("for key, val := range *in {", func() { w.mapValue(u.Elem) })
	case gosource.Slice:
		w.line("*out = make(", w.spell(t), ", len(*in))")
		w.elements(u.Elem, "copy(*out, *in)")
	case gosource.Array:
		w.elements(u.Elem, "*out = *in")
	case gosource.Interface:
		w.dynamic(t, u)
	case gosource.Invalid:
		w.job.Diagnostics.Add(*u.Problem)
	default:
		w.refuse("cannot copy a value of type %s", t)
	}
}

// elementLevels counts the slices, maps, arrays and pointers that a type's spelling starts with.
func elementLevels(t *gosource.Type) (levels int) {
	for ; t.Elem != nil && t.Kind != gosource.Named; t = t.Elem {
		levels++
	}
	return levels
}

// opaqueBase returns the type to copy t as, where t is declared like `type Size resource.Quantity` and only that
// type's method can reach the fields. Otherwise it returns nil.
func (w *writer) opaqueBase(t, u *gosource.Type) *gosource.Type {
	hidden := slices.ContainsFunc(u.Fields, func(f *gosource.Field) bool {
		return f.File.Package != w.imports.Package && !f.Exported() && !assignable(f.Type, 0)
	})
	for hidden && t.Kind == gosource.Named {
		if t = t.Definition(); w.available(t).into {
			return t
		}
	}
	return nil
}

// dynamic copies an interface that follows Kubernetes' convention, as runtime.Object does with DeepCopyObject.
func (w *writer) dynamic(t, u *gosource.Type) {
	name := t.Unalias().Name
	for _, m := range u.Fields {
		if !m.Embedded && (m.Name == "DeepCopy"+name || m.Name == "DeepCopy") && strings.HasSuffix(m.Type.Name, "() "+name) {
			w.block("if *in != nil {", func() { w.line("*out = (*in).", m.Name, "()") })
			return
		}
	}
	w.refuse("cannot copy a value of the interface type %s", t)
}

// spell writes a type as the generated file can name it.
func (w *writer) spell(t *gosource.Type) string {
	pkg := w.imports.Package
	for e := t; e != nil; e = e.Elem {
		if _, err := strconv.Atoi(e.Len); e.Kind == gosource.Array && err != nil && (e.File.Package != pkg || strings.Contains(e.Len, ".")) {
			w.refuse("cannot name the array type %s, whose length comes from another package", e)
		}
	}
	return t.Spell(func(t *gosource.Type) string {
		if t.Kind != gosource.Named {
			return t.Name
		}
		d := t.Decl()
		if d.Package() == pkg {
			return d.Name
		}
		if !token.IsExported(d.Name) {
			w.refuse("cannot copy the unexported type %s.%s", d.Package().Name, d.Name)
		}
		return w.imports.Need(d.Package().Path, d.Package().Name) + "." + d.Name
	})
}

func (w *writer) isOpen(t *gosource.Type) bool {
	return len(w.open) > 0 && slices.Contains(w.open, t.ID())
}
