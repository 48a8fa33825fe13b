package rescue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// Give makes a record that no object owns the released record of another object of its kind, which need not exist yet.
// to is NAMESPACE/NAME, or NAME for a cluster-scoped kind. If it is cut short, a second call completes it.
func (c *Client) Give(ctx context.Context, namespace, name, to string) error {
	f, err := c.find(ctx, namespace, name)
	if err != nil {
		return err
	}
	if f.entry.Err != nil {
		return fmt.Errorf("the record cannot be read, as %w", f.entry.Err)
	}
	target, err := parseTarget(f.entry.Record.Object, to)
	if err != nil {
		return err
	}
	if target == f.entry.Record.Object {
		return c.Claim(ctx, namespace, name)
	}
	if err := checkGivable(f, target); err != nil {
		return err
	}
	if _, err := vacancy(ctx, f, target); err != nil {
		return err
	}
	if err := c.giveInstances(ctx, f, target); err != nil {
		return err
	}
	if err := c.moveTo(ctx, f, target); err != nil || f.kind == nil {
		return err
	}
	if obj, err := f.kind.Fetch(ctx, target.Key()); obj == nil {
		return err
	}
	return c.Claim(ctx, namespace, target.RecordName())
}

func parseTarget(source record.Ref, to string) (record.Ref, error) {
	target, form := source.Named(to), "NAME, as the kind is cluster-scoped"
	var faults []string
	if source.Namespace != "" {
		target.Namespace, target.Name, _ = strings.Cut(to, "/")
		form, faults = "NAMESPACE/NAME", validation.IsDNS1123Label(target.Namespace)
	}
	if len(faults)+len(validation.IsDNS1123Subdomain(target.Name)) > 0 {
		return target, fmt.Errorf("--to takes %s, not %q", form, to)
	}
	return target, nil
}

func checkGivable(f found, target record.Ref) error {
	switch r := &f.entry.Record; {
	case r.MovedAway() && r.MovedTo == target:
		return nil
	case r.Object.IsInstance():
		return fmt.Errorf("the record belongs to one of a module's instances; claim %s instead, which includes "+
			"all of them", f.objectRef().RecordName())
	case f.summary().Standing == Owned:
		return fmt.Errorf("%s owns this record; take Delete out of its spec.managementPolicies, and delete it first", r.Object)
	case f.entry.Name != r.Object.RecordName():
		return fmt.Errorf("the record is an extra one of %s; claim it without --to first", r.Object)
	case !r.Holds():
		return errors.New("the record holds no resource")
	case r.Moving:
		return fmt.Errorf("the record is a copy of %s, whose move was interrupted; claim that one again", r.MovedFrom.RecordName())
	}
	return nil
}

func (c *Client) moveTo(ctx context.Context, f found, target record.Ref) error {
	copied, err := c.copyTo(ctx, f, target)
	if errors.Is(err, record.ErrChanged) {
		return fmt.Errorf("%w meanwhile; run the command again", err)
	}
	if err != nil {
		return err
	}
	return finishGiving(ctx, f, copied)
}

// vacancy returns the target's record, or nil. It fails if that holds anything else than a copy of f's.
func vacancy(ctx context.Context, f found, target record.Ref) (*record.Entry, error) {
	source := f.entry.Record
	prior, err := f.store.Fetch(ctx, target.RecordName())
	switch {
	case err != nil || source.MovedAway():
		return prior, err
	case !prior.Vacant() && (!prior.Record.Moving || prior.Record.MovedFrom != source.Object):
		return nil, hasAnother(target, prior)
	}
	return prior, nil
}

// copyTo moves the record, unless an earlier call has. It returns the target's, or nil if that has none any more.
func (c *Client) copyTo(ctx context.Context, f found, target record.Ref) (*record.Entry, error) {
	source := f.entry.Record
	prior, err := vacancy(ctx, f, target)
	if err != nil || source.MovedAway() {
		return prior, err
	}
	// The namespace's UID lets the object take the record by itself.
	var uid types.UID
	if target.Namespace != "" {
		ns, err := c.core.Namespaces().Get(ctx, target.Namespace, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("reading namespace %s: %w", target.Namespace, err)
		}
		uid = ns.UID
	}
	moved := record.BeginMove(record.Release(source, uid, time.Now()), record.Subject{Object: target})
	return f.store.Move(ctx, f.entry, prior, moved)
}

// finishGiving ends the move and deletes what it has left. A running graft may do either first.
func finishGiving(ctx context.Context, f found, copied *record.Entry) (err error) {
	if copied != nil && copied.Record.Moving {
		_, err = f.store.Save(ctx, copied.Provider, copied.Name, copied, record.EndMove(copied.Record))
	}
	if err != nil && !errors.Is(err, record.ErrChanged) {
		return err
	}
	left, err := f.store.Fetch(ctx, f.entry.Name)
	if left == nil || !left.Record.MovedAway() {
		return err
	}
	if err := f.store.Delete(ctx, left); !errors.Is(err, record.ErrChanged) {
		return err
	}
	return nil
}
