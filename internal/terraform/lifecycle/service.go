package lifecycle

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// SameService says whether two provider blocks may address one service. Their credentials do not count.
func (r Resource) SameService(a, b cty.Value) bool {
	address := dialect.Of(r.Type).Address
	if len(address) == 0 {
		address = slices.DeleteFunc(slices.Collect(maps.Keys(a.Type().AttributeTypes())), func(name string) bool {
			return !dialect.AddressSettings.MatchString(name)
		})
	}
	return !slices.ContainsFunc(address, func(name string) bool {
		x, y := element(a, cty.StringVal(name)), element(b, cty.StringVal(name))
		sameURL := text(x) != "" && strings.TrimSuffix(text(x), "/") == strings.TrimSuffix(text(y), "/")
		return !x.IsWhollyKnown() || !y.IsWhollyKnown() || !sameURL && !alike(x, y)
	})
}

// SameAccount says whether two states from one service show that they are from the same account of it, if it may have
// several.
func (r Resource) SameAccount(a, b State) bool {
	d := dialect.Of(r.Type)
	if len(d.Address) > 0 && d.GlobalName == "" {
		return true
	}
	id := ctypath.StringAt(a.Value, "id")
	// An ARN that the configuration gives is another resource's, as an event target's is, unless it is also the ID.
	if name := ctypath.StringAt(a.Value, d.GlobalName); name != "" && (r.generated(d.GlobalName) || name == id) {
		return name == ctypath.StringAt(b.Value, d.GlobalName)
	}
	unique := dialect.GlobalIDs.MatchString(id) || r.generated("id") && assigned(r.withoutInputs(id, a.Value))
	return unique && id == ctypath.StringAt(b.Value, "id")
}

// Service returns a text that is equal for all provider blocks which reach the same resources, whatever their
// credentials. It is "" where that cannot be told.
func (r Resource) Service(ctx context.Context, schema *tfschema.Provider, block cty.Value) (string, error) {
	d := dialect.Of(r.Type)
	// Only a service with accounts is at one address for all who leave that out.
	if len(d.Address) == 0 || d.GlobalName == "" && ctypath.StringAt(block, d.Address[0]) == "" {
		return "", nil
	}
	var parts []string
	for _, name := range d.Place(schema) {
		for path, v := range cty.DeepValues(element(block, cty.StringVal(name))) {
			if part, _ := redact.Leaf(v); part != "" {
				parts = append(parts, name, lastAttribute(path), strings.TrimSuffix(part, "/"))
			}
		}
	}
	if d.Tenant != nil {
		if element(block, cty.StringVal(d.Tenant.Unless)).RawEquals(cty.True) {
			return "", nil
		}
		answer, err := r.readSource(plugin.Expecting(ctx, unlessLoginExpired), schema, d.Tenant.Read)
		if refused(err) || err == nil && answer.IsNull() {
			return "", nil
		} else if err != nil {
			return "", err
		}
		parts = append(parts, ctypath.StringAt(answer, d.Tenant.Path...))
	}
	return strings.Join(parts, "\x00"), nil
}

func lastAttribute(path cty.Path) string {
	if len(path) == 0 {
		return ""
	}
	step, _ := path[len(path)-1].(cty.GetAttrStep)
	return step.Name
}
