package fromupjet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/diag"
)

// choose drops the kinds that the user did not include.
func (d *deriver) choose() error {
	include := d.Config.Include
	if len(include) == 0 {
		return nil
	}
	chosen, err := kind.New(&config.Config{Include: include}, d.schema)
	if err != nil {
		return err
	}
	d.kinds = slices.DeleteFunc(d.kinds, func(k *upjetKind) bool {
		return chosen.Lookup(k.plain.TerraformName, true) == nil
	})
	if len(d.kinds) == 0 {
		return fmt.Errorf("none of the CRDs is for a type that %q matches", include)
	}
	return nil
}

// assemble puts the kinds' settings into the configuration. What graft cannot serve is left out, with a note.
func (d *deriver) assemble() error {
	d.Config.Versions, d.Config.Upjet = d.deriveVersions(), true
	for {
		err := d.build()
		if err == nil {
			return nil
		}
		dropped := false
		for _, fault := range faultsOf(err) {
			dropped = d.drop(fault) || dropped
		}
		if !dropped || len(d.kinds) == 0 {
			return fmt.Errorf("the CRDs give settings that graft cannot serve:\n%w", err)
		}
	}
}

func (d *deriver) build() (err error) {
	cfg := d.Config
	cfg.Resources = map[string]config.Resource{}
	for _, k := range d.kinds {
		// Names are written even where they are the defaults, as a type that a later release adds must not take them.
		s, names := &k.settings, k.newest().crd.Spec.Names
		s.Group, s.Kind, s.Plural, s.ShortNames = k.group, names.Kind, names.Plural, names.ShortNames
		cfg.Resources[k.plain.TerraformName] = *s
	}
	cfg.Include = slices.Sorted(maps.Keys(cfg.Resources))
	if err = cfg.Check(); err == nil {
		d.API, err = kind.New(cfg, d.schema)
	}
	return err
}

func faultsOf(err error) (faults diag.List) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			faults.Add(faultsOf(err)...)
		}
	} else if list, ok := errors.AsType[diag.List](err); ok {
		faults = list
	} else if fault, ok := errors.AsType[diag.Diagnostic](err); ok {
		faults.Add(fault)
	}
	return faults
}

// drop takes out the setting that a fault is about, or else its kind. It reports whether there was one.
func (d *deriver) drop(fault diag.Diagnostic) bool {
	name, setting, _ := strings.Cut(strings.TrimPrefix(fault.Path, "resources."), ".")
	k := d.byType[name]
	if !slices.Contains(d.kinds, k) {
		return false
	}
	s := &k.settings
	section, path, _ := strings.Cut(setting, ".")
	var dropped bool
	switch section {
	case "fields":
		dropped = dropEntry(s.Fields, path)
	case "references":
		dropped = dropEntry(s.References, path)
	case "connectionKeys":
		dropped = dropEntry(s.ConnectionKeys, path)
	case "externalName":
		if dropped = s.ExternalName != nil; path == "template" && dropped && s.ExternalName.Attribute != "" {
			dropped, s.ExternalName.Template = s.ExternalName.Template != "", ""
		} else {
			s.ExternalName = nil
		}
	default:
		d.kinds = slices.DeleteFunc(d.kinds, func(other *upjetKind) bool { return other == k })
		d.note(NotServed, "%s: %s: %s", k.newest().crd.Name, setting, fault.Message)
		return true
	}
	k.note(LeftOut, "%s: %s", setting, fault.Message)
	return dropped
}

// dropEntry deletes the entry with that path, which may go on with the key of one of its settings.
func dropEntry[T any](entries map[string]T, path string) bool {
	for _, key := range []string{path, path[:max(0, strings.LastIndexByte(path, '.'))]} {
		if _, ok := entries[key]; ok {
			delete(entries, key)
			return true
		}
	}
	return false
}
