package lifecycle

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Name is how the planned values of a new resource name it. The zero Name is that of one which the service names.
type Name struct {
	// Text is equal for two resources of one type and scope that would be one. It is the import ID where that is known.
	Text string

	// attributes are those that Text is made of. The last is the one that says most.
	attributes []string
	// own is set if that is the resource's own name, and not its parent's.
	own bool
	// template spells the import ID, and lookup finds that. identity is set if the values are a whole identity.
	template string
	lookup   *dialect.Lookup
	identity bool
	// inAccount is set if the template needs facts about the caller's account.
	inAccount bool
	// document is the attribute of an attached policy. One in which a read finds nothing is not there.
	document string
}

// NameOf returns the name that planned values give a resource. It calls no provider.
func (r Resource) NameOf(planned cty.Value) Name {
	if r.StateOnly() {
		return Name{}
	}
	attribute := dialect.NameAttribute(r.Type, r.Schema)
	name := r.nameBy(attribute, planned)
	if len(name.attributes) == 0 || !r.hasAll(planned, name.attributes) {
		return Name{}
	}
	name.own = name.last() == attribute
	if name.template != "" {
		name.Text = r.spell(name.template, planned, func(fact string) string { return "$" + fact })
		return name
	}
	var parts []string
	for _, a := range name.attributes {
		parts = append(parts, r.namePart(planned, a))
	}
	name.Text = strings.Join(parts, "/")
	return name
}

func (r Resource) nameBy(attribute string, planned cty.Value) Name {
	if spelling, known := dialect.Of(r.Type).Spellings[r.Type]; known {
		return r.spelledName(spelling, planned)
	}
	identity := r.requiredIdentity()
	given := r.hasAll(planned, identity)
	others := slices.DeleteFunc(slices.Clone(identity), func(a string) bool { return a == attribute })
	parent, document := dialect.AttachedPolicy(r.Type, r.Schema.Block)
	switch {
	case attribute == "" && parent != "":
		return Name{attributes: []string{parent}, identity: slices.Equal(identity, []string{parent}), document: document}
	case given && len(others) < len(identity):
		return Name{attributes: append(others, attribute), identity: true}
	case given && len(identity) > 1:
		// One value alone would be a parent's, and the resource one of its settings, which are always there.
		return Name{attributes: identity, identity: true}
	case attribute == "", slices.Equal(identity, []string{"id"}) && !given:
		return Name{}
	}
	if parent := r.parentAttribute(attribute, planned); parent != "" {
		return Name{attributes: []string{parent, attribute}}
	}
	return Name{attributes: []string{attribute}}
}

func (r Resource) spelledName(spelling dialect.Spelling, planned cty.Value) Name {
	if lookup := spelling.Lookup; lookup != nil {
		return Name{attributes: slices.Sorted(maps.Values(lookup.Arguments)), lookup: lookup}
	}
	for template := range strings.SplitSeq(spelling.ID, " or ") {
		name := Name{template: template}
		os.Expand(template, func(variable string) string {
			if r.ofAccount(variable) {
				name.inAccount = true
			} else {
				name.attributes = append(name.attributes, variable)
			}
			return ""
		})
		if r.hasAll(planned, name.attributes) {
			return name
		}
	}
	return Name{}
}

// Guessed says that nothing tells how the name makes an ID, so a look may hand the provider a malformed one.
func (n Name) Guessed() bool { return n.template == "" && n.lookup == nil && !n.identity }

func (n Name) last() string { return n.attributes[len(n.attributes)-1] }

// ofAccount says whether a template's variable may stand for a fact about the caller's account.
func (r Resource) ofAccount(variable string) bool {
	_, is := dialect.AccountSources[variable]
	return is && dialect.Of(r.Type).GlobalName != ""
}

// spell fills a template in.
func (r Resource) spell(template string, v cty.Value, fact func(name string) string) string {
	return os.Expand(template, func(variable string) string {
		if part := r.namePart(v, variable); part != "" || !r.ofAccount(variable) {
			return part
		}
		return fact(variable)
	})
}

func (r Resource) hasAll(v cty.Value, attributes []string) bool {
	return !slices.ContainsFunc(attributes, func(a string) bool { return r.namePart(v, a) == "" })
}

func (r Resource) namePart(v cty.Value, attribute string) string {
	if dialect.Of(r.Type).ExactNames {
		return ctypath.StringAt(v, attribute)
	}
	return strings.Trim(ctypath.StringAt(v, attribute), "/")
}

func (r Resource) requiredIdentity() (names []string) {
	if r.Schema.Identity == nil {
		return nil
	}
	for _, a := range r.Schema.Identity.Attributes {
		if a.Required {
			names = append(names, a.Name)
		}
	}
	return names
}

// parentAttribute returns the required attribute that is likeliest to say what the resource lives in, or "".
func (r Resource) parentAttribute(name string, planned cty.Value) string {
	// A parent tends to be in the type's name, as the role is in aws_iam_role_policy.
	rank := func(a *tfschema.Attribute) int {
		noun, _, isReference := strings.Cut(a.Name, "_")
		switch {
		case strings.Contains(r.Type, "_"+noun+"_"):
			return 2
		case isReference && (strings.HasSuffix(a.Name, "_id") || strings.HasSuffix(a.Name, "_name")), a.Name == "parent":
			return 1
		}
		return 0
	}
	parents := slices.DeleteFunc(slices.Clone(r.Schema.Block.Attributes), func(a *tfschema.Attribute) bool {
		value := r.namePart(planned, a.Name)
		return !a.Required || a.Sensitive || a.Name == name || value == "" || strings.ContainsAny(value, "{\n") || rank(a) == 0
	})
	if len(parents) == 0 {
		return ""
	}
	return slices.MaxFunc(parents, func(a, b *tfschema.Attribute) int { return cmp.Compare(rank(a), rank(b)) }).Name
}
