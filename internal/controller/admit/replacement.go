package admit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

func (v *Validator) warnOfReplacement(ctx context.Context, c *check, config cty.Value, old *managed.Object) {
	if c.kind.Mode != tfschema.Managed || !old.Status.Is(xpv2.TypeReady) {
		return
	}
	fields := c.declaredReplacements(config, old, v.resolver.Check(ctx, c.kind, old).Values)
	if len(fields) == 0 {
		fields = v.plannedReplacements(ctx, c, old)
	}
	switch changed := strings.Join(fields, ", "); {
	case len(fields) == 0:
	case c.object.Spec.ReplacementPolicy == managed.DestroyFirst || c.object.Spec.ReplacementPolicy == managed.CreateFirst:
		c.warnf("changing %s destroys the resource and creates another", changed)
	default:
		c.warnf("changing %s needs the resource replaced; graft holds the change back until spec.replacementPolicy allows that", changed)
	}
}

// declaredReplacements returns the changed fields that graft.yaml marks forceNew.
func (c *check) declaredReplacements(config cty.Value, old *managed.Object, oldValues []codec.Value) (fields []string) {
	var before cty.Value
	for _, path := range slices.Sorted(maps.Keys(c.kind.Settings.Fields)) {
		if !c.kind.Settings.Fields[path].ForceNew {
			continue
		}
		if before == cty.NilVal {
			var err error
			if before, err = decode(c.kind, old, oldValues); err != nil {
				return nil
			}
			ignored, _ := inputs.IgnoreChanges(c.kind, c.object.Spec.IgnoreChanges) // checkReferences reports its faults
			config = ignored.Config(c.kind.Schema, config, before)
		}
		names := strings.Split(path, ".")
		was, is := cty.TupleVal(valuesAt(before, names)), cty.TupleVal(valuesAt(config, names))
		if was.IsWhollyKnown() && is.IsWhollyKnown() && !was.RawEquals(is) {
			fields = append(fields, "spec.forProvider."+apiPath(c.kind.Tree(), names))
		}
	}
	return fields
}

// valuesAt returns what is set at a path in every item of the lists and maps on the way.
func valuesAt(v cty.Value, names []string) (values []cty.Value) {
	switch {
	case v.IsNull():
		return nil
	case len(names) == 0 || !v.IsKnown():
		return []cty.Value{v}
	case v.Type().IsObjectType() && v.Type().HasAttribute(names[0]):
		return valuesAt(v.GetAttr(names[0]), names[1:])
	case v.CanIterateElements():
		for _, item := range v.Elements() {
			values = append(values, valuesAt(item, names)...)
		}
	}
	return values
}

func apiPath(t *fieldtree.Type, names []string) string {
	keys := make([]string, len(names))
	for i, name := range names {
		f := t.Inner().Field(name)
		keys[i], t = f.Name, f.Type
	}
	return strings.Join(keys, ".")
}

// plannedReplacements uses real credentials, so it serves only the API server's request about a stored object.
// It gives up at once if the provider is busy with other previews.
func (v *Validator) plannedReplacements(ctx context.Context, c *check, old *managed.Object) []string {
	if v.planner == nil || c.trustedConfig == "" {
		return nil
	}
	select {
	case v.previews <- struct{}{}:
	default:
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	answer := make(chan []string, 1)
	go func() {
		defer func() {
			<-v.previews
			// The server contains a panic only on the request's own goroutine.
			if cause := recover(); cause != nil {
				log.FromContext(ctx).Error(fmt.Errorf("%T", cause), "a plan for a replacement warning panicked", "stack", string(debug.Stack()))
			}
		}()
		fields, err := v.planStored(ctx, c, old)
		if err != nil {
			log.FromContext(ctx).V(1).Info("no plan for a replacement warning", "error", err.Error())
		}
		answer <- fields
	}()
	select {
	case fields := <-answer:
		return fields
	case <-ctx.Done():
		return nil
	}
}

func (v *Validator) planStored(ctx context.Context, c *check, old *managed.Object) ([]string, error) {
	stored, err := v.cluster.Objects(c.kind).Fetch(ctx, mirror.Key(c.object))
	if err != nil {
		return nil, err
	}
	if stored == nil || stored.UID != old.UID || stored.Generation != old.Generation {
		return nil, errors.New("the request is not about the object that is stored")
	}
	return v.planner(ctx, c.kind, c.object)
}
