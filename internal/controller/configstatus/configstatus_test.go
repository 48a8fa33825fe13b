package configstatus_test

import (
	"strings"
	"testing"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/controller/configstatus"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
)

func TestReadyFollowsTheCredentials(t *testing.T) {
	server, p := testenv.StartCluster(t), fixture.NewProvider(t, "")
	p.Install(t, server)
	stored := server.Create(t, "{apiVersion: "+fixture.ConfigGroup+"/v1beta1, kind: ClusterProviderConfig, "+
		"metadata: {name: default}, "+
		"spec: {config: {tokenSecretRef: {namespace: default, name: login, key: token}}}}")
	c := fixture.Watch(t, server, p.API.Configs...)
	r := configstatus.New(c, &inputs.Resolver{API: p.API, Source: inputs.Live{Cluster: c}}, p.Pool, logr.Discard())
	c.SecretChanges.Add(t.Context(), func(key types.NamespacedName) { r.InputChanged(tracked.Object(inputs.SecretRef(key))) })
	go r.Run(t.Context())
	await := func(status metav1.ConditionStatus, message string) {
		t.Helper()
		stored.Await("to say "+message, func() bool {
			ready := stored.Condition("Ready")
			return ready.Status == status && strings.Contains(ready.Message, message)
		})
	}

	await(metav1.ConditionFalse, "Secret default/login does not exist")
	secret := server.Create(t, "{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: login}, "+
		"stringData: {token: invalid}}")
	// The provider's error quotes the token.
	await(metav1.ConditionFalse, redact.Mask)
	secret.Patch("stringData: {token: good}")
	await(metav1.ConditionTrue, "")
	expect.Equal(t, "the users", stored.Field("status.users"), "0")
}
