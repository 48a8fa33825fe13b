package dialect

import (
	"slices"
	"strings"
)

// DisableInstanceMetadata is the variable that, set to true, keeps AWS's SDK from falling back on the node's role.
// Many providers link that SDK.
const DisableInstanceMetadata = "AWS_EC2_METADATA_DISABLED"

// identityPrefixes begin the variables through which clouds give a pod its identity.
var identityPrefixes = []string{"AWS_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "ARM_", "AZURE_"}

// IsIdentityVariable reports whether an environment variable may give the named provider its credentials.
func IsIdentityVariable(provider, variable string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
	return hasPrefix(strings.ToUpper(provider)+"_") || slices.ContainsFunc(identityPrefixes, hasPrefix)
}
