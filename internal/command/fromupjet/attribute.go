package fromupjet

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

var (
	mentionsARN  = regexp.MustCompile(`\bARNs?\b|Amazon Resource Name`)
	mentionsID   = regexp.MustCompile(`(?i)\b(ids?|identifiers?)\b`)
	mentionsName = regexp.MustCompile(`(?i)\bnames?\b`)
)

// guessAttribute picks the attribute of the target that a reference takes, which only Upjet's Go code
// states. Even a field that is called after one, as kms_key_arn is, sometimes takes another.
func guessAttribute(r *upjetReference, target *upjetKind) string {
	name := r.field.TerraformName
	if r.field.Type.Base.IsSequence() {
		name = strings.TrimSuffix(name, "s")
	}
	summary, _, _ := strings.Cut(r.description, ". ")
	mayTakeARN := target.offers(dialect.ARN) && !strings.HasSuffix(name, "name")
	describedAsARN := mentionsARN.MatchString(summary) && !mentionsID.MatchString(summary)
	if mayTakeARN && describedAsARN && !strings.HasSuffix(name, dialect.ARN) {
		return dialect.ARN
	}
	for suffix, more := name, true; more && suffix != "id"; _, suffix, more = strings.Cut(suffix, "_") {
		if target.offers(suffix) {
			return suffix
		}
	}
	stem, isID := strings.CutSuffix("_"+name, "_id")
	namesTarget := stem == "" || strings.HasSuffix(target.plain.TerraformName, lastWord(stem))
	if longer := target.attributeAround(name); longer != "" && !namesTarget {
		return longer
	}
	externalName := ""
	if e := target.settings.ExternalName; e != nil {
		externalName = e.Attribute
	}
	switch {
	case isID && target.offers("id"):
		return "id"
	case externalName == "" && target.offers("name") && mentionsName.MatchString(summary):
		return "name"
	case externalName == "" && mayTakeARN && !namesTarget && !mentionsID.MatchString(lastWord(name)):
		// A field such as endpoint can point at several sorts of resource, which takes an ARN.
		return dialect.ARN
	}
	// Upjet's default is the external name.
	return cmp.Or(externalName, "id")
}

func lastWord(name string) string { return name[strings.LastIndexByte(name, '_')+1:] }

// offers reports whether a reference may take an attribute. One that itself refers to this kind is some other object's.
func (k *upjetKind) offers(attribute string) bool {
	f, r := k.plain.Tree().Field(attribute), k.references[attribute]
	return f != nil && f.Type.Base.IsScalar() && f.Type.Base != fieldtree.Bool && !f.Sensitive &&
		(r == nil || r.kind != k.kind)
}

// attributeAround returns the first attribute that starts or ends with name, or "".
func (k *upjetKind) attributeAround(name string) string {
	for _, f := range k.plain.Tree().Fields {
		around := strings.HasSuffix(f.TerraformName, "_"+name) || strings.HasPrefix(f.TerraformName, name+"_")
		if around && k.offers(f.TerraformName) {
			return f.TerraformName
		}
	}
	return ""
}
