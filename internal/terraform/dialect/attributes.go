package dialect

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// ARN is the attribute that holds an AWS resource's globally unique name.
const ARN = "arn"

// These are the habits that many providers share. Records store digests of the attributes in the first three lists,
// so a change to one of them, or to its order, needs a migration.
var (
	// IDAttributes are those by which other resources refer to a resource, the most usual first.
	IDAttributes = []string{"id", ARN}
	// ScopeAttributes say where, within one provider configuration, an ID is unique.
	ScopeAttributes = []string{"region", "namespace", "project", "location", "zone", "database", "realm_id", "org_id"}
	// NamingAttributes are those that providers commonly use as the ID.
	NamingAttributes = []string{"name", "path"}
	// PlacementAttributes are those of the ScopeAttributes that may only say where a resource runs: its name may be
	// taken from another of their values.
	PlacementAttributes = []string{"location", "zone"}
	// InheritedAttributes default to the provider block's setting of the same name.
	InheritedAttributes = []string{"project", "region", "zone"}
)

// These tell an import what of a state nobody has chosen.
var (
	// DerivedAttributes may be set, by their schema, but are made from others.
	DerivedAttributes = []string{ARN, "tags_all"}
	// LastingAttributes stay as they are for as long as the resource exists, if the provider computes them.
	LastingAttributes = []string{
		ARN, "unique_id", "uuid", "accessor", "owner_id",
		"create_date", "created_at", "created_date", "creation_date", "creation_time", "creation_timestamp",
	}
)

// PlaceSettings are those of a provider's block that commonly say which service or account it reaches.
var PlaceSettings = []string{"address", "host", "endpoint", "profile", "subscription_id"}

// TracksLatest is the attribute by which a resource stands for whichever revision is the latest.
const TracksLatest = "track_latest"

// ID returns the first of a state's IDAttributes that is set, or "".
func ID(state cty.Value) (id string) {
	for _, name := range IDAttributes {
		id = cmp.Or(id, ctypath.StringAt(state, name))
	}
	return id
}

// HasID reports whether a resource type has any of the IDAttributes.
func HasID(block *tfschema.Block) bool {
	return slices.ContainsFunc(IDAttributes, func(name string) bool { return block.Attribute(name) != nil })
}

// Identifies is false of the empty ID, and of the placeholders that resources without an ID have.
func Identifies(id string) bool { return id != "" && id != "none" && id != "-" && id != "static" }

// ManagesPart reports whether a resource is one of many that each manage a part of what its ID names, such as some of
// a group's members.
func ManagesPart(state cty.Value) bool {
	return slices.ContainsFunc([]string{"exclusive", "exhaustive"}, func(name string) bool {
		return ctypath.ValueAt(state, cty.GetAttrPath(name)).RawEquals(cty.False)
	})
}

// NameTag returns the tag that names a resource in AWS's console, or "".
func NameTag(state cty.Value) string { return ctypath.StringAt(state, "tags", "Name") }

// AccountSources gives, for each fact about the caller's account, the data source and attribute that hold it.
var AccountSources = map[string]struct{ DataSource, Attribute string }{
	"account_id": {"aws_caller_identity", "account_id"},
	"partition":  {"aws_partition", "partition"},
	"region":     {"aws_region", "name"},
}

// GlobalIDs matches the IDs that say which account they are in, as Google's and Azure's do.
var GlobalIDs = regexp.MustCompile(`^(projects|organizations|folders|/subscriptions)/`)

// These match the names of settings in a provider's block.
var (
	// AddressSettings say where the service is.
	AddressSettings = regexp.MustCompile(`(^|_)(url|uri|addr|address|host|hostname|port|endpoints?|server|domain|dir)$`)
	// CredentialSettings hold secrets, which providers often fail to mark as sensitive.
	CredentialSettings = regexp.MustCompile(
		`(token|password|passphrase|secret|secret_id|key|key_pem|jwt|auth|credentials)$`)
	// PublicSettings hold values that the IDs of resources repeat, even if they come from a Secret.
	PublicSettings = regexp.MustCompile(`^(region|zone|location|project|subscription_id|tenant_id)$`)
)
