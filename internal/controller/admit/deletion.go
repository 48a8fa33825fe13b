package admit

import (
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
)

// protectedObject holds, in CEL, of the object of a deletion that is to be refused.
const protectedObject = "has(oldObject.metadata.annotations) && '" + managed.AnnotationPreventDestroy +
	"' in oldObject.metadata.annotations && !(oldObject.metadata.annotations['" + managed.AnnotationPreventDestroy +
	"'] in ['', 'false']) && !has(oldObject.metadata.deletionTimestamp)"

const protectedMessage = "it has the annotation " + managed.AnnotationPreventDestroy + "; to delete it, first remove that"

// refuseDeletion returns the error for deleting a protected object, and nil for any other.
func refuseDeletion(k *kind.Kind, old *managed.Object) error {
	if old == nil || !managed.Protects(old.Annotations) || old.DeletionTimestamp != nil {
		return nil
	}
	return apierrors.NewForbidden(schema.GroupResource{Group: k.Group, Resource: k.Plural}, old.Name, errors.New(protectedMessage))
}

// DeletionPolicy has the API server itself refuse to delete a provider's protected objects, and so works without
// webhooks and while graft is down. It does not depend on which kinds are served, so that shards agree on it.
func DeletionPolicy(api *kind.API) (*admissionv1.ValidatingAdmissionPolicy, *admissionv1.ValidatingAdmissionPolicyBinding) {
	root := api.Group()
	namespaced := strings.Replace(root, ".", ".m.", 1)
	name := metav1.ObjectMeta{Name: "prevent-destroy." + root}
	typeOf := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind}
	}
	deletions := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Delete},
		Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
	}
	policy := &admissionv1.ValidatingAdmissionPolicy{TypeMeta: typeOf("ValidatingAdmissionPolicy"), ObjectMeta: name}
	policy.Spec = admissionv1.ValidatingAdmissionPolicySpec{
		// It sees every deletion in the cluster, so a fault in it must stop none.
		FailurePolicy:    new(admissionv1.Ignore),
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: deletions}}},
		MatchConditions: []admissionv1.MatchCondition{{
			Name: "managed-object",
			Expression: fmt.Sprintf("['.%s', '.%s'].exists(g, ('.' + request.resource.group).endsWith(g)) && "+
				"has(oldObject.spec) && has(oldObject.spec.forProvider)", root, namespaced),
		}},
		Validations: []admissionv1.Validation{{
			Expression: "!(" + protectedObject + ")", Message: protectedMessage, Reason: new(metav1.StatusReasonForbidden),
		}},
	}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{TypeMeta: typeOf("ValidatingAdmissionPolicyBinding"), ObjectMeta: name}
	binding.Spec = admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}
	return policy, binding
}
