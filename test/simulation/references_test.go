package simulation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

const (
	connectionSuffix = "-connection"
	// connectionKey holds the resource's secret.
	connectionKey = "attribute.secret"
)

// anyReferent returns another item of the object's namespace. Most are earlier ones, so that cycles are rare.
func (w *world) anyReferent(s *subject) *subject {
	others := slices.DeleteFunc(slices.Clone(w.subjects), func(other *subject) bool {
		return other == s || other.namespace != s.namespace || !other.is(itemType)
	})
	if len(others) == 0 {
		return s
	}
	return others[min(w.draw.IntN(len(others)), w.draw.IntN(len(others)))]
}

// wire gives the object one reference, of any sort, in place of those that it has.
func (w *world) wire(s *subject, obj *managed.Object, p *parameters) {
	referent := w.anyReferent(s)
	note := func(format string, args ...any) {
		obj.Spec.ValuesFrom = []managed.ValueFrom{{Field: "note", Expression: fmt.Sprintf(format, args...)}}
	}
	obj.Spec.ValuesFrom, obj.Spec.DependsOn, p.ParentRef, p.ParentSelector = nil, nil, nil, nil
	switch w.draw.IntN(13) {
	case 0, 1, 2:
		p.ParentRef = &xpv2.Reference{Name: referent.name}
	case 3:
		p.ParentSelector = &xpv2.Selector{MatchLabels: map[string]string{shardLabel: oneOf(w.draw, slots[:]...)}}
	case 4:
		obj.Spec.DependsOn = []string{itemType + "." + referent.name}
	case 5:
		note("%s.%s.value", itemType, referent.name)
	case 6:
		note("%s.%s.secret", itemType, referent.name)
	case 7:
		note("%s.%s.value", dataType, w.subjects[len(w.subjects)-1].name)
	case 8:
		note("configmap.%s.%s", settingsConfigMap, personsKey)
	case 9:
		note("secret.%s[%q]", referent.name+connectionSuffix, connectionKey)
	case 10, 11:
		w.wireZone(s, obj, referent)
	}
}

// resolved is what an object's spec comes to, with the values of other objects as their records have them.
// An empty value is one that the spec leaves open.
type resolved struct {
	values
	referents []*subject
	// missing is set if an input is not there, and leaving if one comes from an object that is being deleted.
	missing, leaving bool
}

var interpolation = regexp.MustCompile(`\$\{[^}]*\}`)

func (w *world) resolve(s *subject) (in resolved) {
	obj := s.object()
	p := parametersOf(obj)
	in.value, in.zone, in.lock = p.Value, p.Zone, p.Lock
	stateOf := func(name string) *storedState {
		referent := w.subjectNamed(name)
		r := w.recordOf(referent)
		if referent == s || referent.namespace != s.namespace || referent.object() == nil ||
			!r.usable() || !w.belongs(referent) {
			in.missing = true
			return &storedState{}
		}
		in.referents, in.leaving = append(in.referents, referent), in.leaving || w.leaves(referent, nil)
		return r.State
	}
	secret := func(name, dataKey string) string {
		found := stored[*corev1.Secret](&w.store, key{secrets, s.namespace, name})
		if found == nil {
			in.missing = true
			return ""
		}
		return string(found.Data[dataKey])
	}
	if p.ParentRef != nil {
		in.parent = stateOf(p.ParentRef.Name).Attributes.ID
	}
	// No password is generated for an object that would never apply it.
	if ref := p.PasswordSecretRef; ref != nil && (!p.GeneratePassword || obj.Spec.Configures() && !deleted(obj)) {
		in.password = secret(ref.Name, ref.Key)
	}
	for _, address := range obj.Spec.DependsOn {
		stateOf(strings.TrimPrefix(address, itemType+"."))
	}
	evaluate := func(expression string) string {
		switch parts := strings.Split(strings.TrimPrefix(expression, "data."), "."); parts[0] {
		case "configmap":
			return stored[*corev1.ConfigMap](&w.store, key{configMaps, s.namespace, settingsConfigMap}).Data[personsKey]
		case "secret":
			name, _, _ := strings.Cut(parts[1], "[")
			in.leaving = in.leaving || w.leaves(w.subjectNamed(strings.TrimSuffix(name, connectionSuffix)), nil)
			return secret(name, connectionKey)
		default:
			a := stateOf(parts[1]).Attributes
			return map[string]string{"id": a.ID, "secret": a.Secret, "value": a.Value, "zone": a.Zone, "note": a.Note}[parts[2]]
		}
	}
	for _, from := range obj.Spec.ValuesFrom {
		field := map[string]*string{"zone": &in.zone, "note": &in.note}[from.Field]
		switch {
		case from.Name != "":
			stateOf(from.Name)
		case strings.HasPrefix(from.Expression, `"`):
			*field = interpolation.ReplaceAllStringFunc(strings.Trim(from.Expression, `"`), func(part string) string {
				return evaluate(strings.Trim(part, "${}"))
			})
		default:
			*field = evaluate(from.Expression)
		}
	}
	return in
}

// belongs says whether the record with the object's name is that object's.
func (w *world) belongs(s *subject) bool {
	return w.recordOf(s).Token == s.object().Annotations[managed.AnnotationToken]
}

// leaves says whether an object is being deleted or replaced, or only reads one that is.
func (w *world) leaves(s *subject, path []*subject) bool {
	r := w.recordOf(s)
	if s.object() != nil && deleted(s.object()) || r.Phase == "replacing" || r.Change != nil && r.Change.Stage == "clearing" {
		return true
	}
	return !r.Owner && slices.ContainsFunc(w.subjects, func(next *subject) bool {
		return r.dependsOn(next) && !slices.Contains(path, next) && w.leaves(next, append(path, next))
	})
}
