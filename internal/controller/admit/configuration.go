package admit

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
)

// timeoutSeconds is how long the API server waits before it admits an object unchecked.
const timeoutSeconds = 6

// Path is where a provider's validator is served.
func Path(api *kind.API) string { return "/validate/" + api.Name }

// Configuration sends the kinds' objects to the validator, in their reconcile version. Its match conditions
// keep the API server from calling for anything but a new spec or a protected object's deletion, so
// graft's own writes never wait for it.
func Configuration(name string, api *kind.API, kinds []*kind.Kind, client admissionv1.WebhookClientConfig) *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{kind.ProviderAnnotation: api.Name}},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:                    "validate." + api.Name + ".graft.dev",
			ClientConfig:            client,
			Rules:                   rules(api, kinds),
			FailurePolicy:           new(admissionv1.Ignore),
			MatchPolicy:             new(admissionv1.Equivalent),
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(timeoutSeconds)),
			AdmissionReviewVersions: []string{"v1"},
			MatchConditions: []admissionv1.MatchCondition{{
				Name: "new-spec-or-protected",
				Expression: "object == null ? " + protectedObject + " : oldObject == null || " +
					"(object.metadata.generation != oldObject.metadata.generation && !has(object.metadata.deletionTimestamp))" +
					adoptingCondition(api),
			}},
		}},
	}
}

// adoptingCondition adds, for a module, the edits of annotations that checkAnnotations may refuse.
func adoptingCondition(api *kind.API) string {
	if api.Module() == nil {
		return ""
	}
	names := strings.Join(append(slices.Clone(managed.AdoptingAnnotations), managed.AnnotationResolve), "', '")
	return " || ['" + names + "'].exists(a, object.metadata.?annotations[?a].hasValue() && " +
		"object.metadata.?annotations[?a] != oldObject.metadata.?annotations[?a])"
}

// rules has one rule for each group and version of the kinds, in a stable order, and one for each configuration.
func rules(api *kind.API, kinds []*kind.Kind) (all []admissionv1.RuleWithOperations) {
	add := func(group, version, plural string, further ...admissionv1.OperationType) {
		rule := admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{version}, Resources: []string{plural}}
		rule.Scope = new(admissionv1.AllScopes)
		operations := append([]admissionv1.OperationType{admissionv1.Create, admissionv1.Update}, further...)
		all = append(all, admissionv1.RuleWithOperations{Operations: operations, Rule: rule})
	}
	for _, k := range slices.SortedFunc(slices.Values(kinds), func(a, b *kind.Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Reconcile.Name, b.Reconcile.Name), cmp.Compare(a.Plural, b.Plural))
	}) {
		if last := len(all) - 1; last >= 0 && all[last].APIGroups[0] == k.Group &&
			all[last].APIVersions[0] == k.Reconcile.Name {
			all[last].Resources = append(all[last].Resources, k.Plural)
		} else {
			add(k.Group, k.Reconcile.Name, k.Plural, admissionv1.Delete)
		}
	}
	for _, k := range api.Configs {
		add(k.Group, k.Version, k.Plural)
	}
	return all
}
