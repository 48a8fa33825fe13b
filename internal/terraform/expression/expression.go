// Package expression parses and evaluates expressions in Terraform's language. It reads nothing itself:
// the caller asks an expression for its references, and gives their values.
package expression

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// MaxLength is the length of the longest expression, in bytes.
const MaxLength = 64 << 10

// Expression is a parsed expression.
type Expression struct {
	// References are the names in the expression, in order and with repeats.
	References []Reference
	// Calls are its calls of providers' functions.
	Calls []ProviderCall

	root hclsyntax.Expression
}

// Pos is a position in an expression. Both numbers count from 1.
type Pos struct{ Line, Column int }

func posOf(r hcl.Range) Pos { return Pos{r.Start.Line, r.Start.Column} }

// Errorf returns a Fault at this position.
func (p Pos) Errorf(format string, args ...any) error {
	return &Fault{Pos: p, Message: fmt.Sprintf(format, args...)}
}

// Fault is an error at a position in an expression. It never quotes a secret.
type Fault struct {
	Pos
	Message string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", f.Line, f.Column, f.Message)
}

// Parse checks an expression's syntax, the form of its names, and its calls of built-in functions.
// The error is a *Fault.
func Parse(source string) (*Expression, error) {
	if len(source) > MaxLength {
		return nil, Pos{1, 1}.Errorf("the expression is longer than the limit of %d KiB", MaxLength>>10)
	}
	text := []byte(source)
	if strings.Contains(source, "<<") {
		text = append(text, '\n') // a heredoc ends with a line, and YAML may have cut the last one's end
	}
	if err := checkNesting(text, hclsyntax.LexExpression); err != nil {
		return nil, err
	}
	root, diags := hclsyntax.ParseExpression(text, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, syntaxFault(source, diags[0])
	}
	e := &Expression{}
	traversals := root.Variables()
	var in instrumenter
	if e.root = in.wrap(root); in.err != nil {
		return nil, in.err
	}
	e.Calls = in.calls
	for _, traversal := range traversals {
		ref, err := referenceOf(traversal)
		if err != nil {
			return nil, err
		}
		e.References = append(e.References, ref)
	}
	return e, nil
}

func syntaxFault(source string, d *hcl.Diagnostic) error {
	fault := faultOf(d, true)
	if d.Subject == nil {
		return fault
	}
	switch first, _ := utf8.DecodeRuneInString(source[min(d.Subject.Start.Byte, len(source)):]); {
	case first == '$':
		fault.Message = "${...} stands only inside a string; write the name alone, or put double quotes around the whole text"
	case first > unicode.MaxASCII && unicode.In(first, unicode.Zs, unicode.Cf):
		fault.Message = fmt.Sprintf("there is the invisible character %U, as pasting can leave; remove it", first)
	}
	return fault
}

// faultOf words one of HCL's diagnostics. Its detail may quote a value, and its summary never does.
func faultOf(d *hcl.Diagnostic, detailed bool) *Fault {
	fault := &Fault{Pos: Pos{1, 1}, Message: d.Summary}
	if d.Subject != nil {
		fault.Pos = posOf(*d.Subject)
	}
	switch {
	case d.Detail == "":
	case detailed:
		fault.Message += ": " + strings.TrimSuffix(strings.Join(strings.Fields(d.Detail), " "), ".")
	default:
		fault.Message += " (the details are left out, as they may quote a secret)"
	}
	return fault
}

func failure(at hcl.Range, summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at}}
}
