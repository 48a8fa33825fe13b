package kind

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/history"
)

// Version is one API version of a kind.
type Version struct {
	*history.Version

	// kind and codec are nil for a provider configuration.
	kind  *Kind
	codec func() *codec.Codec
}

// Decode returns the Terraform configuration that a spec stands for.
func (v *Version) Decode(spec codec.Spec, in codec.Inputs) (cty.Value, error) {
	return v.codec().Decode(spec, in)
}

// DecodeObserved rebuilds as much of a state as status.atProvider shows.
func (v *Version) DecodeObserved(atProvider json.RawMessage) (cty.Value, error) {
	return v.codec().DecodeObserved(atProvider)
}

// Observe returns a state as status.atProvider. See [codec.Codec.Observe].
func (v *Version) Observe(state cty.Value, hidden func(cty.Path, cty.Value) bool) (json.RawMessage, error) {
	if v.kind.Module != nil {
		return codec.New(v.kind.Tree(), true, config.Resource{}).Observe(state, hidden)
	}
	return v.codec().Observe(state, hidden)
}

// FieldPath spells a path into a Terraform value as it is under forProvider: rule[0].name.
func (v *Version) FieldPath(p cty.Path) string { return v.Tree().FieldPath(v.Embedded, p) }

// ParsePath reads a path under forProvider or atProvider, in the API's spelling or Terraform's.
func (v *Version) ParsePath(path string) (cty.Path, error) { return v.Tree().ParsePath(path) }

func (v *Version) shape(in fieldtree.Section) *conversion.Shape {
	return codec.Shape(v.Tree(), v.Embedded, in)
}

// buildVersions sets Versions, Storage and Reconcile from the settings and from what has been released.
func (k *Kind) buildVersions(cfg *config.Config, released *history.Release) error {
	var within []string
	if k.hasOwnVersions() {
		within = []string{"cluster"}
	}
	at := append([]string{"resources", k.TerraformName}, within...)
	h := history.Builder{Config: cfg, At: at, Current: k.specTree, Released: released, SchemaVersion: k.Schema.Version}
	built, err := h.Build(k.Settings.Versions)
	if err != nil {
		return err
	}
	for _, b := range built {
		v := &Version{Version: b, kind: k}
		v.codec = sync.OnceValue(func() *codec.Codec { return codec.New(v.Tree(), v.Embedded, k.Settings) })
		k.Versions = append(k.Versions, v)
		if v.Name == k.Settings.StorageVersion {
			k.Storage = v
		}
		if v.Name == k.Settings.ReconcileVersion {
			k.Reconcile = v
		}
	}
	const holdsAll = "%s does not have the provider's present fields, which the %s version must"
	faults := settingFaults{config: cfg, terraformName: k.TerraformName}
	switch {
	case !k.Storage.Current:
		faults.add(fmt.Errorf(holdsAll, k.Storage.Name, "storage"), append(within, "storageVersion")...)
	case !k.Reconcile.Current:
		faults.add(fmt.Errorf(holdsAll, k.Reconcile.Name, "reconcile"), append(within, "reconcileVersion")...)
	case !k.Reconcile.Served:
		err := fmt.Errorf("%s is the reconcile version, so it must be served", k.Reconcile.Name)
		faults.add(err, append(within, "reconcileVersion")...)
	}
	return faults.list.Err()
}
