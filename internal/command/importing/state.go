package importing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

var errNoResources = errors.New("the state has no managed resources")

// FromState imports the instances of a state that match any of the globs, or all if there is none.
func FromState(
	ctx context.Context, w *transfer.Workspace, state *statefile.State, include []string, o Options,
) (*Report, error) {
	instances := state.Instances
	if len(instances) == 0 && (o.Source == nil || len(include) > 0) {
		return nil, errNoResources
	}
	selected, err := selectInstances(instances, include)
	if err != nil {
		return nil, err
	}
	im, err := newImporter(ctx, w, o)
	if err != nil {
		return nil, err
	}
	if err := im.configs.checkUsed(slices.Concat(instances, state.Data)); err != nil {
		return nil, err
	}
	all := im.itemsOf(instances, selected)
	items := slices.DeleteFunc(slices.Clone(all), func(it *item) bool { return !it.included })
	im.records.expect(im.refs(all))
	if err := each(ctx, "reading", items, im.refresh); err != nil {
		return nil, err
	}
	im.joinParts()
	link(all)
	if o.Source != nil {
		more, err := im.evaluate(ctx, all, state.Data)
		if err != nil {
			return nil, err
		}
		if len(all)+len(im.calls) == 0 {
			return nil, errNoResources
		}
		items = append(items, more...)
	}
	report, err := im.finish(ctx, items, all)
	if err == nil {
		report.Removals = removals(all, state)
	}
	return report, err
}

// itemsOf returns an item for each instance. A call of a served module is included whole if any of its resources is.
func (im *importer) itemsOf(instances []*statefile.Instance, selected []bool) []*item {
	addresses, all := make([]module.Address, len(instances)), make([]*item, len(instances))
	if source := im.options.Source; source != nil {
		for i, instance := range instances {
			addresses[i] = addressIn(source.Tree, instance, tfschema.Managed)
		}
		im.findCalls(addresses)
	}
	for i, name := range namesOfInstances(instances) {
		if c := im.callAround(addresses[i]); c != nil {
			all[i], c.included = im.newPart(c, addresses[i], instances[i]), c.included || selected[i]
		} else {
			all[i] = im.newItem(instances[i].Address.String(), instances[i].Address.Type, instances[i].Provider)
			all[i].name = name
		}
		all[i].instance, all[i].address = instances[i], addresses[i]
	}
	for i, it := range all {
		if it.included = selected[i] || it.within != nil && it.within.included; !it.included {
			im.partial = true
			im.findEarlierImport(it)
		}
	}
	return all
}

// selectInstances matches each glob against an instance's type, and against its address with and without keys.
func selectInstances(instances []*statefile.Instance, globs []string) ([]bool, error) {
	selected := slices.Repeat([]bool{len(globs) == 0}, len(instances))
	for _, glob := range globs {
		// Brackets are part of an address, and a module or a resource stands for all that is in it.
		pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
		matches := regexp.MustCompile(`(?s)^` + pattern + `($|[.\[])`).MatchString
		matched := false
		for i, instance := range instances {
			if a := instance.Address; matches(a.Type) || matches(a.Resource()) || matches(a.String()) {
				selected[i], matched = true, true
			}
		}
		if !matched {
			return nil, fmt.Errorf("--include: %q matches no type or address in the state, such as %s", glob, instances[0].Address)
		}
	}
	return selected, nil
}

// objects returns the instance's main object and its deposed ones. If only deposed objects are left, one of
// them is taken as tainted, since that too is to be replaced.
func objects(instance *statefile.Instance) (current statefile.Object, deposed []statefile.Object) {
	if instance.Current != nil {
		return *instance.Current, instance.Deposed
	}
	current = instance.Deposed[0]
	current.Tainted = true
	return current, instance.Deposed[1:]
}

var errNotIncluded = skipError{errors.New("it is not included")}

// findEarlierImport lets others refer to an instance that is not included, if an earlier import took it.
func (im *importer) findEarlierImport(it *item) {
	if it.err == nil {
		it.recorded = im.records.holding(im.ref(it))
	}
	if it.recorded != nil && it.recorded.Record.State != nil && it.recorded.Record.Tainted == "" {
		state, err := lifecycle.Decode(it.Kind.Schema, *it.recorded.Record.State)
		if current, _ := objects(it.instance); err == nil && idOf(current.Stored) == idOf(*it.recorded.Record.State) {
			it.state = state
			it.Screen.Learn(state.Value)
			return
		}
	}
	it.err = errNotIncluded
}

// refresh upgrades and reads an instance. Its manifest then describes the resource as it is, so applying that changes nothing.
func (im *importer) refresh(ctx context.Context, it *item) error {
	current, deposed := objects(it.instance)
	if slices.ContainsFunc(append(slices.Clip(deposed), current), func(o statefile.Object) bool { return o.Attributes == nil }) {
		return errors.New("its state still has the form of Terraform 0.11; run `terraform refresh` with the release " +
			"and the providers that the configuration uses")
	}
	it.tainted, it.sensitivePaths, it.keep = current.Tainted, current.Sensitive, current.SkipDestroy
	err := it.With(ctx, func(ctx context.Context, r lifecycle.Resource) error {
		for _, old := range deposed {
			state, err := it.Upgrade(ctx, r, old.Stored)
			if err != nil {
				return err
			}
			it.deposed = append(it.deposed, state)
		}
		prior, err := it.Upgrade(ctx, r, current.Stored)
		if err != nil {
			return err
		}
		it.sensitivePaths.addSecretsTo(it.Screen, it.isSensitive, prior.Value)
		if it.state, err = it.Read(ctx, r, prior); err != nil {
			return err
		}
		it.sensitivePaths.addSecretsTo(it.Screen, it.isSensitive, it.state.Value)
		if c := r.Foreign(prior, it.state); c != nil {
			return fmt.Errorf("with %s the provider finds another resource of that name, as its %s is not the state's; "+
				"it has %q, and the state %q; "+
				"choose the right account with --provider-config, or if it is the right one, refresh the state",
				it.Where(ctx, prior), c.Name, it.Screen.Text(c.Found), it.Screen.Text(c.Recorded))
		}
		it.noteDropped(current.Stored)
		it.noteState(prior)
		return nil
	})
	if err != nil {
		return err
	}
	return im.checkRecords(ctx, it)
}

// noteDropped tells of values that the upgrade has lost. A state does not say which release of the provider wrote it.
func (it *item) noteDropped(stored lifecycle.Stored) {
	var attributes map[string]json.RawMessage
	if stored.SchemaVersion != it.Kind.Schema.Version || json.Unmarshal(stored.Attributes, &attributes) != nil {
		return
	}
	maps.DeleteFunc(attributes, func(name string, value json.RawMessage) bool {
		blank := slices.Contains([]string{"null", `""`, "false", "0", "[]", "{}"}, string(value))
		return blank || it.Kind.Schema.Block.Type().HasAttribute(name)
	})
	if len(attributes) > 0 {
		it.note("the provider does not know %s, and drops it; check that it is no older than the one that wrote the state",
			strings.Join(slices.Sorted(maps.Keys(attributes)), ", "))
	}
}

func (it *item) noteState(prior lifecycle.State) {
	it.prior = prior.Value
	for _, f := range it.Kind.Tree().Fields {
		was := lifecycle.State{Value: prior.Value.GetAttr(f.TerraformName)}
		now := lifecycle.State{Value: it.state.Value.GetAttr(f.TerraformName)}
		if f.Input && was.Exists() && !was.Like(now) && !was.Value.RawEquals(now.Value) {
			it.drifted = append(it.drifted, f.TerraformName)
		}
	}
	if len(it.drifted) > 0 && it.address == nil {
		it.note("the provider reports other values than the state for %s; the import goes by the provider's",
			strings.Join(it.drifted, ", "))
	}
	if it.tainted {
		it.note("it is tainted, so its object will stop until `graft resolve` accepts or replaces it")
	}
	if len(it.deposed) > 0 {
		it.note("it has a deposed resource, which graft will destroy as Terraform's next apply would")
	}
	if len(it.deposed) > 1 {
		it.note("graft sets its other deposed resources aside, and its object will ask you to deal with them")
	}
}
