package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// A secret in a plain attribute can turn up in the state of another object, which was never given it: a data source,
// or an object that adopts the resource. Digests let that object know the value without holding it.

// Echoes returns, sorted, the digests of the values in v's hidden attributes that hold a secret.
func (s *Screen) Echoes(v cty.Value, public string) (digests []string) {
	if len(s.Hidden) == 0 {
		return nil
	}
	reveals := s.echoTest(v, public)
	for path, text := range distinctStrings(v) {
		if !s.marks(ctypath.Attribute(path)) && s.Covers(path) && reveals(path, text) {
			digests = append(digests, digest(text))
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// Recognize takes each value of v whose digest is known for a secret, and reports whether there was one.
func (s *Screen) Recognize(v cty.Value, known func(digest string) bool) (found bool) {
	for _, text := range distinctStrings(v) {
		if known(digest(text)) {
			s.Secrets.Add(text)
			found = true
		}
	}
	return found
}

// distinctStrings yields the strings in v that are too long to equal another by chance.
func distinctStrings(v cty.Value) iter.Seq2[cty.Path, string] {
	return func(yield func(cty.Path, string) bool) {
		if v == cty.NilVal {
			return
		}
		for path, leaf := range cty.DeepValues(v) {
			if text, ok := Leaf(leaf); ok && leaf.Type() == cty.String && len(text) >= distinct && !yield(path, text) {
				return
			}
		}
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return hex.EncodeToString(sum[:16])
}
