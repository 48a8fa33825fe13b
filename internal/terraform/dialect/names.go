package dialect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Spelling says how the values of a new resource make its import ID. A type needs one only if that is neither its
// name nor its identity.
type Spelling struct {
	// ID has $attribute for a value of the resource, or for one of the AccountSources. " or " parts alternatives, of
	// which the first that has all its values counts.
	ID string
	// Lookup stands in for ID where the service assigns that.
	Lookup *Lookup
	// Gone is set for a type whose read also finds a resource that is deleted or unset. It recognizes such a state.
	Gone func(state cty.Value) bool
}

// Lookup is a data source that finds a resource by its name.
type Lookup struct {
	Type string
	// Arguments has the resource's attribute for each of the data source's.
	Arguments map[string]string
	// ID is the data source's attribute that holds the import ID.
	ID string
}

// NameAttribute returns the attribute in which a configuration gives the resource a name of its own, or "".
// One that names a parent does not count: aws_lambda_function has a function_name of its own, and aws_lambda_function_url not.
func NameAttribute(resourceType string, s *tfschema.Schema) string {
	var nouns, candidates []string
	for rest, ok := resourceType, true; ok; {
		if _, rest, ok = strings.Cut(rest, "_"); ok {
			nouns = append(nouns, rest)
		}
	}
	candidates = append(candidates, "name")
	for _, suffix := range []string{"_name", "_identifier", "_id"} {
		for _, noun := range nouns {
			candidates = append(candidates, noun+suffix)
		}
	}
	if s.Identity != nil {
		// Elsewhere such an attribute is the content, as a policy's is.
		candidates = append(candidates, slices.DeleteFunc(nouns, func(noun string) bool {
			return !s.Identity.Type().HasAttribute(noun)
		})...)
	}
	for _, name := range append(candidates, "identifier", "username", "path") {
		if a := s.Block.Attribute(name); a != nil && a.Type == cty.String && (a.Required || a.Optional) && !a.Sensitive {
			return name
		}
	}
	return ""
}

// policyDocuments matches the attributes that hold the text of a policy.
var policyDocuments = regexp.MustCompile(`(^|_)polic(y|ies)(_document)?$`)

// AttachedPolicy returns the two attributes of a type that is the one policy of another resource, such as a bucket's.
// That resource's name is then its own. For other types both are "".
func AttachedPolicy(resourceType string, block *tfschema.Block) (parent, document string) {
	for _, a := range block.Attributes {
		switch {
		case !a.Required:
		case a.Type == cty.String && document == "" && policyDocuments.MatchString(a.Name):
			document = a.Name
		case a.Type == cty.String && parent == "":
			parent = a.Name
		default:
			return "", ""
		}
	}
	if parent == "" || document == "" || !strings.HasSuffix(resourceType, "_policy") {
		return "", ""
	}
	return parent, document
}

var (
	// takeoverTypes stand for something that is always there.
	takeoverTypes = regexp.MustCompile(`_default(_|$)|_(settings?|accepter|exclusive)$`)
	// takeoverSwitches ask for an existing resource to be taken over.
	takeoverSwitches = regexp.MustCompile(`^((allow|force)_)?(overwrite|adopt)(_existing|_on_create)?$`)
)

// TakesOver says whether a create with these values is meant to take over what is there.
func TakesOver(resourceType string, block *tfschema.Block, v cty.Value) bool {
	switches, listed := Of(resourceType).takeovers[resourceType]
	if listed && len(switches) == 0 || takeoverTypes.MatchString(resourceType) {
		return true
	}
	return slices.ContainsFunc(block.Attributes, func(a *tfschema.Attribute) bool {
		on := a.Type == cty.Bool && ctypath.ValueAt(v, cty.GetAttrPath(a.Name)).RawEquals(cty.True)
		return on && (takeoverSwitches.MatchString(a.Name) || slices.Contains(switches, a.Name))
	})
}

// CreationTimes matches the attributes that say when a resource was made.
var CreationTimes = regexp.MustCompile(`^creat(e|ed|ion)_(at|on|date|time|timestamp|date_time)$`)
