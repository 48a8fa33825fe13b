package compare

import (
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
	"sigs.k8s.io/kueue/apis/kueue/v1beta1"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// kinds are those that Kueue converts by webhook.
var kinds = []string{"ClusterQueue", "Cohort", "LocalQueue", "MultiKueueCluster", "Workload"}

func theirHandler() http.Handler {
	scheme := runtime.NewScheme()
	must(0, v1beta1.AddToScheme(scheme))
	must(0, v1beta2.AddToScheme(scheme))
	return conversion.NewWebhookHandler(scheme, conversion.NewRegistry())
}

// CEL rules tie the lengths of an assignment's lists together, and Kueue's functions rely on that.
var samples = map[string][]string{
	"v1beta1 topologyAssignment": {
		`{"levels":["host"],"domains":[{"values":["a"],"count":1}]}`,
		`{"levels":["rack","host"],"domains":[{"values":["r","n-1"],"count":1},{"values":["r","n-2"],"count":2}]}`,
	},
	"v1beta2 topologyAssignment": {
		`{"levels":["host"],"slices":[{"domainCount":2,"valuesPerLevel":[{"individual":{"roots":["n-1","n-2"]}}],` +
			`"podCounts":{"individual":[1,2]}}]}`,
		`{"levels":["host"],"slices":[{"domainCount":1,"valuesPerLevel":[{"universal":"a"}],"podCounts":{"universal":1}},` +
			`{"domainCount":1,"valuesPerLevel":[{"universal":"b"}],"podCounts":{"universal":3}}]}`,
	},
}

var differences = []difference{
	{
		`^MultiKueueCluster to v1beta2 \.spec[.a-zA-Z]*: .*\{"location":"","locationType":"\w+"\}+, null$`,
		"theirs drops the locationType of a kubeConfig whose location is empty",
	},
}
