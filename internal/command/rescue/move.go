package rescue

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/parallel"
)

const (
	// annotationCopyOf holds the UID of a copy's original until graft next writes the record.
	annotationCopyOf = "graft.dev/copy-of"
	moveWorkers      = 16
)

// Move takes the records of all providers to another namespace, and returns how many there were. It removes
// none before all are copied, so a move that fails loses nothing, and running it again completes it.
func (c *Client) Move(ctx context.Context, from, to string) (records int, err error) {
	if from == to {
		return 0, fmt.Errorf("the records are in namespace %s already", to)
	}
	if err := c.checkStopped(ctx, from); err != nil {
		return 0, err
	}
	originals, err := c.kept(ctx, from)
	if err != nil {
		return 0, err
	}
	if len(originals) == 0 {
		return 0, fmt.Errorf("namespace %s has no records; name the one that has them with --namespace", from)
	}
	copies, err := c.planCopies(ctx, originals, to)
	if err != nil {
		return 0, err
	}
	if err := c.ensureNamespace(ctx, to); err != nil {
		return 0, err
	}
	err = parallel.Each(ctx, copies, func(s *corev1.Secret) error { return c.write(ctx, s) },
		parallel.Workers(moveWorkers), parallel.Progress("copying records"))
	if err == nil {
		err = parallel.Each(ctx, originals, func(s *corev1.Secret) error { return c.remove(ctx, s) },
			parallel.Workers(moveWorkers), parallel.Progress("removing the originals"))
	}
	if err != nil {
		return 0, fmt.Errorf("%w; nothing is lost, and the same command completes the move", err)
	}
	return len(slices.DeleteFunc(originals, func(s *corev1.Secret) bool { return s.Type != record.SecretType })), nil
}

func (c *Client) checkStopped(ctx context.Context, namespace string) error {
	holder, err := lease.AnyHolder(ctx, c.leases.Leases(namespace))
	if err != nil {
		return fmt.Errorf("looking for a running graft: %w", err)
	}
	if holder != "" {
		return fmt.Errorf("graft is running in namespace %s, as %s; stop it first", namespace, holder)
	}
	return nil
}

// kept returns the records in a namespace, and the other Secrets that graft cannot make again.
func (c *Client) kept(ctx context.Context, namespace string) (found []*corev1.Secret, err error) {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		return c.core.Secrets(namespace).List(ctx, o)
	})
	err = pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		secret := item.(*corev1.Secret)
		// The webhooks' certificates are for a Service in the namespace.
		if own, ok := strings.CutPrefix(string(secret.Type), "graft.dev/"); ok && own != "webhook-authority" {
			found = append(found, secret)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the records in namespace %s: %w", namespace, err)
	}
	return found, nil
}

// planCopies returns what to write. It fails if that would overwrite anything but an earlier copy.
func (c *Client) planCopies(ctx context.Context, originals []*corev1.Secret, to string) (copies []*corev1.Secret, err error) {
	there, err := c.kept(ctx, to)
	if err != nil {
		return nil, err
	}
	present := map[string]*corev1.Secret{}
	for _, secret := range there {
		present[secret.Name] = secret
	}
	var clashes []error
	for _, original := range originals {
		next := record.CopyOf(original, to, original.Name)
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, annotationCopyOf, string(original.UID))
		switch other := present[next.Name]; {
		case other == nil:
			copies = append(copies, next)
		case reflect.DeepEqual(other.Data, next.Data):
		case other.Annotations[annotationCopyOf] == string(original.UID):
			next.ResourceVersion = other.ResourceVersion
			copies = append(copies, next)
		default:
			clashes = append(clashes, fmt.Errorf("namespace %s has another %s; delete the one that is out of date", to, next.Name))
		}
	}
	return copies, errors.Join(clashes...)
}

func (c *Client) ensureNamespace(ctx context.Context, name string) error {
	_, err := c.core.Namespaces().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = c.core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("preparing namespace %s: %w", name, err)
	}
	return nil
}

func (c *Client) write(ctx context.Context, secret *corev1.Secret) (err error) {
	secrets := c.core.Secrets(secret.Namespace)
	if secret.ResourceVersion == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", secret.Name, err)
	}
	return nil
}

// remove deletes a Secret only if it is still as it was copied.
func (c *Client) remove(ctx context.Context, secret *corev1.Secret) (err error) {
	secrets, last := c.core.Secrets(secret.Namespace), secret.DeepCopy()
	if len(last.Finalizers) > 0 {
		last.Finalizers = nil
		last, err = secrets.Update(ctx, last, metav1.UpdateOptions{})
	}
	if err == nil {
		err = secrets.Delete(ctx, last.Name, *metav1.NewRVDeletionPrecondition(last.ResourceVersion))
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing %s: %w", secret.Name, err)
	}
	return nil
}
