package roles

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
)

// checkEvery is how often a Keeper looks.
const checkEvery = 10 * time.Second

// Keeper notices when graft loses its rights, as when `helm upgrade --force` empties its roles and starts no new pod.
// It is a manager's runnable, for every replica.
type Keeper struct {
	Cluster *rest.Config
	API     *kind.API
	// Prefix is that of the roles to keep filled, or empty if others do that.
	Prefix string
	// Kinds are those that graft reconciles, and Namespace has their records.
	Kinds     []*kind.Kind
	Namespace string
	Log       logr.Logger

	lacking atomic.Pointer[error]
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*Keeper) NeedLeaderElection() bool { return false }

// Ready is a health check. It fails while the API server's last word is that graft lacks a right.
func (k *Keeper) Ready(*http.Request) error {
	if err := k.lacking.Load(); err != nil {
		return *err
	}
	return nil
}

// Start runs until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	rbac, rbacErr := rbacclient.NewForConfig(k.Cluster)
	reviews, err := authorizationclient.NewForConfig(k.Cluster)
	if err := errors.Join(rbacErr, err); err != nil {
		return err
	}
	wait.UntilWithContext(ctx, func(running context.Context) {
		ctx, cancel := context.WithTimeout(running, time.Minute)
		defer cancel()
		if k.Prefix != "" {
			if err := Refill(ctx, rbac, k.Prefix, k.API); err != nil && running.Err() == nil {
				k.Log.Error(err, "keeping graft's roles filled")
			}
		}
		k.review(ctx, reviews.SelfSubjectAccessReviews())
	}, checkEvery)
	return nil
}

// review asks for one right of each of graft's roles. An outage of the API server changes nothing.
func (k *Keeper) review(ctx context.Context, reviews authorizationclient.SelfSubjectAccessReviewInterface) {
	needed := []authorizationv1.ResourceAttributes{
		{Verb: "watch", Resource: "secrets"}, {Verb: "delete", Resource: "secrets", Namespace: k.Namespace},
	}
	if len(k.Kinds) > 0 {
		needed = append(needed, authorizationv1.ResourceAttributes{Verb: "patch", Group: k.Kinds[0].Group, Resource: k.Kinds[0].Plural})
	}
	var lacking error
	for _, right := range needed {
		question := &authorizationv1.SelfSubjectAccessReview{}
		question.Spec.ResourceAttributes = &right
		answer, err := reviews.Create(ctx, question, metav1.CreateOptions{})
		if err != nil {
			return
		}
		if !answer.Status.Allowed {
			lacking = fmt.Errorf("graft may not %s %s; apply its roles and their bindings again", right.Verb, right.Resource)
		}
	}
	if lacking != nil && k.Ready(nil) == nil {
		k.Log.Error(lacking, "not ready")
	}
	k.lacking.Store(&lacking)
}
