package stack

import (
	"fmt"
	"strings"

	"github.com/graft-k8s/graft/internal/testing/testenv"
)

func clusterConfig(provider, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s.m.graft.dev/v1beta1\nkind: ClusterProviderConfig\nmetadata: {name: %s}\n"+
		"spec: {namespaces: [team], %s}", provider, name, spec)
}

// credentials returns a default configuration, with the provider's block in a Secret.
func credentials(provider string, block []byte) string {
	return join(secret(provider, "json", string(block)), clusterConfig(provider, "default",
		"credentials: {source: Secret, secretRef: {namespace: team, name: "+provider+", key: json}}"))
}

func secret(name, key, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: team}, stringData: {%s: %q}}",
		name, key, value)
}

// from is an item of valuesFrom in its first form.
func from(field, terraformName, name, attribute string) string {
	return fmt.Sprintf("{field: %s, terraformName: %s, name: %s, attribute: %s}", field, terraformName, name, attribute)
}

func (w *world) applyAndAwait(manifests ...string) map[string]*testenv.Object {
	w.t.Helper()
	objects := w.apply(join(manifests...))
	for _, o := range objects {
		if strings.HasSuffix(o.GetAPIVersion(), "/v1alpha1") {
			o.AwaitReady()
		}
	}
	return objects
}

func (w *world) deleteAll(manifests ...string) {
	w.t.Helper()
	w.kubectl(join(manifests...), "delete", "-f", "-", "--timeout", testenv.Patience.String())
}
