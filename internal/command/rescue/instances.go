package rescue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// This file is about the records of a module's instances. Each stands as the record that lists it does.

// listers returns, by the name of an instance's record, the record of the module's object that lists it.
func listers(entries []*record.Entry) map[string]*record.Entry {
	byName := map[string]*record.Entry{}
	for _, e := range entries {
		if e.Err != nil || e.Record.Module == nil {
			continue
		}
		for _, i := range e.Record.Module.Instances {
			// During a rename there are two, and the copy does not count yet.
			if name := i.Ref(e.Record.Object).RecordName(); byName[name] == nil || !e.Record.Moving {
				byName[name] = e
			}
		}
	}
	return byName
}

// lists says whether the record of a module's object, which may be nil, has an instance's record as its own.
func lists(own, instance *record.Entry) bool {
	return own != nil && own.Err == nil && own.Record.Module != nil && own.Record.Module.ID == string(instance.Record.UID) &&
		slices.ContainsFunc(own.Record.Module.Instances, func(i record.ModuleInstance) bool {
			return i.Name == instance.Record.Object.Name
		})
}

// findLister returns the record that lists an instance's, or else that of its object's name, or nil.
func (c *Client) findLister(ctx context.Context, f found) (*record.Entry, error) {
	own, err := f.store.Fetch(ctx, f.entry.Record.Declarer().RecordName())
	if err != nil || lists(own, f.entry) {
		return own, err
	}
	// The object may have been renamed since the instance's record was last written.
	if c.listers == nil {
		entries, err := f.store.List(ctx)
		if err != nil {
			return nil, err
		}
		c.listers = listers(entries)
	}
	if other := c.listers[f.entry.Name]; other != nil {
		return f.store.Fetch(ctx, other.Name)
	}
	return own, nil
}

// claimInstance releases an instance's record, so that the object takes it back if the resource fits.
func (c *Client) claimInstance(ctx context.Context, f found) error {
	r := f.entry.Record
	if !r.Holds() {
		return errors.New("the record holds no resource")
	}
	ns, err := c.core.Namespaces().Get(ctx, r.Object.Namespace, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading namespace %s: %w", r.Object.Namespace, err)
	}
	_, err = f.store.Save(ctx, f.entry.Provider, f.entry.Name, f.entry, record.Release(r, ns.UID, time.Now()))
	return err
}

// giveInstances moves the records that a module's record lists to the target's namespace, under the names that they have.
func (c *Client) giveInstances(ctx context.Context, own found, target record.Ref) error {
	source := &own.entry.Record
	if source.Module == nil || source.Object.Namespace == target.Namespace {
		return nil
	}
	var moves []func() error
	for _, i := range source.Module.Instances {
		f, to := found{store: own.store}, i.Ref(target)
		var err error
		if f.entry, err = f.store.Fetch(ctx, i.Ref(source.Object).RecordName()); err != nil {
			return err
		}
		if f.entry != nil && f.entry.Err != nil {
			return fmt.Errorf("the record of %s cannot be read, as %w", i.Address, f.entry.Err)
		}
		if f.entry == nil || !lists(own.entry, f.entry) || !f.entry.Record.Holds() && !f.entry.Record.MovedAway() {
			continue // an earlier call has moved it, or it has no resource
		}
		if _, err := vacancy(ctx, f, to); err != nil {
			return err
		}
		moves = append(moves, func() error { return c.moveTo(ctx, f, to) })
	}
	for _, move := range moves {
		if err := move(); err != nil {
			return err
		}
	}
	return nil
}
