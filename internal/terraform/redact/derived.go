package redact

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// A provider that is given a secret in an attribute which it does not mark as sensitive takes no care of it. It may
// convert, compress or hash it into any attribute that it computes, and no search for the text would find that.
// So of what it computes, only names, numbers and times are shown.

// given is what a resource's configuration holds.
type given struct {
	block *tfschema.Block
	// attributes are those that it sets, by ctypath.Attribute name, and public has their values that are not secret.
	attributes map[string]bool
	public     []string
	// values are those inside its secrets that are documents.
	values []string
	// unmarked are its secrets in attributes that the provider does not mark.
	unmarked []string
}

// NoteConfig tells the screen what the provider is given. Call it once the screen knows which of that is secret.
func (s *Screen) NoteConfig(block *tfschema.Block, config cty.Value) {
	if s.given = nil; len(s.sensitive) == 0 && len(s.Hidden) == 0 {
		return
	}
	g, marked := &given{block: block, attributes: map[string]bool{}}, block.SensitivePaths(config)
	for path, leaf := range cty.DeepValues(config) {
		text, ok := Leaf(leaf)
		if !ok {
			continue
		}
		if g.attributes[ctypath.Attribute(path)] = true; !s.Covers(path) {
			g.public = append(g.public, text)
			continue
		}
		if g.values = append(g.values, valuesIn(text)...); !ctypath.Overlaps(marked, path) {
			g.unmarked = append(g.unmarked, text)
		}
	}
	s.given = g
}

// derivedTest returns a test for the values of the resource v that may have been made from a secret of its configuration.
func (s *Screen) derivedTest(v cty.Value, public string) func(path cty.Path, text string) bool {
	g := s.given
	if g == nil || len(g.values)+len(g.unmarked) == 0 {
		return func(cty.Path, string) bool { return false }
	}
	public += "\n" + strings.Join(g.public, "\n")
	values := Set{values: map[string]struct{}{}}
	for _, value := range g.values {
		if !strings.Contains(public, value) {
			values.values[value] = struct{}{}
		}
	}
	quotes := values.detector()
	known := public + "\n" + dialect.ID(v)
	return func(path cty.Path, text string) bool {
		switch name := ctypath.Attribute(path); {
		case g.attributes[name]:
			return false
		case quotes(text):
			return true
		case len(g.unmarked) == 0 || len(text) <= 3 || text == "true" || text == "false":
			return false
		case slices.Contains(dialect.IDAttributes, name) || !computed(g.block, name) || strings.Contains(known, text):
			return false
		}
		partOf := func(secret string) bool { return strings.Contains(secret, text) }
		return !isName(text, known) || slices.ContainsFunc(g.unmarked, partOf)
	}
}

// computed says whether the provider may fill an attribute in.
func computed(block *tfschema.Block, attribute string) bool {
	for name := range strings.SplitSeq(attribute, ".") {
		if block == nil {
			return false
		}
		if a := block.Attribute(name); a != nil && a.Computed {
			return true
		}
		block, _ = block.Inner(name)
	}
	return false
}

var (
	nameLike = regexp.MustCompile(`^[\w.:/*-]{1,256}$`)
	// encoded matches what hashes and base64 have, and names do not: a long run with no separator.
	encoded = regexp.MustCompile(`[A-Za-z0-9]{24,}|^[A-Za-z0-9/]*[A-Z][A-Za-z0-9/]{22,}$`)
)

// isName says whether a text looks like a name, an address, a number or a time. Its parts that are known do not count.
func isName(text, known string) bool {
	if _, err := time.Parse(time.RFC3339, text); err == nil {
		return true
	}
	unknown := func(run string) bool { return !strings.Contains(known, run) }
	return nameLike.MatchString(text) && !slices.ContainsFunc(encoded.FindAllString(text, -1), unknown)
}
