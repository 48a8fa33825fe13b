package expression

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func tooDeep(at hcl.Range) error {
	return posOf(at).Errorf("the expression is nested more than %d deep", MaxDepth)
}

// checkNesting refuses deep brackets and long runs of signs before the parser sees them. It has no limit of its
// own, and takes kilobytes of stack for each level.
func checkNesting(text []byte) error {
	if len(text) <= MaxDepth {
		return nil
	}
	tokens, _ := hclsyntax.LexExpression(text, "", hcl.InitialPos) // the parser reports the same faults
	// outer holds the depth before each open bracket.
	var outer []int
	depth, signs := 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenMinus, hclsyntax.TokenBang:
			signs++
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace,
			hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			outer = append(outer, depth)
			depth, signs = depth+signs+1, 0
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			if last := len(outer) - 1; last >= 0 {
				depth, outer = outer[last], outer[:last]
			}
			signs = 0
		default:
			signs = 0
		}
		if depth+signs > MaxDepth {
			return tooDeep(token.Range)
		}
	}
	return nil
}
