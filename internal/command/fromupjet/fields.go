package fromupjet

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/command/fromupjet/checkout"
)

// roleOf tells by its shape what a key of forProvider is for.
func roleOf(key string, p props) fieldtree.Role {
	has := func(name string) bool {
		_, ok := inner(p).Properties[name]
		return ok
	}
	switch {
	case has("matchControllerRef"):
		return fieldtree.RoleSelector
	case has("name") && inner(p).Properties["policy"].Properties["resolution"].Type != "":
		return fieldtree.RoleReference
	case strings.HasSuffix(key, naming.SecretSuffix) && slices.Contains(inner(p).Required, "name") &&
		len(inner(p).Properties) <= 3:
		return fieldtree.RoleSecret
	}
	return fieldtree.RoleValue
}

// fieldFor finds the field that a key stands for, however it is capitalized.
func fieldFor(t *fieldtree.Type, key string) *fieldtree.Field {
	var alike *fieldtree.Field
	for _, f := range t.Fields {
		if f.Name == key {
			return f
		}
		if fold(f.TerraformName) == fold(key) {
			alike = f
		}
	}
	return alike
}

// deriveFields walks each version beside the type's fields, so that the newest has the last word.
func (d *deriver) deriveFields(k *upjetKind) {
	k.references = map[string]*upjetReference{}
	for _, v := range k.versions() {
		w := fieldWalker{kind: k, version: v, embeds: map[string]embedding{}}
		if d.source != nil {
			w.stated = d.source.References[checkout.Version{GroupKind: groupKind(v.crd), Name: v.Name}]
		}
		w.walk(k.plain.Tree(), pathPrefix{}, v.atProvider, fieldtree.InStatus)
		w.walk(k.plain.Tree(), pathPrefix{}, v.forProvider, fieldtree.InSpec)
		w.chooseShape()
	}
}

type fieldWalker struct {
	kind    *upjetKind
	version *upjetVersion
	// stated holds the references that the source gives for this version.
	stated map[string]checkout.Reference
	// embeds holds, by path, the lists of objects.
	embeds map[string]embedding
}

// pathPrefix is the path of an object in Terraform's spelling and the API's, each with a dot at its end unless it
// is empty.
type pathPrefix struct{ terraform, api string }

type embedding struct{ inUpjet, bySchema bool }

func (w *fieldWalker) set(path string, edit func(*config.Field)) {
	settings := &w.kind.settings
	if settings.Fields == nil {
		settings.Fields = map[string]config.Field{}
	}
	f := settings.Fields[path]
	edit(&f)
	settings.Fields[path] = f
}

// walk passes over the keys that the type has no field for: verify reports them.
func (w *fieldWalker) walk(t *fieldtree.Type, at pathPrefix, object props, in fieldtree.Section) {
	for _, key := range slices.Sorted(maps.Keys(object.Properties)) {
		p := object.Properties[key]
		f, role := fieldFor(t, key), roleOf(key, p)
		switch {
		case f != nil && (role == fieldtree.RoleValue || f.Type.Inner().Base == fieldtree.Object):
			w.value(f, at, key, p, in)
		case role == fieldtree.RoleSecret:
			w.secret(t, at.terraform, key)
		case role != fieldtree.RoleValue:
			w.reference(t, at, object, key, role)
		case in == fieldtree.InSpec:
			w.added(t, at.terraform, key, p)
		}
	}
}

func (w *fieldWalker) value(f *fieldtree.Field, at pathPrefix, key string, p props, in fieldtree.Section) {
	path := at.terraform + f.TerraformName
	if key != f.Name {
		w.set(path, func(s *config.Field) { s.Name = key })
	}
	if in == fieldtree.InSpec && f.Input && f.Sensitive {
		w.set(path, func(s *config.Field) { s.Literal = true })
		w.kind.note(InTheClear, "%s", path)
	}
	switch t := f.Type.Inner(); {
	case t.Base == fieldtree.Number && inner(p).Type == "integer":
		w.set(path, func(s *config.Field) { s.Integer = true })
	case t.Base == fieldtree.Object:
		if f.Type.Base.IsSequence() && f.Type.Elem == t {
			w.embeds[path] = embedding{inUpjet: p.Type == "object", bySchema: f.Type.Singleton}
		}
		w.walk(t, pathPrefix{path + ".", at.api + key + "."}, inner(p), in)
	}
}

func (w *fieldWalker) secret(t *fieldtree.Type, prefix, key string) {
	f := fieldFor(t, strings.TrimSuffix(key, naming.SecretSuffix))
	if f == nil || !f.Input || f.SecretField == key {
		return
	}
	w.set(prefix+f.TerraformName, func(s *config.Field) {
		if s.Sensitive = !f.Sensitive; key != f.Name+naming.SecretSuffix {
			s.SecretField = key
		}
	})
}

// These match the descriptions of the two sorts of field that Upjet's providers add to a type.
var (
	injectedText  = regexp.MustCompile(`\binjected field\b`)
	generatedText = regexp.MustCompile(`(?i)\bgenerated\b[^.]*?\b(\w+)SecretRef\b`)
)

// added takes up a key that is no attribute. Any other than these two may matter, so it is not passed over in silence.
func (w *fieldWalker) added(t *fieldtree.Type, prefix, key string, p props) {
	description := oneLine(p.Description)
	if p.Type == "string" && prefix != "" && injectedText.MatchString(description) {
		w.set(strings.TrimSuffix(prefix, "."), func(s *config.Field) { s.IgnoredKey = key })
	}
	if m := generatedText.FindStringSubmatch(description); m != nil && p.Type == "boolean" && fieldFor(t, m[1]) != nil {
		w.set(prefix+fieldFor(t, m[1]).TerraformName, func(s *config.Field) { s.GenerateField = key })
	}
}

// chooseShape finds whether the version embeds singleton lists and, if so,
// for which lists Upjet and the schema disagree.
func (w *fieldWalker) chooseShape() {
	for _, e := range w.embeds {
		if e.inUpjet {
			w.version.shape = config.SingletonsEmbedded
			break
		}
		if e.bySchema {
			w.version.shape = config.SingletonsAsLists
		}
	}
	if w.version.shape != config.SingletonsEmbedded {
		return
	}
	for path, e := range w.embeds {
		if e.inUpjet != e.bySchema {
			w.set(path, func(s *config.Field) { s.Singleton = new(e.inUpjet) })
		}
	}
}
