package rescue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// found is one record, with the object of its name if there is one.
type found struct {
	store  *record.Store
	entry  *record.Entry
	kind   *served.Kind
	object *managed.Object
	// lister is, for an instance's record, what findLister returns.
	lister *record.Entry
}

// objectRef names the object that the record would belong to.
func (f found) objectRef() record.Ref {
	if lists(f.lister, f.entry) {
		return f.lister.Record.Object
	}
	return f.entry.Record.Declarer()
}

// belongs says whether the record is that of the object, which exists. One that cannot be read may list any instance.
func (f found) belongs() bool {
	if f.lister == nil {
		return f.entry.Record.BelongsTo(f.object)
	}
	return f.lister.Err != nil || lists(f.lister, f.entry) && f.lister.Record.BelongsTo(f.object)
}

func (c *Client) find(ctx context.Context, namespace, name string) (f found, err error) {
	f.store = record.NewStore(c.core, namespace)
	if f.entry, err = f.store.Fetch(ctx, name); f.entry == nil || !strings.HasPrefix(name, record.NamePrefix) {
		return f, cmp.Or(err, fmt.Errorf("namespace %s has no record %s; `graft records list` shows them", namespace, name))
	}
	if f.entry.Err != nil {
		return f, nil
	}
	if f.entry.Record.Object.IsInstance() {
		if f.lister, err = c.findLister(ctx, f); err != nil {
			return f, err
		}
	}
	if f.kind, err = c.kindOf(groupKind(f.entry)); f.kind == nil {
		return f, err
	}
	f.object, err = f.kind.Fetch(ctx, f.objectRef().Key())
	return f, err
}

// Claim gives a record, and so its resource, to the object that has its name now. A state that stands beside
// an object's record takes that record's place, if it is free.
func (c *Client) Claim(ctx context.Context, namespace, name string) error {
	return whileChanged(func() error { return c.claim(ctx, namespace, name) })
}

// whileChanged starts over if a record has changed between its read and its write. A running graft writes to records
// that no object owns too, as when it finds the resource of a set-aside state.
func whileChanged(try func() error) error {
	return retry.OnError(retry.DefaultBackoff, func(err error) bool { return errors.Is(err, record.ErrChanged) }, try)
}

func (c *Client) claim(ctx context.Context, namespace, name string) error {
	f, err := c.find(ctx, namespace, name)
	if err != nil {
		return err
	}
	switch s := f.summary(); {
	case s.Standing == Owned:
		return nil
	case s.Standing == Unreadable:
		return errors.New("the record cannot be read, as " + s.Error)
	case name != f.entry.Record.Object.RecordName():
		if err := c.promote(ctx, f); err != nil || f.object == nil || s.Address != "" {
			return err
		}
	case f.object == nil:
		return fmt.Errorf("%s does not exist; apply its manifest first", s.Object)
	case s.Address != "":
		return c.claimInstance(ctx, f)
	}
	token := map[string]string{managed.AnnotationToken: f.entry.Record.Token}
	_, err = f.kind.Edit(ctx, f.object, managed.Edit{Annotations: token})
	return err
}

// promote makes a set-aside or stray state the released record of its object's name. If it is cut short, a second call
// completes it.
func (c *Client) promote(ctx context.Context, f found) error {
	r := f.entry.Record
	// The namespace's UID lets the next object of the name take the record by itself.
	var namespace types.UID
	if r.Object.Namespace != "" {
		if ns, err := c.core.Namespaces().Get(ctx, r.Object.Namespace, metav1.GetOptions{}); err == nil {
			namespace = ns.UID
		}
	}
	own, err := f.store.Fetch(ctx, r.Object.RecordName())
	switch {
	case err != nil:
	case own == nil:
		_, err = f.store.Save(ctx, f.entry.Provider, r.Object.RecordName(), nil, record.Reinstate(r, namespace, time.Now()))
	case !promoted(&r, &own.Record):
		err = hasAnother(r.Object, own)
	}
	if err != nil {
		return err
	}
	return f.store.Delete(ctx, f.entry)
}

// hasAnother is the error for an object that cannot be given a record, as it has one of its own.
func hasAnother(object record.Ref, own *record.Entry) error {
	return fmt.Errorf("%s has the record %s; to give it this one instead, delete the object and that record first", object, own.Name)
}

// promoted says whether the object's own record has the state already, so that the one beside it can go.
func promoted(side, own *record.Record) bool {
	held, spare := decide.StillHeld(side, own)
	return spare || held && own.Standing == record.Released
}

// Delete forgets a record that no object owns. Its resource stays as it is.
func (c *Client) Delete(ctx context.Context, namespace, name string) error {
	return whileChanged(func() error { return c.delete(ctx, namespace, name) })
}

func (c *Client) delete(ctx context.Context, namespace, name string) error {
	f, err := c.find(ctx, namespace, name)
	if err != nil {
		return err
	}
	s := f.summary()
	if s.Standing == Owned {
		return fmt.Errorf("%s owns this record; delete that object, without the Delete policy if its resource is to stay", s.Object)
	}
	return f.store.Delete(ctx, f.entry)
}
