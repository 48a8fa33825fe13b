package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/docgen"
)

// entry is a condition type or a reason, as users see it.
type entry struct{ Name, Text string }

// conditions holds what the template shows.
type conditions struct {
	Types, Operations, Events []entry
	// Retried and Stopped are the reasons of Synced after which graft does and does not go on by itself.
	Retried, Stopped      []entry
	NotCompared, NoAnswer entry
}

func conditionsPage() (string, error) {
	var c conditions
	for _, folder := range []string{"../../api/managed", "../instance"} {
		paths, err := filepath.Glob(folder + "/*.go")
		if err != nil {
			return "", err
		}
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err == nil {
				err = c.addConstants(file)
			}
			if err != nil {
				return "", fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	for _, list := range [][]entry{c.Types, c.Retried, c.Stopped} {
		slices.SortFunc(list, func(a, b entry) int { return strings.Compare(a.Name, b.Name) })
	}
	return render("conditions.md", "the comments in internal/api/managed and internal/controller/instance", c)
}

func (c *conditions) addConstants(file *ast.File) error {
	var errs []error
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.CONST {
			for _, spec := range decl.Specs {
				spec, comment := spec.(*ast.ValueSpec), decl.Doc
				if decl.Lparen.IsValid() {
					comment = spec.Doc
				}
				errs = append(errs, c.add(spec, comment.Text()))
			}
		}
	}
	return errors.Join(errs...)
}

// lastWord finds the value in "Updating", Operation("Updating") and Operation(xpv2.ReasonCreating).
var lastWord = regexp.MustCompile(`(?:xpv2\.Reason)?(\w+)\W*$`)

// add takes a constant if it is a condition type or a reason. The first paragraph of its comment is its text.
func (c *conditions) add(spec *ast.ValueSpec, comment string) error {
	if len(spec.Values) != 1 {
		return nil
	}
	name, goType, value := spec.Names[0].Name, types.ExprString(spec.Type), types.ExprString(spec.Values[0])
	paragraph, _, _ := strings.Cut(comment, "\n\n")
	text, described := strings.CutPrefix(paragraph, name+" means that ")
	e := entry{Text: docgen.Sentence(text)}
	if match := lastWord.FindStringSubmatch(value); match != nil {
		e.Name = match[1]
	}
	switch {
	case goType == "xpv2.ConditionType":
		c.Types = append(c.Types, e)
	case goType == "xpv2.ConditionReason":
		c.addReason(e)
	case strings.HasPrefix(value, "Operation("):
		c.Operations = append(c.Operations, e)
	case strings.HasPrefix(name, "Event"):
		c.Events = append(c.Events, e)
	default:
		return nil
	}
	if !described {
		return fmt.Errorf("%s needs a comment for the manual that starts with %q", name, name+" means that")
	}
	return nil
}

func (c *conditions) addReason(e entry) {
	switch reason := xpv2.ConditionReason(e.Name); {
	case reason == managed.ReasonNotCompared:
		c.NotCompared = e
	case reason == managed.NoAnswer:
		c.NoAnswer = e
	case len(managed.Resolutions[reason]) > 0, problem.New(reason, "").Within(time.Second).NeedsPerson():
		c.Stopped = append(c.Stopped, e)
	default:
		c.Retried = append(c.Retried, e)
	}
}
