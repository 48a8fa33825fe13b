package importing

import (
	"github.com/zclconf/go-cty/cty"
)

// splitInitial takes the fields that count only for a create out of the item's configuration. One that initProvider
// has no form for, as it needs valuesFrom or is empty, stays and is ignored instead.
func (it *item) splitInitial() (lasting, initial cty.Value, ignored []string) {
	if len(it.initial) == 0 {
		return it.trial.Config, cty.NilVal, nil
	}
	empty := it.Kind.Schema.Block.Empty()
	kept, moved := it.trial.Config.AsValueMap(), empty.AsValueMap()
	for _, name := range it.initial {
		alone := empty.AsValueMap()
		alone[name] = kept[name]
		w := &specWriter{item: it, secrets: newInputSecrets("", "", "")}
		text, err := it.Kind.Reconcile.Encode(cty.ObjectVal(alone), w)
		if err == nil && len(w.valuesFrom) == 0 && len(text) > len("{}") {
			kept[name], moved[name] = moved[name], kept[name]
		} else if f := it.Kind.Reconcile.Tree().Field(name); f != nil && f.Input {
			ignored = append(ignored, f.Name)
		}
	}
	if initial = cty.ObjectVal(moved); initial.RawEquals(empty) {
		initial = cty.NilVal
	}
	return cty.ObjectVal(kept), initial, ignored
}
