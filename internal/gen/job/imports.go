package job

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/graft-k8s/graft/internal/gen/gosource"
)

// Imports names the packages that a generated file uses.
type Imports struct {
	// Package is the one that the file is in.
	Package *gosource.Package
	aliases map[string]string
	// taken holds the aliases, and the names that they must not hide or be hidden by.
	taken map[string]bool
	lines []string
}

// NewImports returns none yet, for a file of that package.
func NewImports(pkg *gosource.Package) *Imports {
	taken := map[string]bool{"": true, pkg.Name: true}
	for _, name := range []string{"in", "out", "key", "val", "i", "x", "c", "new", "make", "len", "copy", "type", "go", "map", "func", "interface", "default"} {
		taken[name] = true
	}
	return &Imports{Package: pkg, aliases: map[string]string{}, taken: taken}
}

// Need returns the alias of a package. As in controller-gen, the first to ask gets the last element of its
// path, and later ones prefix as many more elements as it takes. An alias that uses them all ends in x.
func (m *Imports) Need(path, name string) string {
	alias, known := m.aliases[path]
	if known {
		return alias
	}
	for elements := strings.Split(path, "/"); m.taken[alias] || m.Package.Lookup(alias) != nil; {
		if len(elements) <= 1 {
			alias += "x"
		}
		if n := len(elements) - 1; n >= 0 {
			alias, elements = asIdentifier(elements[n])+alias, elements[:n]
		}
	}
	m.aliases[path], m.taken[alias] = alias, true
	line := strconv.Quote(path)
	if alias != name || !m.Package.Imports(path) {
		line = alias + " " + line
	}
	m.lines = append(m.lines, line)
	return alias
}

// Prefer is Need, but gives the package its own name if that is free.
func (m *Imports) Prefer(path, name string) string {
	if _, known := m.aliases[path]; !known && !m.taken[name] && m.Package.Lookup(name) == nil {
		m.aliases[path], m.taken[name], m.lines = name, true, append(m.lines, strconv.Quote(path))
	}
	return m.Need(path, name)
}

// String returns the lines of the import declaration.
func (m *Imports) String() string { return strings.Join(m.lines, "\n") }

func asIdentifier(element string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, strings.TrimLeftFunc(element, unicode.IsDigit))
}
