// Package lease lets one graft at a time work on a provider's objects.
package lease

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcoordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

const (
	// labelGroup holds a digest of the API group that a Lease is for.
	labelGroup = "graft.dev/group"
	// annotationTakenOver is when the Lease was last taken from a holder that had not given it up.
	annotationTakenOver = "graft.dev/seized"
)

// ID says which objects a Lease is for.
type ID struct {
	Namespace, Provider string
	// Group is the provider's API group, which tells one domain that it is served under from another.
	Group string
	Shard string
}

// Name returns the name of the Lease that a shard's replicas compete for. Where one namespace serves a
// provider under several domains, only the first has this name.
func Name(provider, shard string) string {
	return strings.TrimSuffix("graft-"+provider+"-"+shard, "-")
}

func (id ID) digest() string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(id.Group))) }

// names returns the name for the first API group in a namespace, and the name for any other.
func (id ID) names() (first, other string) {
	first = Name(id.Provider, id.Shard)
	return first, first + "." + id.digest()
}

// Find returns the Lease of an ID. If there is none yet, the result has only a name, and no resourceVersion.
func Find(ctx context.Context, leases typedcoordinationv1.LeaseInterface, id ID) (*coordinationv1.Lease, error) {
	first, other := id.names()
	found, err := leases.Get(ctx, other, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return found, err
	}
	switch found, err = leases.Get(ctx, first, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: first}}, nil
	case err == nil && found.Labels[labelGroup] != "" && found.Labels[labelGroup] != id.digest():
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: other}}, nil
	}
	return found, err
}

// Held says whether a Lease has a holder who renewed it in time, or no more than slack too late.
func Held(l *coordinationv1.Lease, slack time.Duration) bool {
	s := l.Spec
	if s.HolderIdentity == nil || *s.HolderIdentity == "" || s.RenewTime == nil || s.LeaseDurationSeconds == nil {
		return false
	}
	lasts := time.Duration(*s.LeaseDurationSeconds)*time.Second + slack
	return time.Since(s.RenewTime.Time) < lasts && !hasEnded(*s.HolderIdentity)
}

// HeldElsewhere returns another namespace in which a graft holds this ID's Lease, or "".
// One who may not list Leases finds none.
func HeldElsewhere(ctx context.Context, client typedcoordinationv1.LeasesGetter, id ID) (namespace string, err error) {
	all, err := client.Leases("").List(ctx, metav1.ListOptions{LabelSelector: labelGroup + "=" + id.digest()})
	if apierrors.IsForbidden(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	first, other := id.names()
	for _, l := range all.Items {
		if l.Namespace != id.Namespace && (l.Name == first || l.Name == other) && Held(&l, 0) {
			return l.Namespace, nil
		}
	}
	return "", nil
}

// OfGroup says whether any shard's Lease for an API group is held, and whether there is one at all.
func OfGroup(ctx context.Context, leases typedcoordinationv1.LeaseInterface, group string) (held, known bool, _ error) {
	all, err := leases.List(ctx, metav1.ListOptions{LabelSelector: labelGroup + "=" + ID{Group: group}.digest()})
	if err != nil {
		return false, false, err
	}
	return slices.ContainsFunc(all.Items, func(l coordinationv1.Lease) bool { return Held(&l, 0) }), len(all.Items) > 0, nil
}

// AnyHolder returns who holds the Lease of any provider or shard in a namespace, or "".
func AnyHolder(ctx context.Context, leases typedcoordinationv1.LeaseInterface) (string, error) {
	all, err := leases.List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for _, l := range all.Items {
		if strings.HasPrefix(l.Name, "graft-") && Held(&l, 0) {
			return *l.Spec.HolderIdentity, nil
		}
	}
	return "", nil
}
