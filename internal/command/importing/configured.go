package importing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/importing/trace"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// configured is what the configuration says of an item. It is empty without --source.
type configured struct {
	// address is the item's in the configuration, after any moved blocks.
	address  module.Address
	declared *evaluate.Instance
	// term is that of the item's configuration, and reads are the items that it names.
	term  *trace.Term
	reads []*item
	// after are those that the depends_on of a data source names. Those of a resource are in the state.
	after []*item
}

// offer returns the name by which expressions read an item.
func (im *importer) offer(it *item) expression.Name {
	name := expression.Name{Type: it.Kind.TerraformName, Name: it.name}
	im.named[name] = it
	return name
}

// trace gives the items their terms, and returns the data sources that those read.
func (e *evaluation) trace(result *evaluate.Result) []*item {
	tracer, frozen, byNode := e.newTracer(result), map[*module.Node]error{}, map[*module.Node][]*item{}
	for _, it := range e.data {
		if it.err != nil {
			frozen[it.declared.Node] = it.err
		}
	}
	var traced []*item
	for _, i := range result.Instances {
		it := e.items[i.Address.String()]
		if it == nil || it.err != nil || it.within != nil {
			continue
		}
		if byNode[i.Node] = append(byNode[i.Node], it); !it.included && !it.isData() {
			continue
		}
		term, lost := tracer.Config(i.Address, i.Config.MarkWithPaths(i.Marks))
		e.setTerm(it, term)
		it.noteFields("graft cannot tell how these are made, so the manifest has their present values", lost)
		if e.noteFrozen(it, frozen); !it.isData() {
			traced = append(traced, it)
		}
	}
	for _, c := range taken(e.calls) {
		if c.included {
			c.err = e.traceCall(tracer, c)
			traced = append(traced, c)
		}
	}
	data := dataReadBy(traced...)
	for _, it := range data {
		for _, n := range it.declared.Node.DependsOn {
			it.after = append(it.after, slices.DeleteFunc(slices.Clone(byNode[n]), (*item).isData)...)
		}
	}
	return data
}

func (im *importer) setTerm(it *item, term *trace.Term) {
	it.term = term
	for _, r := range term.Referents() {
		it.reads = append(it.reads, im.named[r.Name])
	}
}

// learnSecrets takes those of a configuration, and hides the attributes that have them.
func (it *item) learnSecrets(config cty.Value, marks []cty.PathValueMarks) {
	var paths sensitivePaths
	for _, m := range marks {
		paths = append(paths, m.Path)
	}
	paths.addSecretsTo(it.Screen, it.isSensitive, cty.UnknownAsNull(config))
	it.sensitivePaths = slices.Concat(it.sensitivePaths, paths)
	it.Screen.Learn(config)
}

// tryConfigured plans what is configured, as Terraform would.
func (it *item) tryConfigured(ctx context.Context, r lifecycle.Resource) (err error) {
	settings, config := it.declared.Node.Resource, it.declared.Config
	if it.learnSecrets(config, it.declared.Marks); it.within == nil {
		config = it.withName(it.withoutUnknowns(config))
	}
	ignored := lifecycle.IgnoreChanges{All: settings.IgnoreAll, Paths: settings.IgnoreChanges}
	it.trial, err = r.TryIgnoring(ctx, it.state, config, ignored)
	if err == nil && len(it.trial.Differing) > 0 && it.settle(ctx, r, config) {
		it.trial, err = r.TryIgnoring(ctx, it.state, config, ignored)
	}
	if err != nil {
		return fmt.Errorf("planning: %w", err)
	}
	it.keep = settings.Keep
	if len(settings.ReplaceTriggeredBy) > 0 && it.within == nil {
		it.note("an object has no replace_triggered_by, so graft will not replace it when those change")
	}
	if len(settings.Provisioners) > 0 {
		it.note("graft runs no provisioner")
	}
	if len(settings.Preconditions)+len(settings.Postconditions) > 0 && it.within == nil {
		it.note("its preconditions and postconditions hold now, and graft will not check them again")
	}
	return nil
}

// withoutUnknowns takes from the state what only an apply can tell, such as the result of timestamp(). A write-only
// value stays unknown, for a person to store.
func (it *item) withoutUnknowns(config cty.Value) cty.Value {
	if config.IsWhollyKnown() {
		return config
	}
	var frozen []string
	fromState := lifecycle.IgnoreChanges{}
	for path, v := range cty.DeepValues(config) {
		fields := it.Kind.Tree().FieldsOn(path)
		if !v.IsKnown() && (len(fields) == 0 || !fields[len(fields)-1].WriteOnly) {
			// A set is taken whole, as its items cannot be paired.
			at := slices.Clone(upToSet(config, path))
			fromState.Paths, frozen = append(fromState.Paths, at), append(frozen, ctypath.Attribute(at))
		}
	}
	it.noteFields("these are known only after an apply, so the manifest has their present values",
		slices.Compact(frozen))
	return fromState.Config(it.Kind.Schema, config, it.state.Value)
}

func upToSet(v cty.Value, path cty.Path) cty.Path {
	for i := range path {
		if ctypath.ValueAt(v, path[:i]).Type().IsSetType() {
			return path[:i]
		}
	}
	return path
}

// withName is for a kind whose objects give their resource its name, which a prefix would conflict with.
func (it *item) withName(config cty.Value) cty.Value {
	if !it.Kind.NamedByUser() || it.Kind.Settings.ExternalName.Attribute == "" {
		return config
	}
	name, values := it.Kind.Settings.ExternalName.Attribute, config.AsValueMap()
	if prefix := values[name+"_prefix"]; !prefix.IsNull() {
		values[name], values[name+"_prefix"] = it.state.Value.GetAttr(name), cty.NullVal(prefix.Type())
		it.note("its kind takes %s from the external name, so the manifest has no %[1]s_prefix", name)
	}
	return cty.ObjectVal(values)
}

// setLifecycle gives a spec the settings of the item's lifecycle block.
func (it *item) setLifecycle(spec *managed.Spec) {
	if it.declared == nil || it.isData() {
		return
	}
	settings := it.declared.Node.Resource
	if settings.CreateBeforeDestroy {
		spec.ReplacementPolicy = managed.CreateFirst
	}
	if settings.IgnoreAll {
		spec.IgnoreChanges = []string{managed.IgnoreAll}
	}
	for _, path := range settings.IgnoreChanges {
		if text := it.ignorable(path); text != "" && !slices.Contains(spec.IgnoreChanges, text) {
			spec.IgnoreChanges = append(spec.IgnoreChanges, text)
		}
	}
}

// ignorable spells the longest part of a path that spec.ignoreChanges takes. It is empty for what cannot be configured.
func (it *item) ignorable(path cty.Path) string {
	if fields := it.Kind.Tree().FieldsOn(path); len(fields) > 0 && !fields[len(fields)-1].Input {
		return ""
	}
	for ; len(path) > 0; path = path[:len(path)-1] {
		// The one item of a set has the index 0.
		text := strings.ReplaceAll(it.Kind.Reconcile.FieldPath(path), "[*]", "[0]")
		if _, faults := inputs.IgnoreChanges(it.Kind, []string{text}); len(faults) == 0 {
			return text
		}
	}
	return ""
}

func (it *item) protected() bool {
	return it.declared != nil && it.declared.Node.Resource.PreventDestroy
}
