package kind

import (
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// modePhrases stand between the kind and the type in the first sentence of a schema's description.
// Released CRDs have that sentence too.
var modePhrases = [...]string{
	tfschema.Managed:   "a resource of the Terraform type ",
	tfschema.Data:      "a read-only view of the Terraform data source ",
	tfschema.Ephemeral: "a way to open the Terraform ephemeral resource ",
}

// modulePhrase stands before the module's name.
const modulePhrase = "a call of the Terraform module "

// DescribedType returns the TerraformName in the description of a kind's schema, or "" if graft did not write it.
// It serves where TerraformResourceAnnotation is gone, as under Crossplane, which keeps only a CRD's spec.
func DescribedType(description string) string {
	sentence, _, _ := strings.Cut(description, "\n")
	kind, rest, _ := strings.Cut(sentence, " is ")
	prefixes := map[string]string{modulePhrase: config.ModulePrefix}
	for mode, phrase := range modePhrases {
		prefixes[phrase] = tfschema.Mode(mode).Prefix()
	}
	for phrase, prefix := range prefixes {
		rest, begins := strings.CutPrefix(rest, phrase)
		name, ends := strings.CutSuffix(rest, ".")
		if begins && ends && name != "" && !strings.Contains(kind+name, " ") {
			return prefix + name
		}
	}
	return ""
}
