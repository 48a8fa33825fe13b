package approve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/command/termtext"
	"github.com/graft-k8s/graft/internal/parallel"
)

// Affected is what an object's replacement would do to others, with the plans of those that wait for a person.
type Affected struct {
	managed.Affected
	// waiting has an entry for each of Objects. It is the zero value for one that asks for nothing.
	waiting []waiting
}

type waiting struct {
	lookup.Object
	err error
}

// AsksForOthers says whether an object's replacement waits for a person to agree to another object's part in it.
func AsksForOthers(obj *managed.Object) bool {
	return obj.Status.Affected != nil && obj.Status.ObservedGeneration == obj.Generation &&
		slices.ContainsFunc(obj.Status.Affected.Objects, func(o managed.AffectedObject) bool { return o.Digest != "" })
}

// ReadAffected reads the objects that ask for something. It returns nil for an object that affects none.
func ReadAffected(ctx context.Context, catalog *served.Catalog, origin *managed.Object) *Affected {
	if origin.Status.Affected == nil || origin.Status.ObservedGeneration != origin.Generation {
		return nil
	}
	a := &Affected{*origin.Status.Affected, make([]waiting, len(origin.Status.Affected.Objects))}
	parallel.Do(len(a.Objects), func(i int) {
		if a.Objects[i].Digest != "" {
			a.waiting[i].Object, a.waiting[i].err = readPart(ctx, catalog, origin.Namespace, a.Objects[i])
		}
	}, parallel.Workers(requestsAtOnce))
	return a
}

const (
	requestsAtOnce = 8
	// statusLag bounds the wait for an object's status. The origin learns of a plan from the object's record, which is
	// written first.
	statusLag = 3 * time.Second
)

var errOtherPart = errors.New("what the replacement does to it has changed since it was listed; " +
	"review the change again")

func readPart(ctx context.Context, catalog *served.Catalog, namespace string, part managed.AffectedObject) (lookup.Object, error) {
	k, err := catalog.Get(schema.GroupKind{Group: part.Group, Kind: part.Kind})
	if err != nil {
		return lookup.Object{}, err
	}
	found := lookup.Object{Of: k}
	err = wait.PollUntilContextTimeout(ctx, statusLag/20, statusLag, true, func(ctx context.Context) (_ bool, err error) {
		if found.Object, err = k.Fetch(ctx, types.NamespacedName{Namespace: namespace, Name: part.Name}); found.Object == nil {
			return false, cmp.Or(err, lookup.ErrNoSuchObject)
		}
		return shows(found.Object, part), nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = errOtherPart
	}
	return found, err
}

// shows says whether the object's own status has what the origin lists.
func shows(obj *managed.Object, part managed.AffectedObject) bool {
	if part.Reason == managed.ReasonApprovalRequired {
		return obj.Status.Plan != nil && obj.Status.Plan.Digest == part.Digest
	}
	return obj.Status.Condition(xpv2.TypeSynced).Reason == part.Reason &&
		managed.PendingDigest(obj.Generation, obj.Status.PendingChanges) == part.Digest
}

// Show writes each object's part, and the plans that the command would agree to.
func (a *Affected) Show(p *termtext.Printer) {
	if a == nil {
		return
	}
	p.Line(termtext.Plain, "  The replacement also affects:")
	for i, part := range a.Objects {
		colour, what := termtext.Yellow, string(part.Action)
		if part.MayGo {
			what = cmp.Or(what, "No change") + ", but it may go along with a resource that it is part of, and lose its data"
		}
		if part.MayGo || part.Action.Replaces() {
			colour = termtext.Red
		}
		if part.Reason != "" && part.Digest == "" {
			what = fmt.Sprintf("%s (holds the replacement back: %s)", cmp.Or(what, "No change"), part.Reason)
		}
		p.Line(colour, "    %s.%s/%s: %s", part.Kind, part.Group, part.Name, what)
		switch w := a.waiting[i]; {
		case w.err != nil:
			p.Line(termtext.Red, "      It waits for a person, and its plan cannot be shown: %v", w.err)
		case part.Digest == "":
		case part.Reason == managed.ReasonApprovalRequired:
			showChanges(p, "    ", w.Status.Plan)
		default:
			showChanges(p, "    ", &managed.Plan{Changes: w.Status.PendingChanges})
		}
	}
	if a.More > 0 {
		p.Line(termtext.Red, "    and %d more in this namespace, which are listed once these have been agreed to", a.More)
	}
	if a.InOtherNamespaces > 0 {
		p.Line(termtext.Red, "    and %d in other namespaces, which must be approved there", a.InOtherNamespaces)
	}
	p.WriteByte('\n')
}

// Agree approves each plan that Show has written, or lets its replacement be made, and tells done of it. It goes on past
// an object that the user may not answer for, and returns all errors. answered has the objects that need nothing more.
func (a *Affected) Agree(ctx context.Context, answered map[managed.Dependency]bool, done func(object, how string)) error {
	if a == nil {
		return nil
	}
	errs, hows := make([]error, len(a.Objects)), make([]string, len(a.Objects))
	parallel.Do(len(a.Objects), func(i int) {
		switch part, w := a.Objects[i], a.waiting[i]; {
		case part.Digest == "" || answered[part.Dependency]:
		case w.err != nil:
			errs[i] = fmt.Errorf("%s.%s/%s: %w", part.Kind, part.Group, part.Name, w.err)
		case part.Reason == managed.ReasonApprovalRequired:
			hows[i], errs[i] = "approved", Approve(ctx, w.Object)
		default:
			hows[i], errs[i] = string(managed.Replace), allowReplacement(ctx, w.Object, part)
		}
	}, parallel.Workers(requestsAtOnce))
	for i, how := range hows {
		if how != "" && errs[i] == nil {
			answered[a.Objects[i].Dependency] = true
			done(a.waiting[i].String(), how)
		}
	}
	return errors.Join(errs...)
}

// allowReplacement answers for the changes that the object shows, and fails if it has others by now.
func allowReplacement(ctx context.Context, obj lookup.Object, part managed.AffectedObject) error {
	live, edit := obj.Object, managed.Edit{Annotations: map[string]string{
		managed.AnnotationResolve: string(managed.Replace), managed.AnnotationResolveFor: part.Digest,
	}}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		_, conflict := obj.Of.Edit(ctx, live, edit)
		if !apierrors.IsConflict(conflict) {
			return conflict
		}
		if live, err = obj.Of.Fetch(ctx, mirror.Key(obj.Object)); live == nil {
			return cmp.Or(err, lookup.ErrNoSuchObject)
		}
		if !shows(live, part) {
			return errOtherPart
		}
		return conflict
	})
	if err != nil {
		return fmt.Errorf("%s: %w", obj, err)
	}
	return nil
}
