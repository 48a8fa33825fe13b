// Package history works out the fields of each version of a kind, from the provider's present schema, the changes
// that graft.yaml declares and what has been released.
package history

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/diag"
)

// Version is one API version of a kind.
type Version struct {
	Name               string
	Served, Deprecated bool
	DeprecationWarning string
	// Embedded is set if singleton lists are written as objects.
	Embedded bool
	// Current is set if the version has the provider's own fields. Only then can its objects be decoded.
	Current bool

	tree func() *fieldtree.Type
	// Moves lead from the version before this one.
	Moves []conversion.Move
}

// Tree returns the version's fields.
func (v *Version) Tree() *fieldtree.Type { return v.tree() }

// Builder works out the versions of one kind, from the provider's present fields back to the oldest.
type Builder struct {
	Config *config.Config
	// At leads to the kind's settings in graft.yaml.
	At []string
	// Current gives the provider's present fields.
	Current func() *fieldtree.Type
	// Released is nil if nothing is frozen.
	Released *Release
	// SchemaVersion is that of the provider's present state schema.
	SchemaVersion int64
	// SecretStrings is set for provider configurations, whose every string may come from a Secret.
	SecretStrings bool
	faults        diag.List
}

func (h *Builder) fault(err error, keys ...string) {
	if err != nil {
		h.faults.Add(diag.Setting(h.Config, slices.Concat(h.At, keys), "%v", err))
	}
}

// Build returns one version for each of the settings, in their order.
func (h *Builder) Build(settings []config.Version) ([]*Version, error) {
	versions := make([]*Version, len(settings))
	for i, s := range slices.Backward(settings) {
		v := &Version{
			Name: s.Name, Served: s.Served == nil || *s.Served,
			Deprecated: s.Deprecated, DeprecationWarning: s.DeprecationWarning,
			Embedded: s.SingletonLists != config.SingletonsAsLists, Current: true, tree: h.Current,
		}
		versions[i] = v
		frozen := h.Released.Version(s.Name)
		if frozen != nil && frozen.Embedded != v.Embedded {
			err := fmt.Errorf("%s is frozen with the other shape of singleton lists; add a version instead", v.Name)
			h.fault(err, "versions", strconv.Itoa(i), "singletonLists")
		}
		if i == len(settings)-1 {
			h.fault(h.checkUnbroken(frozen))
			continue
		}
		h.fault(h.deriveFromNext(v, frozen, versions[i+1], settings[i+1].Changes),
			"versions", strconv.Itoa(i+1), "changes")
	}
	return versions, h.faults.Err()
}

func (h *Builder) checkUnbroken(frozen *FrozenVersion) error {
	if frozen == nil {
		return nil
	}
	if d, broken := frozen.FirstBreak(h.Current()); broken {
		if err := h.Released.CheckStateSchema(h.SchemaVersion); err != nil {
			// No further version would help.
			return err
		}
		return diag.Diagnostic{
			Message:    fmt.Sprintf("%s is frozen, and would break: %s %s", frozen.Name, d.Path, d.Message),
			Suggestion: "run `graft upgrade` to add a version",
		}
	}
	return nil
}

// deriveFromNext gives v its fields. A frozen version goes on following the provider for as long as nothing breaks it.
func (h *Builder) deriveFromNext(v *Version, frozen *FrozenVersion, next *Version, changes config.Changes) error {
	v.Current, v.tree = next.Current && changes.IsZero(), next.tree
	if frozen != nil && v.Current {
		_, broken := frozen.FirstBreak(h.Current())
		v.Current = !broken
	}
	switch {
	case v.Current:
		return nil
	case frozen != nil:
		v.tree = sync.OnceValue(func() *fieldtree.Type { return frozen.Tree.DescribedBy(h.Current()) })
	case !changes.IsZero():
		tree, err := next.Tree().Before(changes, h.SecretStrings)
		if err != nil {
			return err
		}
		v.tree = func() *fieldtree.Type { return tree }
	}
	if len(changes.Renamed) == 0 {
		return nil
	}
	next.Moves = fieldtree.Moves(changes.Renamed)
	var errs []error
	for _, m := range next.Moves {
		errs = append(errs, fieldtree.CheckMove(v.Tree(), next.Tree(), m, next.Moves))
	}
	return errors.Join(errs...)
}
