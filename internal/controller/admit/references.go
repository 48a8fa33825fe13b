package admit

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/diag"
)

// sameReferences says whether an edit leaves the expressions, dependsOn and ignoreChanges as they were.
func sameReferences(object, old *managed.Object) bool {
	return old != nil && slices.Equal(object.Spec.ValuesFrom, old.Spec.ValuesFrom) &&
		slices.Equal(object.Spec.DependsOn, old.Spec.DependsOn) &&
		slices.Equal(object.Spec.IgnoreChanges, old.Spec.IgnoreChanges) &&
		reflect.DeepEqual(object.Spec.ConnectionSecret, old.Spec.ConnectionSecret)
}

// checkReferences returns what can be known of the values of spec.valuesFrom.
// Faults that were there before do not hold up another edit.
func (v *Validator) checkReferences(ctx context.Context, c *check, old *managed.Object) []codec.Value {
	checked := v.resolver.Check(ctx, c.kind, c.object)
	if !sameReferences(c.object, old) {
		v.noteChecked(ctx, c, checked)
		c.faults = append(c.faults, c.object.Spec.ConnectionSecret.Check()...)
	}
	return checked.Values
}

// validateConfig checks the valuesFrom of a provider configuration, which decodes as an object that has only those.
func (v *Validator) validateConfig(ctx context.Context, gvk schema.GroupVersionKind, config, old *managed.Object) error {
	i := slices.IndexFunc(v.resolver.API.Configs, func(k *kind.ConfigKind) bool {
		return gvk == schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Kind}
	})
	if i < 0 || sameReferences(config, old) {
		return nil
	}
	k := v.resolver.API.Configs[i]
	c := &check{kind: &kind.Kind{Group: k.Group, Kind: k.Kind}, object: config}
	checked := v.resolver.CheckConfig(ctx, k, config.Namespace, config.Spec.ValuesFrom)
	v.noteChecked(ctx, c, checked)
	if _, err := k.Decode(nil, nil, codec.Unknown{}, checked.Values...); err != nil {
		c.noteError(err)
	}
	return c.refusal()
}

func (v *Validator) noteChecked(ctx context.Context, c *check, checked inputs.Checked) {
	c.noteError(checked.Faults)
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	for _, use := range checked.Foreign {
		if !v.types.lacks(ctx, v.cluster.Metadata, use.TerraformName) {
			continue
		}
		var err error = diag.Diagnostic{Message: "no kind in this cluster serves " + use.TerraformName, Suggestion: use.Suggestion}
		if use.Pos.Line > 0 {
			err = use.Pos.Errorf("%v", err)
		}
		c.fault(use.Path, err.Error())
	}
}

// clusterTypes knows the Terraform types that the cluster's CRDs serve, whichever process installed them.
type clusterTypes struct {
	mu     sync.Mutex
	listed time.Time
	crds   served.CRDs
}

// relistAfter keeps a run of misspelt names from listing the CRDs for each.
const relistAfter = 500 * time.Millisecond

// lacks says whether the cluster is known to have no kind for a type.
func (t *clusterTypes) lacks(ctx context.Context, client metadata.Interface, terraformName string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.crds.MayServe(terraformName) && time.Since(t.listed) > relistAfter {
		crds, err := served.ListCRDs(ctx, client)
		if err != nil {
			return false
		}
		t.listed, t.crds = time.Now(), crds
	}
	return !t.crds.MayServe(terraformName)
}
