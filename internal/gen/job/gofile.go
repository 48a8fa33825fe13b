package job

import (
	"fmt"
	"go/build/constraint"
	"strings"

	"github.com/graft-k8s/graft/internal/gen/gosource"
)

// GoPreamble returns what stands before a generated file's package clause: the build constraint that hides it from
// generators, the header, and the mark. A file may have one constraint, so the header's is joined to it.
func GoPreamble(header string) string {
	var builds constraint.Expr = &constraint.NotExpr{X: &constraint.TagExpr{Tag: gosource.GeneratedTag}}
	var rest, older []string
	joined := false
	join := func(line string) {
		if expr, err := constraint.Parse(line); err == nil && expr.String() != "!"+gosource.GeneratedTag {
			builds = &constraint.AndExpr{X: builds, Y: expr}
		}
	}
	for line := range strings.SplitSeq(header, "\n") {
		switch _, err := constraint.Parse(line); {
		case err != nil:
			rest = append(rest, line)
		case constraint.IsGoBuild(line):
			join(line)
			joined = true
		default:
			older = append(older, line)
		}
	}
	// As for the go command, "// +build" lines count only where there is no "//go:build" line.
	for i := 0; i < len(older) && !joined; i++ {
		join(older[i])
	}
	return fmt.Sprintf("//go:build %s\n\n%s\n\n%s\n", builds, strings.Join(rest, "\n"), GeneratedBy)
}
