package dialect

import (
	"regexp"
	"strings"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Qualifier is an attribute that says where a resource is, and that an import takes as a part of its ID.
type Qualifier struct {
	Attribute string
	// onlyType limits the qualifier to one type, and description to attributes whose description begins so.
	onlyType, description string
	// format has the ID as $id and the attribute's value as $value.
	format string
	// qualified matches an ID that is qualified already.
	qualified *regexp.Regexp
}

var awsQualifiers = []Qualifier{
	{
		Attribute: "event_bus_name", onlyType: "aws_cloudwatch_event_rule",
		format: "$value/$id", qualified: regexp.MustCompile(`/`),
	},
	{
		// Before release 6, and for a few global types, an attribute of this name means something else.
		Attribute: "region", description: "Region where this resource will be",
		format: "$id@$value", qualified: regexp.MustCompile(`@[a-z]{2,4}(-[a-z]+)+-\d{1,2}$`),
	},
}

// Qualifiers returns those that apply to a resource type with this schema.
func Qualifiers(resourceType string, block *tfschema.Block) (found []Qualifier) {
	for _, q := range Of(resourceType).qualifiers {
		a := block.Attribute(q.Attribute)
		if a != nil && (q.onlyType == "" || q.onlyType == resourceType) && strings.HasPrefix(a.Description, q.description) {
			found = append(found, q)
		}
	}
	return found
}

// Qualify adds the attribute's value to an import ID, unless the value is empty or the ID has one already.
func (q Qualifier) Qualify(id, value string) string {
	if value == "" || q.qualified.MatchString(id) {
		return id
	}
	return strings.NewReplacer("$id", id, "$value", value).Replace(q.format)
}

// Cut undoes Qualify for a qualifier that ends an ID, as a region does. end is "" if the ID has none such.
func (q Qualifier) Cut(id string) (rest, end string) {
	if !strings.HasPrefix(q.format, "$id") {
		return id, ""
	}
	end = q.qualified.FindString(id)
	return strings.TrimSuffix(id, end), end
}
