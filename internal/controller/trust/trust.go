// Package trust keeps track of which values of a provider configuration lead to the same account.
//
// An account is known by the digest of the values under which a resource was made. New values may point at another
// one, where a read would miss the resource or find a namesake. They are trusted once a read under them has found one
// of the account's resources as recorded, or a person has accepted them.
package trust

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// ConfigHash returns the digest of a configuration's values. It is that of no provider release in particular, as
// attributes that are not set do not count. It is empty for a provider that takes no configuration, as it is in a
// record that does not know its account.
func ConfigHash(c plugin.Config) string {
	if c.Value == cty.NilVal || len(c.Value.Type().AttributeTypes()) == 0 {
		return ""
	}
	parts := slices.Clone(c.Env)
	if c.Ephemeral != nil {
		// An ephemeral value counts by its expression.
		parts = append(parts, c.Ephemeral.Key)
	}
	for path, leaf := range cty.DeepValues(c.Value) {
		if text, ok := redact.Leaf(leaf); ok {
			parts = append(parts, ctypath.String(path), text)
		}
	}
	return record.Hash(parts...)
}

// Level says how far a configuration's present values can be trusted to lead to a resource.
type Level uint8

// The levels.
const (
	Doubted Level = iota
	// Accepted is a person's word. A resource that is then found belongs to the new account.
	Accepted
	Proven
)

// format numbers the layout of a statement.
const format = 1

// statement is all that is stored for one configuration. It is about one set of values, and stays true of those
// whatever the configuration has later.
type statement struct {
	Format int    `json:"format"`
	Values string `json:"values"`
	// Proven are accounts that are the same as that of Values, and Accepted those that a person has given up for it.
	Proven   []string `json:"proven,omitempty"`
	Accepted []string `json:"accepted,omitempty"`
}

func (s statement) level(values, account string) Level {
	switch {
	case account == values, s.Values == values && slices.Contains(s.Proven, account):
		return Proven
	case s.Values == values && slices.Contains(s.Accepted, account):
		return Accepted
	}
	return Doubted
}

// sameAs returns the accounts that are known to be one with this account, itself included.
func (s statement) sameAs(account string) []string {
	if account == s.Values && s.Values != "" || slices.Contains(s.Proven, account) {
		return append(slices.Clone(s.Proven), s.Values)
	}
	return []string{account}
}

// about returns the statement if it is about these values, and else an empty one that is.
func (s statement) about(values string) statement {
	if s.Values == values {
		return s
	}
	return statement{Format: format, Values: values}
}

func (s statement) withProof(values, account string) statement {
	next := s.about(values)
	next.Proven = slices.Compact(slices.Sorted(slices.Values(slices.Concat(next.Proven, s.sameAs(account)))))
	return next
}
