package importing

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// sensitivePaths are the paths that a state file calls sensitive. Beside the schema's, they are those that were
// given a sensitive variable or another resource's secret.
type sensitivePaths []cty.Path

// cover reports whether a path leads to or into a marked value.
func (m sensitivePaths) cover(path cty.Path) bool {
	return slices.ContainsFunc(m, func(mark cty.Path) bool { return ctypath.HasPrefix(path, mark) })
}

// addSecretsTo hides the marked attributes that the kind does not call sensitive itself. The record keeps them hidden.
func (m sensitivePaths) addSecretsTo(screen *redact.Screen, isSensitive func(cty.Path) bool, state cty.Value) {
	for _, mark := range m {
		if v := ctypath.ValueAt(state, mark); !isSensitive(mark) && !v.IsNull() {
			screen.Hide(ctypath.Attribute(mark))
			screen.Secrets.AddValue(v)
		}
	}
}

// isSensitive goes by the spec, which for a module has other fields than the state.
func (it *item) isSensitive(path cty.Path) bool {
	if it.call == nil {
		return it.Kind.IsSensitive(path)
	}
	fields := it.Kind.Reconcile.Tree().FieldsOn(path)
	return slices.ContainsFunc(fields, func(f *fieldtree.Field) bool { return f.Sensitive })
}
