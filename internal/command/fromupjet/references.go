package fromupjet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/command/fromupjet/checkout"
)

// upjetReference is what a CRD says about one field's reference.
type upjetReference struct {
	field *fieldtree.Field
	// name and description are those of the field in the CRD.
	name, description       string
	group, kind             string
	refField, selectorField string
	// stated is nil where there are only CRDs.
	stated *checkout.Reference
}

// referenceText matches the description that Upjet generates for references and selectors.
var referenceText = regexp.MustCompile(
	`(?:References? to|Selector for)(?: a)?(?: list of)? (\w+)(?: in ([\w-]+))? to populate (\w+)`)

func (w *fieldWalker) reference(t *fieldtree.Type, at pathPrefix, object props, key string, role fieldtree.Role) {
	m := referenceText.FindStringSubmatch(oneLine(object.Properties[key].Description))
	if m == nil {
		return
	}
	f := fieldFor(t, m[3])
	if f == nil || !f.CanRefer() {
		return
	}
	path := at.terraform + f.TerraformName
	r := cmp.Or(w.kind.references[path], &upjetReference{field: f})
	w.kind.references[path] = r
	r.name, r.description = m[3], object.Properties[m[3]].Description
	r.group, r.kind = cmp.Or(m[2], w.kind.group), m[1]
	if stated, ok := w.stated[at.api+r.name]; ok {
		r.stated = &stated
	}
	if role == fieldtree.RoleSelector {
		r.selectorField = key
	} else {
		r.refField = key
	}
}

func (d *deriver) deriveReferences(k *upjetKind) {
	for _, path := range slices.Sorted(maps.Keys(k.references)) {
		r := k.references[path]
		resolve := d.guessReference
		if r.stated != nil {
			resolve = d.statedReference
		}
		ref, doubt := resolve(r)
		if ref.TerraformName == "" {
			k.note(GuessedRef, "%s has no reference, as no type is known for %s", path, r.kind)
			continue
		}
		if doubt != "" {
			k.note(GuessedRef, "%s takes %s of %s%s", path, ref.Target(), ref.TerraformName, doubt)
		}
		ref.Attribute = unless(ref.Attribute, "id")
		ref.RefField = unless(r.refField, naming.RefFieldName(r.name, r.field.Type.Base.IsSequence()))
		ref.SelectorField = unless(r.selectorField, r.name+naming.SelectorSuffix)
		if k.settings.References == nil {
			k.settings.References = map[string]config.Reference{}
		}
		k.settings.References[path] = ref
	}
}

// statedReference returns what the source says. Where that is not enough, doubt continues the note about it.
func (d *deriver) statedReference(r *upjetReference) (ref config.Reference, doubt string) {
	stated, target := r.stated, d.byType[r.stated.TerraformName]
	if target == nil {
		return ref, ""
	}
	ref = config.Reference{
		TerraformName: stated.TerraformName, Attribute: terraformPath(target.plain.Tree(), stated.Attribute),
		TrimPrefix: stated.TrimPrefix, Prefix: stated.Prefix,
	}
	switch {
	case stated.ComputedBy != "":
		doubt = "; Upjet takes what " + stated.ComputedBy + " computes"
	case ref.Attribute != "":
	// Upjet gives a type that has no id its external name as one.
	case stated.ExternalName || strings.EqualFold(stated.Attribute, "id"):
		if ref.Attribute, ref.TrimPrefix = target.nameAttribute(); ref.Attribute == "" {
			ref.Attribute = terraformPath(target.plain.Tree(), "id")
			doubt = "; Upjet takes the external name, which its code computes"
		}
	default:
		doubt = "; Upjet takes " + stated.Attribute + ", which this version of the provider does not have"
	}
	if ref.Attribute == "" {
		ref.Attribute = guessAttribute(r, target)
	}
	return ref, doubt
}

// guessReference goes by the CRDs alone, which name the target's kind and not the attribute.
func (d *deriver) guessReference(r *upjetReference) (ref config.Reference, doubt string) {
	target, served := d.target(r)
	if target == nil {
		return ref, ""
	}
	if doubt = ", by its name and description"; !served {
		doubt = ", which the CRDs do not have; include it to use the reference"
	}
	return config.Reference{TerraformName: target.plain.TerraformName, Attribute: guessAttribute(r, target)}, doubt
}

// unless leaves out a setting that is at its default.
func unless(value, byDefault string) string {
	if value == byDefault {
		return ""
	}
	return value
}

// target finds the kind that is referred to. One from another package of a provider family is found by its name alone.
func (d *deriver) target(r *upjetReference) (target *upjetKind, served bool) {
	for _, k := range d.kinds {
		if k.kind == r.kind && (k.group == r.group || k.group == config.RootGroup) {
			return k, true
		}
	}
	best := 0.0
	for _, plain := range d.plain.Kinds {
		if score := nameScore(r.group, r.kind, plain.TerraformName); score >= suffixScore && score > best {
			target, best = &upjetKind{group: r.group, kind: r.kind, plain: plain}, score
		}
	}
	return target, false
}
