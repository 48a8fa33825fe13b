package importing

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// recordOf returns the released record that the manifest's object will take.
func (im *importer) recordOf(ctx context.Context, it *item, m *manifest) (record.Record, error) {
	if it.call != nil {
		r, err := im.callRecord(it)
		r.DependsOn = m.dependsOn
		return r, err
	}
	config, err := it.Provider.Configuration(ctx, it.Config)
	if err != nil {
		return record.Record{}, err
	}
	a := record.External{
		Subject: im.subjectOf(it),
		Config:  it.Config, Provider: it.Provider.Release, ConfigHash: trust.ConfigHash(config.Plugin),
		ExternalName: m.externalName, Hidden: it.Screen.Hidden, DependsOn: m.dependsOn,
	}
	if it.Kind.Namespaced {
		a.NamespaceUID = im.namespaceUID
	}
	if it.instance != nil {
		a.Source = it.instance.Provider.Source
	}
	if it.tainted {
		a.Tainted = "the Terraform state that it was imported from had it tainted"
	}
	var states []*lifecycle.Stored
	for _, state := range append([]lifecycle.State{it.state}, it.deposed...) {
		stored, err := lifecycle.Store(it.Kind.Schema, state)
		if err != nil {
			return record.Record{}, err
		}
		states = append(states, &stored)
	}
	a.State, a.Deposed = states[0], states[1:]
	a.Shape, err = observe.ShapeOf(it.Kind, it.state)
	r := record.FromExternal(a, time.Now())
	if im.observeOnly {
		r = record.GiveUpClaim(r, false)
	}
	return r, err
}

// checkStorable finds what would keep the item's record, Secrets or spec from being written.
func (im *importer) checkStorable(ctx context.Context, it *item) error {
	m := &manifest{secrets: &inputSecrets{}}
	if it.within == nil {
		if _, err := im.specOf(it, m); err != nil {
			return err
		}
	}
	if _, err := externalName(ctx, it); err != nil {
		return err
	}
	for name, data := range m.secrets.data {
		size := 0
		for _, value := range data {
			size += len(value)
		}
		if size > corev1.MaxSecretSize {
			return fmt.Errorf("its sensitive inputs do not fit the Secret %s, whose limit is 1 MiB", name)
		}
	}
	if it.isData() {
		return nil
	}
	r, err := im.recordOf(ctx, it, m)
	if err != nil {
		return err
	}
	return r.Fits()
}

// saveRecord takes the place of a record that holds nothing, and of no other.
func (t *transaction) saveRecord(ctx context.Context, it *item) error {
	r, err := t.recordOf(ctx, it, it.manifest)
	if err != nil {
		return err
	}
	store, name := t.Cluster.Records, r.Object.RecordName()
	for _, side := range r.Displaced {
		if t.records.byName[side.SideName()] == nil {
			t.created(func(ctx context.Context) error { return deleteNamed(ctx, store, side.SideName()) })
		}
	}
	entry, err := store.Save(ctx, it.providerName(), name, t.records.byName[name], r)
	if errors.Is(err, record.ErrChanged) {
		return fmt.Errorf("%s got a record during the import", r.Object)
	}
	if err == nil {
		t.created(func(ctx context.Context) error { return store.Delete(ctx, entry) })
	}
	return err
}

// providerName is what the item's record is labelled with. A module's controller runs the built-in provider itself.
func (it *item) providerName() string {
	switch {
	case it.call != nil:
		return it.call.API.Name
	case it.Provider.Release == modules.BuiltInRelease:
		return it.within.providerName()
	}
	return it.Provider.API.Name
}

func deleteNamed(ctx context.Context, store *record.Store, name string) error {
	entry, err := store.Fetch(ctx, name)
	if entry == nil {
		return err
	}
	return store.Delete(ctx, entry)
}
