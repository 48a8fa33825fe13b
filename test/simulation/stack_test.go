package simulation

import (
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// In a stack most objects are built on earlier ones, so that a replacement reaches several.

var stackEvents = []event{
	{"replace a resource that others are built on", 20, func(w *world, _ *subject) bool {
		s := oneOf(w.draw, w.subjects[0], w.subjects[0], w.subjects[1], w.subjects[6])
		return s.object() != nil && zoneExpression(s.object()) == "" && editZone(w, s)
	}},
	{"override the dependants", 1, func(w *world, s *subject) bool {
		obj := s.object()
		return obj != nil && synced(obj).Reason == managed.ReasonReplacementBlocked && w.request(s, managed.ReplaceAndDestroy)
	}},
}

// stackUp builds the object on up to two earlier ones.
func (w *world) stackUp(s *subject, obj *managed.Object, p *parameters) {
	earlier := slices.DeleteFunc(slices.Clone(w.subjects[:slices.Index(w.subjects, s)]), func(other *subject) bool {
		return other.namespace != s.namespace || !other.is(itemType)
	})
	if len(earlier) == 0 {
		return
	}
	obj.Spec.ReplacementPolicy = oneOf(w.draw, "", managed.CreateFirst, managed.DestroyFirst, managed.DestroyFirst, managed.DestroyFirst)
	if w.oneIn(2) {
		p.ParentRef = &xpv2.Reference{Name: oneOf(w.draw, earlier...).name}
	}
	if !w.oneIn(3) {
		w.wireZone(s, obj, oneOf(w.draw, earlier...))
	}
}

// wireZone has the object replaced whenever a value of the referent changes.
func (w *world) wireZone(s *subject, obj *managed.Object, referent *subject) {
	if !s.is(overwritingType) {
		attribute := oneOf(w.draw, "id", "id", "id", "value")
		expression := fmt.Sprintf("%s.%s.%s", itemType, referent.name, attribute)
		obj.Spec.ValuesFrom = append(obj.Spec.ValuesFrom, managed.ValueFrom{Field: "zone", Expression: expression})
	}
}

// zoneExpression is empty for an object that gives its zone itself.
func zoneExpression(obj *managed.Object) string {
	for _, from := range obj.Spec.ValuesFrom {
		if from.Field == "zone" {
			return from.Expression
		}
	}
	return ""
}
