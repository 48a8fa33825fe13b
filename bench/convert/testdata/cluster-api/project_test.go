package compare

import (
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cluster-api/api/core/v1beta1"
	"sigs.k8s.io/cluster-api/api/core/v1beta2"
	theirs "sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	marked "example.com/lab/v1beta1"
)

var kinds = []string{
	"Cluster", "ClusterClass", "Machine", "MachineDeployment", "MachineDrainRule", "MachineHealthCheck", "MachinePool",
	"MachineSet",
}

func init() {
	marked.APIVersionOf = func(_ context.Context, kind schema.GroupKind) (string, error) {
		return kind.WithVersion("v1").GroupVersion().String(), nil
	}
	theirs.SetAPIVersionGetter(marked.APIVersionOf)
}

func theirHandler() http.Handler {
	scheme, registry := runtime.NewScheme(), conversion.NewRegistry()
	must(0, v1beta1.AddToScheme(scheme))
	must(0, v1beta2.AddToScheme(scheme))
	for i, newConverter := range []func(*runtime.Scheme) (conversion.Converter, error){
		theirs.Cluster, theirs.ClusterClass, theirs.Machine, theirs.MachineDeployment, theirs.MachineDrainRule,
		theirs.MachineHealthCheck, theirs.MachinePool, theirs.MachineSet,
	} {
		kind := v1beta2.GroupVersion.WithKind(kinds[i]).GroupKind()
		must(0, registry.RegisterConverter(kind, must(newConverter(scheme))))
	}
	return conversion.NewWebhookHandler(scheme, registry)
}

var samples = map[string][]string{
	"v1beta1 apiVersion": {`"a.example.org/v1"`, `"b.example.org/v1beta1"`, `"v1"`},
	"v1beta2 apiVersion": {`"a.example.org/v1"`, `"b.example.org/v1beta1"`},
}

// Their code finds variables, their definitions and patches again by name, and fails if two have the same.
func init() {
	for i := range 100_000 {
		samples["v1beta1 name"] = append(samples["v1beta1 name"], fmt.Sprintf(`"n%d"`, i))
	}
	for _, key := range []string{"v1beta2 name", "v1beta1 from", "v1beta2 from"} {
		samples[key] = samples["v1beta1 name"]
	}
}

var differences = []difference{
	{
		`^Cluster to v1beta2 \.status\.failureDomains\[\]\.controlPlane: null, false$`,
		"theirs turns a failure domain's unset controlPlane into false",
	},
	{
		`^MachinePool to v1beta2 \.status\.deprecated: null, \{"v1beta1":\{\}\}$`,
		"theirs turns a MachinePool's unset status.deprecated into an empty object",
	},
}
