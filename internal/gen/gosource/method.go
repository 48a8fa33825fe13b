package gosource

import (
	"go/token"
	"slices"
	"strings"
)

// Method is the signature of a method, as far as the generators need it.
type Method struct {
	// Pointer says that the receiver is one.
	Pointer bool
	// Param and Result are the types of the last parameter and result, without package or type arguments, such as "*Kettle".
	Param, Result string
}

type methodKey struct{ receiver, name string }

// Method returns the method that is declared on the type itself. Only names that start with DeepCopy, and
// MarshalJSON and MarshalText, are indexed.
func (d *Decl) Method(name string) (Method, bool) {
	p := d.Package()
	if p.methods == nil {
		p.methods = indexMethods(p.Files)
	}
	m, ok := p.methods[methodKey{d.Name, name}]
	return m, ok
}

// GeneratedMethod is like Method for the files that GeneratedTag hides.
func (d *Decl) GeneratedMethod(name string) (Method, bool) {
	p := d.Package()
	if p.generatedMethods == nil {
		p.generatedMethods = indexMethods(p.generatedFiles())
	}
	m, ok := p.generatedMethods[methodKey{d.Name, name}]
	return m, ok
}

func (p *Package) generatedFiles() []*File {
	for _, f := range p.generated {
		if f.decls == nil {
			_ = f.split() // a broken generated file has the declarations that come before the fault
		}
	}
	return p.generated
}

// Func returns the source of a function's parameters, or of a method's if a receiver's type is named.
// It also looks in generated files, but not in the one that is named last.
func (p *Package) Func(receiver, name, except string) (params string, at Place, found bool) {
	for _, f := range slices.Concat(p.Files, p.generatedFiles()) {
		for s := range f.signatures {
			if s.name == name && strings.TrimPrefix(s.receiver, "*") == receiver && f.Name != except {
				_, params, _ = strings.Cut(s.rest, "(")
				params, _, _ = strings.Cut(params, ")")
				return params, s.Place, true
			}
		}
	}
	return "", Place{}, false
}

// signature is the start of a function or method.
type signature struct {
	Place
	// receiver is a type such as "*Kettle", and rest is the source from the name on.
	receiver, name, rest string
}

func (f *File) signatures(yield func(signature) bool) {
	for _, d := range f.decls {
		if d.keyword != token.FUNC {
			continue
		}
		s := signature{Place: Place{f, d.start}, rest: f.src[skipBlank(f.src, d.start+len("func")):d.end]}
		if strings.HasPrefix(s.rest, "(") {
			s.receiver, s.rest, _ = strings.Cut(s.rest, ")")
			s.receiver = lastType(s.receiver)
		}
		if s.name = identifier(s.rest[skipBlank(s.rest, 0):]); !yield(s) {
			return
		}
	}
}

func indexMethods(files []*File) map[methodKey]Method {
	methods := map[methodKey]Method{}
	for _, f := range files {
		for s := range f.signatures {
			if s.receiver != "" && (strings.HasPrefix(s.name, "DeepCopy") || s.name == "MarshalJSON" || s.name == "MarshalText") {
				_, text, _ := strings.Cut(s.rest, "(")
				params, text, _ := strings.Cut(text, ")")
				results, _, _ := strings.Cut(text, "{")
				receiver, pointer := strings.CutPrefix(s.receiver, "*")
				methods[methodKey{receiver, s.name}] = Method{pointer, lastType(params), lastType(results)}
			}
		}
	}
	return methods
}

func lastType(list string) string {
	list = strings.TrimRight(list, " \t\r\n,)")
	if i := strings.LastIndexByte(list, '['); i >= 0 && strings.HasSuffix(list, "]") {
		list = list[:i]
	}
	name := lastWord(list)
	if strings.HasSuffix(strings.TrimSpace(list[:len(list)-len(name)]), "*") {
		return "*" + name
	}
	return name
}
