package modules

import (
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// declarer is a module's object as one of its instances sees it. It implements instance.Source and instance.Writer.
// To be listed in the object's record is an instance's finalizer.
type declarer struct {
	run      *run
	attempt  *attempt
	instance *instance.Instance
}

func (d *declarer) Inputs(_ context.Context, request inputs.Request) (inputs.Inputs, error) {
	declared, screen := d.attempt.declared, request.Screen
	if declared == nil {
		var err error
		if declared, err = d.lastDeclaration(); err != nil {
			return inputs.Inputs{}, err
		}
	}
	screen.Secrets.Merge(d.run.secrets.Load())
	for _, marked := range declared.Marks {
		screen.Secrets.AddValue(ctypath.ValueOrSetAt(declared.Config, marked.Path))
		screen.Hide(ctypath.Attribute(marked.Path))
	}
	screen.Learn(declared.Config)
	return inputs.Inputs{Config: declared.Config, Initial: declared.Config, Pending: !declared.Config.IsWhollyKnown()}, nil
}

// PublicText also has the instance's arguments that no secret has gone into. A name that stands both in one of these and
// in a sensitive document, as a user's does beside the password, is then not taken for a secret.
func (d *declarer) PublicText() string {
	declared := d.attempt.declared
	if declared == nil {
		return d.run.public
	}
	hidden := d.attempt.kind.SensitivePaths(declared.Config)
	for _, marked := range declared.Marks {
		hidden = append(hidden, marked.Path)
	}
	var plain, secret []string
	for path, leaf := range cty.DeepValues(declared.Config) {
		switch text, _ := redact.Leaf(leaf); {
		case text == "":
		case ctypath.Overlaps(hidden, path):
			secret = append(secret, text)
		default:
			plain = append(plain, text)
		}
	}
	plain = slices.DeleteFunc(plain, func(text string) bool {
		return d.run.masked(text) != text || slices.ContainsFunc(secret, func(s string) bool { return strings.Contains(text, s) })
	})
	return strings.Join(append(plain, d.run.public), "\n")
}

func (d *declarer) ConnectionDetails(context.Context) (map[string][]byte, error) { return nil, nil }

// APIRemoved is false, as the object has asked that before it came to its instances.
func (d *declarer) APIRemoved(context.Context) (bool, error) { return false, nil }

func (d *declarer) Command(verb, flags string) (command string) {
	quoted := "'" + strings.ReplaceAll(d.attempt.Address, "'", `'\''`) + "'"
	d.run.locked(func() { command = d.run.source.Command(verb, "--address "+quoted+" "+flags) })
	return command
}

// Register lists the instance, so that none has a record that the object does not know of.
func (d *declarer) Register(context.Context, string) (wrote bool, err error) {
	r, a := d.run, d.attempt
	return false, r.lockedErr(func() error {
		if listed := r.list.entries[a.Address]; listed != nil && r.isSaved(listed) || a.list != r.list && a.Recorded {
			return nil
		}
		if r.list.entries[a.Address] == nil {
			r.list.entries[a.Address] = a.entry
		}
		if block := a.address.Block(); r.list.Blocks[block].Provider == "" && a.declared != nil {
			r.list.Blocks[block] = blockOf(a.declared.Node)
		}
		return r.save()
	})
}

func (d *declarer) Confirm(ctx context.Context) error {
	return d.run.lockedErr(func() error { return d.run.source.Confirm(ctx) })
}

// RemoveAnswer first saves what the answer has changed in the entry.
func (d *declarer) RemoveAnswer(ctx context.Context, ended instance.Signs) error {
	r, in := d.run, d.instance
	in.Review = instance.Review{}
	return r.lockedErr(func() error {
		if ended.Created {
			in.History.CreatedByGraft = false
		}
		if ended.Name {
			in.ExternalName = ""
			r.setEntry(d.attempt.entry, func(e *entry) { e.Adopt = "" })
		}
		if err := r.save(); err != nil {
			return err
		}
		return r.source.RemoveAnswer(ctx, instance.Signs{})
	})
}

// RemoveFinalizer takes the instance off the list. It stays there without a record if it is being replaced, and with its
// released record if the whole object is leaving.
func (d *declarer) RemoveFinalizer(ctx context.Context) error {
	r, a := d.run, d.attempt
	stored, err := r.stored(ctx, a.entry)
	if err != nil {
		return err
	}
	released := stored != nil && stored.Record.Standing == record.Released
	return r.lockedErr(func() error {
		switch {
		case released && r.own.Deleted && r.leaving:
			a.gone = true
			return nil
		case a.declared != nil && !released:
			r.setEntry(a.entry, func(e *entry) { e.Recorded, e.Replace, e.Adopt = false, "", "" })
		default:
			delete(r.list.entries, a.Address)
			delete(a.list.entries, a.Address)
		}
		err := r.save()
		if a.gone = err == nil; a.gone && d.instance.Review.Answer != "" {
			return r.source.RemoveAnswer(ctx, instance.Signs{})
		}
		return err
	})
}

func (d *declarer) Inform(reason, message string) {
	d.run.locked(func() { d.run.source.Inform(reason, d.run.masked(d.attempt.Address)+": "+message) })
}

func (d *declarer) Warn(reason, message string) {
	d.run.locked(func() { d.run.source.Warn(reason, d.run.masked(d.attempt.Address)+": "+message) })
}

func (d *declarer) OwnerReference() (owner metav1.OwnerReference) {
	d.run.locked(func() { owner = d.run.source.OwnerReference() })
	return owner
}

// setEntry changes an entry of a plan, and the one that the object's list has for the same record.
func (r *run) setEntry(e *entry, change func(*entry)) {
	change(e)
	for _, listed := range r.list.entries {
		if listed.Name == e.Name && listed != e {
			change(listed)
		}
	}
}

// masked keeps a secret that a module has made into a key out of a text with addresses.
func (r *run) masked(text string) string { return r.secrets.Load().Text(text) }
