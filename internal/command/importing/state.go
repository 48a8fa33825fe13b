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
	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

// FromState imports the instances of a state that match any of the globs, or all if there is none.
func FromState(
	ctx context.Context, w *transfer.Workspace, instances []*statefile.Instance, include []string, o Options,
) (*Report, error) {
	selected, err := selectInstances(instances, include)
	if err != nil {
		return nil, err
	}
	im, err := newImporter(ctx, w, o)
	if err != nil {
		return nil, err
	}
	if err := im.configs.checkUsed(instances); err != nil {
		return nil, err
	}
	var all, items []*item
	for i, name := range namesOfInstances(instances) {
		it := im.itemOf(instances[i], name)
		if all = append(all, it); selected[i] {
			items = append(items, it)
		} else {
			im.findEarlierImport(it)
		}
	}
	im.records.expect(im.refs(all))
	if err := each(ctx, "reading", items, im.refresh); err != nil {
		return nil, err
	}
	link(all)
	report, err := im.finish(ctx, items)
	if err == nil {
		report.Removals = removals(all)
	}
	return report, err
}

// selectInstances matches each glob against an instance's type, and against its address with and without keys.
func selectInstances(instances []*statefile.Instance, globs []string) ([]bool, error) {
	if len(instances) == 0 {
		return nil, errors.New("the state has no managed resources")
	}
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

func (im *importer) itemOf(instance *statefile.Instance, name string) *item {
	it := im.newItem(instance.Address.String(), instance.Address.Type, instance.Provider)
	it.name, it.instance = name, instance
	return it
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
		return errors.New("its state has the form of Terraform 0.11; run `tofu apply -refresh-only` first")
	}
	it.tainted, it.sensitivePaths = current.Tainted, current.Sensitive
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
		it.sensitivePaths.addSecretsTo(it.Screen, it.Kind, prior.Value)
		if it.state, err = it.Read(ctx, r, prior); err != nil {
			return err
		}
		it.sensitivePaths.addSecretsTo(it.Screen, it.Kind, it.state.Value)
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
	var drifted []string
	for _, f := range it.Kind.Tree().Fields {
		was := lifecycle.State{Value: prior.Value.GetAttr(f.TerraformName)}
		now := lifecycle.State{Value: it.state.Value.GetAttr(f.TerraformName)}
		if f.Input && was.Exists() && !was.Like(now) && !was.Value.RawEquals(now.Value) {
			drifted = append(drifted, f.TerraformName)
		}
	}
	if len(drifted) > 0 {
		it.note("the provider reports other values than the state for %s; the import goes by the provider's", strings.Join(drifted, ", "))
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
