package importing

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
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
func (m sensitivePaths) addSecretsTo(screen *redact.Screen, k *kind.Kind, state cty.Value) {
	for _, mark := range m {
		if v := ctypath.ValueAt(state, mark); !k.IsSensitive(mark) && !v.IsNull() {
			screen.Hide(ctypath.Attribute(mark))
			screen.Secrets.AddValue(v)
		}
	}
}
