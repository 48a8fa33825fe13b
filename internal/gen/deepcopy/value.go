package deepcopy

import "github.com/graft-k8s/graft/internal/gen/gosource"

// field copies one field of a struct that has been assigned already.
func (w *writer) field(owner *gosource.Type, f *gosource.Field) {
	own := f.File.Package == w.imports.Package
	if own {
		defer func(at gosource.Place) { w.at = at }(w.at)
		w.at = f.Place
	}
	t, in, out := f.Type, "in."+f.Name, "out."+f.Name
	switch {
	case f.Name == "_":
	case !own && !f.Exported():
		if !assignable(t, 0) {
			w.refuse("cannot copy %s, which has no DeepCopyInto method and has the unexported field %s", owner, f.Name)
		}
	case manual(t).any() && w.available(t).copy && !w.available(t).copyPointer:
		w.line(out, " = ", in, ".DeepCopy()")
	case manual(t).any():
		w.place(t, in, out)
	case t.Underlying().Kind == gosource.Basic:
	case w.flat(t):
		w.line(out, " = ", in)
	default:
		w.place(t, in, out)
	}
}

// place copies between two addressable expressions.
func (w *writer) place(t *gosource.Type, in, out string) {
	switch m := w.available(t); {
	case isReference(t) && !manual(t).any():
		w.rebind("if "+in+" != nil {", "&"+in, "&"+out, t)
	case m.into:
		w.line(in, ".DeepCopyInto(&", out, ")")
	case m.copy && m.copyPointer:
		w.line(out, " = *", in, ".DeepCopy()")
	case m.copy:
		w.line(out, " = ", in, ".DeepCopy()")
	case assignable(t, 0):
		w.line(out, " = ", in)
	default:
		w.rebind("{", "&"+in, "&"+out, t)
	}
}

// elements copies the elements of a slice or array; with all, if assigning them is enough.
func (w *writer) elements(t *gosource.Type, all string) {
	if !manual(t).any() && w.flat(t.Underlying()) {
		w.line(all)
		return
	}
	w.block("for i := range *in {", func() { w.place(t, "(*in)[i]", "(*out)[i]") })
}

// pointer copies a pointer of the type t, whose underlying type is u.
func (w *writer) pointer(t, u *gosource.Type) {
	if t.Unalias().Kind != gosource.Named || w.flat(u.Elem.Underlying()) && !manual(u.Elem).any() {
		w.pointee(u.Elem)
		return
	}
	// A named pointer type does not have the methods of what it points to.
	plain := "(*" + w.spell(u) + ")"
	w.block("{", func() {
		w.line("in, out := ", plain, "(in), ", plain, "(out)")
		w.pointee(u.Elem)
	})
}

// pointee copies what a pointer that is not nil points to.
func (w *writer) pointee(t *gosource.Type) {
	m := w.available(t)
	if manual(t).any() && m.copy {
		if m.copyPointer {
			w.line("*out = (*in).DeepCopy()")
		} else {
			w.line("x := (*in).DeepCopy()")
			w.line("*out = &x")
		}
		return
	}
	w.line("*out = new(", w.spell(t), ")")
	switch {
	case manual(t).any():
		w.line("(*in).DeepCopyInto(*out)")
	case w.flat(t.Underlying()):
		w.line("**out = **in")
	case isReference(t):
		w.rebind("if **in != nil {", "*in", "*out", t)
	case m.into:
		w.line("(*in).DeepCopyInto(*out)")
	case assignable(t, 0):
		w.line("**out = **in")
	default:
		w.rebind("{", "*in", "*out", t)
	}
}

// mapValue copies val to (*out)[key].
func (w *writer) mapValue(t *gosource.Type) {
	const out = "(*out)[key]"
	m, byHand := w.available(t), manual(t).any()
	switch {
	case t.Kind == gosource.Pointer && manual(t.Elem).any() && w.available(t.Elem).copyPointer:
		w.line(out, " = val.DeepCopy()")
	case !byHand && w.flat(t):
		w.line(out, " = val")
	case !byHand && isReference(t):
		w.line("var outVal ", w.spell(t.Underlying()))
		w.line("if val == nil {")
		w.indented(func() { w.line(out, " = nil") })
		w.block("} else {", func() {
			w.line("inVal := (*in)[key]")
			w.line("in, out := &inVal, ", w.outVal(t))
			w.contents(t)
		})
		w.line(out, " = outVal")
	case m.copy && m.copyPointer:
		w.line(out, " = *val.DeepCopy()")
	case m.copy:
		w.line(out, " = val.DeepCopy()")
	case !byHand && assignable(t, 0):
		w.line(out, " = val")
	default:
		w.line("outVal := val")
		w.place(t, "val", "outVal")
		w.line(out, " = outVal")
	}
}

// outVal points to outVal, which has t's underlying type. A type that contains itself needs a pointer to t, to call its own method.
func (w *writer) outVal(t *gosource.Type) string {
	if t.Kind == gosource.Named && w.isOpen(t) {
		return "(*" + w.spell(t) + ")(&outVal)"
	}
	return "&outVal"
}
