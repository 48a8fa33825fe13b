package convgen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// variables collects the local variables of one type. All are declared before any is set, so they may form cycles.
type variables struct{ names, assignments []string }

func (v *variables) declare(name, value string) {
	v.names, v.assignments = append(v.names, name), append(v.assignments, name+" = "+value)
}

func (v *variables) code(goType string) string {
	if len(v.names) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("var (\n")
	for _, name := range v.names {
		fmt.Fprintf(&b, "%s %s\n", name, goType)
	}
	return b.String() + ")\n" + strings.Join(v.assignments, "\n") + "\n"
}

// variable returns a name that hides nothing which the generated code may use.
func (f *file) variable(base string) string {
	letters := []rune(base)
	for i := 0; i == 0 || i+1 < len(letters) && unicode.IsUpper(letters[i+1]); i++ {
		letters[i] = unicode.ToLower(letters[i]) // APIEndpoint becomes apiEndpoint
	}
	base = string(letters)
	name := base
	for n := 2; f.isTaken(name); n++ {
		name = base + strconv.Itoa(n)
	}
	f.variables[name] = true
	return name
}

func (f *file) isTaken(name string) bool {
	_, _, isFunc := f.pkg.Func("", name, FileName)
	return isFunc || f.variables[name] || f.pkg.Lookup(name) != nil
}

func title(s string) string {
	letters := []rune(s)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}

// literal spells a string in Go.
func literal(s string) string {
	if strings.Contains(s, `"`) && strconv.CanBackquote(s) {
		return "`" + s + "`"
	}
	return strconv.Quote(s)
}

func listLiteral(items []string) string {
	if len(items) == 0 {
		return ""
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = literal(item)
	}
	return "[]string{" + strings.Join(quoted, ", ") + "}"
}

// composite takes names and values in turn, and leaves out the empty values.
func composite(namesAndValues ...string) string {
	var elements []string
	for i := 0; i < len(namesAndValues); i += 2 {
		if value := namesAndValues[i+1]; value != "" {
			elements = append(elements, namesAndValues[i]+": "+value)
		}
	}
	return "{" + strings.Join(elements, ", ") + "}"
}
