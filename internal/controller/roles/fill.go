package roles

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/api/kind"
)

type rules = []rbacv1.PolicyRule

// Fill writes the rules of a provider's four ClusterRoles, which must exist, and returns once graft's own hold.
// It serves an installer that cannot know the kinds, such as the Helm chart, as RBAC has no patterns for groups.
func Fill(ctx context.Context, cluster *rest.Config, prefix string, api *kind.API) error {
	client, err := rbacclient.NewForConfig(cluster)
	if err != nil {
		return err
	}
	for _, role := range ForPeople(prefix, api) {
		if err := setRules(ctx, client, role.Name, func(rules) rules { return role.Rules }); err != nil {
			return err
		}
	}
	added, err := fillOwn(ctx, client, prefix, api)
	if err != nil {
		return err
	}
	return awaitRight(ctx, cluster, append(added, All(api)...)[0])
}

// Refill is Fill for roles that may have been emptied since. It leaves what another release has written for people.
func Refill(ctx context.Context, client rbacclient.ClusterRolesGetter, prefix string, api *kind.API) error {
	_, err := fillOwn(ctx, client, prefix, api)
	for _, role := range ForPeople(prefix, api) {
		err = errors.Join(err, setRules(ctx, client, role.Name, func(present rules) rules {
			if slices.EqualFunc(present, role.Rules, covers) {
				return present
			}
			return role.Rules
		}))
	}
	return err
}

func covers(present, wanted rbacv1.PolicyRule) bool {
	return sets.New(present.APIGroups...).HasAll(wanted.APIGroups...) &&
		sets.New(present.Resources...).HasAll(wanted.Resources...) && slices.Equal(present.Verbs, wanted.Verbs)
}

// fillOwn adds the provider's kinds to graft's own role, and returns those that were missing.
func fillOwn(
	ctx context.Context, client rbacclient.ClusterRolesGetter, prefix string, api *kind.API,
) (added CRDs, err error) {
	label, domain, _ := strings.Cut(api.Group(), ".")
	inOtherDomain := func(crd string) bool {
		return !strings.HasSuffix(crd, "."+label+"."+domain) && !strings.HasSuffix(crd, "."+label+".m."+domain)
	}
	err = setRules(ctx, client, ControllerName(prefix, api), func(present rules) rules {
		// During a rollout the replicas of two releases share the role, so kinds stay in it. Those of an earlier
		// domain cannot, as the chart's policy allows only the present one.
		had := sets.New[string]()
		for _, rule := range present {
			had.Insert(rule.ResourceNames...)
		}
		added = slices.DeleteFunc(All(api), had.Has)
		all := slices.Concat(slices.DeleteFunc(CRDs(sets.List(had)), inOtherDomain), added)
		return append(all.Reconcile(), all.Install()...)
	})
	return added, err
}

func setRules(ctx context.Context, client rbacclient.ClusterRolesGetter, name string, change func(rules) rules) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		role, err := client.ClusterRoles().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		wanted := change(role.Rules)
		if equality.Semantic.DeepEqual(role.Rules, wanted) {
			return nil
		}
		role.Rules = wanted
		_, err = client.ClusterRoles().Update(ctx, role, metav1.UpdateOptions{FieldManager: "graft"})
		return err
	})
	if err != nil {
		return fmt.Errorf("filling the ClusterRole %s: %w; "+
			"in the chart's values, a provider's key must be its name in API groups", name, err)
	}
	return nil
}

// awaitRight waits until graft may change a CRD, as the API server authorizes from a cache of the roles.
func awaitRight(ctx context.Context, cluster *rest.Config, crd string) error {
	client, err := authorizationclient.NewForConfig(cluster)
	if err != nil {
		return err
	}
	question := &authorizationv1.SelfSubjectAccessReview{}
	question.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: "update", Group: apiextensionsv1.GroupName, Resource: "customresourcedefinitions", Name: crd,
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		answer, err := client.SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
		return err == nil && answer.Status.Allowed, err
	})
	if err != nil {
		return fmt.Errorf("waiting for graft's role to take effect; it must be bound to graft's service "+
			"account: %w", err)
	}
	return nil
}
