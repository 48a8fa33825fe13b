package admit_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/admit"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/webhook"
)

func TestValidate(t *testing.T) {
	server, p := testenv.StartCluster(t), fixture.NewProvider(t,
		"resources: {ledger_item: {fields: {zone: {forceNew: true}}}}")
	p.Install(t, server)
	server.Create(t, "{apiVersion: "+fixture.ConfigGroup+"/v1beta1, kind: ClusterProviderConfig, "+
		"metadata: {name: theirs}, spec: {namespaces: [other]}}")
	c := session.Must(cluster.New(server.Config, "default"))(t)
	v := admit.NewValidator(p.Pool, c, &inputs.Resolver{API: p.API, Pool: p.Pool, Source: inputs.Live{Cluster: c}}, nil)
	expect.Equal(t, "the error of adding a kind", v.Add(p.Item()), nil)

	item := func(spec string) *managed.Object { return fixture.Item(t, "a", spec) }
	ready := item("forProvider: {zone: a}")
	ready.Status = *fixture.Parse[managed.Status](t, "conditions: [{type: Ready, status: 'True'}]")
	protected := item("")
	protected.Annotations = map[string]string{managed.AnnotationPreventDestroy: "true"}
	const misspelt = "valuesFrom: [{field: value, expression: ledger_itme.a.id}]"
	const theirs = "providerConfigRef: {name: theirs}"

	for name, c := range map[string]struct {
		old, edited      *managed.Object
		warning, refusal string
	}{
		"a good object":             {edited: item("forProvider: {value: a}")},
		"a value of the wrong type": {edited: item("forProvider: {retries: many}"), refusal: "spec.forProvider.retries"},
		"a type that nobody serves": {edited: item(misspelt), refusal: "no kind in this cluster serves ledger_itme"},
		"a fault that was there":    {old: item(misspelt), edited: item(misspelt + ", forProvider: {zone: a}")},
		"another's configuration":   {edited: item(theirs), refusal: "does not serve namespace team"},
		"one that it used before":   {old: item(theirs), edited: item(theirs), warning: "does not serve namespace team"},
		"a replacement": {old: ready, edited: item("forProvider: {zone: b}"),
			warning: "changing spec.forProvider.zone needs"},
		"a deletion":           {old: ready},
		"a protected deletion": {old: protected, refusal: managed.AnnotationPreventDestroy},
	} {
		t.Run(name, func(t *testing.T) {
			request := webhook.Request[managed.Object]{New: c.edited, Old: c.old}
			request.Kind = metav1.GroupVersionKind{Group: fixture.Group, Version: p.Item().Reconcile.Name, Kind: "Item"}
			warnings, err := v.Validate(t.Context(), request)
			if (err != nil) != (c.refusal != "") || (len(warnings) > 0) != (c.warning != "") {
				t.Fatalf("the error is %v, with the warnings %q", err, warnings)
			}
			expect.Contains(t, fmt.Sprint(warnings, err), c.warning, c.refusal)
		})
	}
}
