package crddiff

import (
	"fmt"
	"slices"
)

// Unconverted returns the fields that a CRD loses between its own versions. With no webhook, the API server only
// relabels an object, and prunes what the other version has no place for.
func Unconverted(crd *CRD) []Change { return unconverted(crd, "") }

// unconverted also counts a version that is not served but was the storage version, as objects are still in it.
func unconverted(crd *CRD, stored string) (losses []Change) {
	storage := Version(crd, StorageVersion(crd))
	if storage == nil || HasWebhook(crd) {
		return nil
	}
	compare := func(from, to *version) {
		for _, c := range Versions(from, to) {
			if c.Loses {
				c.CRD, c.Version = crd.Name, from.Name
				c.Message = fmt.Sprintf("%s in %s, and no webhook converts it", c.Message, to.Name)
				losses = append(losses, c)
			}
		}
	}
	for _, v := range crd.Spec.Versions {
		if !v.Storage && (v.Served || v.Name == stored) {
			compare(&v, storage)
		}
		if !v.Storage && v.Served {
			compare(storage, &v)
		}
	}
	return losses
}

func newlyUnconverted(before, after *CRD) []Change {
	known := Unconverted(before)
	return slices.DeleteFunc(unconverted(after, StorageVersion(before)), func(c Change) bool { return c.In(known) })
}

// In reports whether the list has the same change.
func (c Change) In(changes []Change) bool {
	return slices.ContainsFunc(changes, func(other Change) bool {
		return c.CRD == other.CRD && c.Version == other.Version && c.Message == other.Message &&
			slices.Equal(c.Path, other.Path)
	})
}
