package expression

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func tooDeep(at hcl.Range) error {
	return posOf(at).Errorf("the expression is nested more than %d deep", MaxDepth)
}

// maxChain bounds the conditionals and splats in a row, for each of which the parser goes one level deeper.
// Tokens cannot tell a row from neighbours on separate lines, so the exact depth is checked after parsing.
const maxChain = 10 * MaxDepth

// lexer is hclsyntax.LexExpression or hclsyntax.LexTemplate.
type lexer func(text []byte, filename string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// checkNesting refuses deep brackets and directives, and long runs of signs, conditionals and splats, before the
// parser sees them. It has no limit of its own, and takes kilobytes of stack for each level.
func checkNesting(text []byte, lex lexer) error {
	if len(text) <= MaxDepth {
		return nil
	}
	tokens, _ := lex(text, "", hcl.InitialPos) // the parser reports the same faults
	type level struct{ depth, chain int }
	// outer holds the level before each open bracket.
	outer := []level{{}}
	now, signs, directives, previous := level{}, 0, 0, hclsyntax.TokenNil
	for _, token := range tokens {
		run := signs
		switch signs = 0; token.Type {
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			signs = run
			continue
		case hclsyntax.TokenMinus, hclsyntax.TokenBang:
			signs = run + 1
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace,
			hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			outer = append(outer, now)
			now.depth += run + 1
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			if last := len(outer) - 1; last > 0 {
				now, outer = outer[last], outer[:last]
			}
			if previous == hclsyntax.TokenStar {
				now.chain++
			}
		case hclsyntax.TokenQuestion:
			now.chain++
		case hclsyntax.TokenComma:
			now.chain = outer[len(outer)-1].chain
		case hclsyntax.TokenIdent:
			if previous == hclsyntax.TokenTemplateControl {
				directives = max(0, directives+directiveSteps[string(token.Bytes)])
			}
		}
		if previous = token.Type; now.depth+signs+directives > MaxDepth || now.chain > maxChain {
			return tooDeep(token.Range)
		}
	}
	return nil
}

var directiveSteps = map[string]int{"if": 1, "for": 1, "endif": -1, "endfor": -1}
