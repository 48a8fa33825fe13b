package lifecycle

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

func (r Resource) qualifiers() []dialect.Qualifier { return dialect.Qualifiers(r.Type, r.Schema.Block) }

// qualify adds to an import ID where the configuration puts the resource, unless the ID says so itself.
func (r Resource) qualify(id string, config cty.Value) string {
	for _, q := range r.qualifiers() {
		id = q.Qualify(id, ctypath.StringAt(config, q.Attribute))
	}
	return id
}

// text returns a known string, and else "".
func text(v cty.Value) string {
	if present(v) && v.Type() == cty.String {
		return v.AsString()
	}
	return ""
}
