package connection

import (
	"context"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

var (
	create = metav1.CreateOptions{FieldManager: managed.FieldManager}
	update = metav1.UpdateOptions{FieldManager: managed.FieldManager}
)

// Publish makes the Secret hold the request's data, and returns its resource version.
func Publish(ctx context.Context, c *cluster.Cluster, r Request) (version string, err error) {
	key, _ := Key(r.Object)
	data, err := r.checkedData(ctx)
	if err != nil {
		return "", err
	}
	secrets := c.Core.Secrets(key.Namespace)
	if c.Secrets.Version(key) == "" {
		written, err := secrets.Create(ctx, r.fill(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}, data), create)
		if !apierrors.IsAlreadyExists(err) {
			return noteWrite(c, key, written, err)
		}
	}
	old, err := c.Secrets.Get(ctx, key)
	switch {
	case err != nil:
		return "", err
	case old == nil:
		return "", fmt.Errorf("the connection Secret %s was deleted just now", key)
	case !Owns(r.Object, r.RecordName, old):
		return old.ResourceVersion, problem.New(xpv2.ReasonReconcileError, "spec.writeConnectionSecretToRef: "+
			"Secret %s exists and is not this object's, so graft leaves it alone. Name another, or delete it.", key)
	}
	next := r.fill(old, data)
	switch {
	case equality.Semantic.DeepEqual(old, next):
		return old.ResourceVersion, nil
	case old.Type != next.Type:
		next, err = recreate(ctx, secrets, old, next)
	default:
		next, err = secrets.Update(ctx, next, update)
	}
	return noteWrite(c, key, next, err)
}

// checkedData is Data for a Secret that is about to be written.
func (r Request) checkedData(ctx context.Context) (Data, error) {
	key, _ := Key(r.Object)
	if strings.HasPrefix(key.Name, record.NamePrefix) {
		return Data{}, problem.New(managed.ReasonInvalidSpec,
			"spec.writeConnectionSecretToRef.name: names that begin with %s are graft's own", record.NamePrefix)
	}
	if faults := r.Object.Spec.ConnectionSecret.Check(); len(faults) > 0 {
		return Data{}, problem.New(managed.ReasonInvalidSpec, "%v", faults.ToAggregate())
	}
	data, err := r.Data(ctx)
	if err != nil {
		return Data{}, err
	}
	for name, value := range data.Values {
		if !value.IsKnown() {
			return Data{}, problem.New(managed.ReasonInvalidSpec,
				"spec.connectionSecret.data: the expression of %s has no result", name)
		}
	}
	return data, nil
}

// recreate changes a Secret's type, which no update can. The old one stays unless the new one would be accepted.
func recreate(ctx context.Context, secrets typedcorev1.SecretInterface, old, next *corev1.Secret) (*corev1.Secret, error) {
	next.ResourceVersion, next.UID, next.DeletionTimestamp = "", "", nil
	_, err := secrets.Create(ctx, next, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	err = secrets.Delete(ctx, old.Name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsForbidden(err) {
		return nil, problem.New(xpv2.ReasonReconcileError, "spec.connectionSecret.type: a Secret's type cannot change, "+
			"and graft may not delete Secrets. Delete Secret %s, and graft writes it anew.", old.Name)
	}
	if len(old.Finalizers) > 0 {
		// They move to the new Secret.
		old = old.DeepCopy()
		old.Finalizers = nil
		if old, err = secrets.Update(ctx, old, update); err != nil {
			return nil, err
		}
	}
	unchanged := metav1.Preconditions{UID: &old.UID, ResourceVersion: &old.ResourceVersion}
	if err := secrets.Delete(ctx, old.Name, metav1.DeleteOptions{Preconditions: &unchanged}); err != nil {
		return nil, err
	}
	return secrets.Create(ctx, next, create)
}

func noteWrite(c *cluster.Cluster, key types.NamespacedName, written *corev1.Secret, err error) (string, error) {
	if problem.In(err) != nil {
		return "", err
	}
	if apierrors.IsInvalid(err) {
		return "", problem.New(managed.ReasonInvalidSpec, "spec.connectionSecret: the API server refuses it: %v", err)
	}
	if err != nil {
		return "", fmt.Errorf("writing the connection Secret %s: %w", key, err)
	}
	c.Secrets.Put(written)
	return written.ResourceVersion, nil
}
