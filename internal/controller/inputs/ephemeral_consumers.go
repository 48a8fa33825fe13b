package inputs

import (
	"fmt"
	"slices"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// consumer is an object that gives an ephemeral value to a write-only field.
type consumer struct {
	kind *kind.Kind
	ref  record.Ref
}

// sharedEphemerals warns of each ephemeral resource that another object already gives to a write-only field.
func (r *specReader) sharedEphemerals() (warnings plugin.Diagnostics) {
	if r.unstored {
		return nil
	}
	self := consumer{r.Kind, r.self}
	for _, f := range r.ephemerals.objects {
		consumers := &f.providerKind.owner.consumers
		held, _ := consumers.LoadOrStore(f.Ref, self)
		first := held.(consumer)
		if first != self && !r.stillConsumes(first, f) {
			consumers.Store(f.Ref, self)
		} else if first != self {
			text := fmt.Sprintf("%s also takes a value from %s, which is opened anew for each apply, "+
				"so the two may get different values; for one value in both, use a resource", first.ref, f.Ref)
			warnings = append(warnings, plugin.Diagnostic{Warning: true, Summary: text})
		}
	}
	return warnings
}

func (r *specReader) stillConsumes(c consumer, f *resolved) bool {
	obj, _ := r.objectOf(c.kind, c.ref)
	name := expression.Name{Type: f.providerKind.TerraformName, Name: f.Ref.Name}
	return obj != nil && slices.ContainsFunc(obj.Spec.ValuesFrom, func(from managed.ValueFrom) bool {
		e, err := expression.Parse(from.Expression)
		if err != nil {
			return name == expression.Name{Type: from.TerraformName, Name: from.Name}
		}
		return slices.ContainsFunc(e.References, func(ref expression.Reference) bool { return ref.Name == name })
	})
}
