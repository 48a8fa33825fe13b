package kind

import (
	"sync"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/conversion"
)

// Version is one API version of a kind.
type Version struct {
	Name               string
	Served, Deprecated bool
	DeprecationWarning string
	// Embedded is set if singleton lists are written as objects.
	Embedded bool

	kind *Kind
	tree func() *Type
	// terraform gives the conversions between this version and the list-shaped form that the codec reads.
	terraform func() conversion.TerraformList
}

// Tree returns the version's fields.
func (v *Version) Tree() *Type { return v.tree() }

// buildVersions sets Versions, Storage and Reconcile from the settings.
func (k *Kind) buildVersions() error {
	for _, s := range k.Settings.Versions {
		v := &Version{Name: s.Name, Served: true, Embedded: s.SingletonLists != config.SingletonsAsLists, kind: k, tree: k.tree}
		v.terraform = sync.OnceValue(v.terraformConversions)
		k.Versions = append(k.Versions, v)
		if v.Name == k.Settings.StorageVersion {
			k.Storage = v
		}
		if v.Name == k.Settings.ReconcileVersion {
			k.Reconcile = v
		}
	}
	return nil
}
