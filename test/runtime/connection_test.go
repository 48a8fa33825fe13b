package runtime

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func awaitKeys(secret *testenv.Object, want ...string) {
	secret.Await(fmt.Sprint("to have the keys ", want), func() bool {
		data, _ := secret.Object["data"].(map[string]any)
		for _, key := range want {
			if data[key] == nil {
				return false
			}
		}
		return len(data) == len(want)
	})
}

func TestShapedConnectionSecret(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	o := l.item("db", "value: host", "writeConnectionSecretToRef: {name: out}").AwaitReady()
	secret := l.cluster.Secret(t, l.ns, "out")
	awaitKeys(secret, "attribute.secret", "attribute.password")
	password := l.only("db").Secret

	l.each("it gets the type and exactly the keys that are asked for", func(t *testing.T) {
		o.Patch(`spec: {connectionSecret: {type: kubernetes.io/basic-auth, labels: {a: b}, annotations: {c: d}, data: {
			username: configmap.users.app, password: self.secret, port: "5432", none: "null", url: '"db://${self.value}"'}}}`)
		expect.Contains(t, o.AwaitReason("InputUnavailable"), "spec.connectionSecret.data.username: ConfigMap")
		l.configMap("users", "app: alice")
		awaitKeys(secret, "username", "password", "port", "url")
		expect.Equal(t, "the Secret", strings.Join([]string{
			secret.Field("type"), secret.GetLabels()["a"], secret.GetAnnotations()["c"],
			secret.Data("username"), secret.Data("password"), secret.Data("port"), secret.Data("url"),
		}, " "), "kubernetes.io/basic-auth b d alice "+password+" 5432 db://host")
	})

	l.each("it follows the resource and the spec, and keeps the labels of others", func(t *testing.T) {
		secret.Patch("{metadata: {labels: {theirs: x}}, stringData: {stray: x}}")
		o.Patch(`spec: {forProvider: {value: moved}, connectionSecret: {labels: {a: null}, data: {port: null}}}`)
		awaitKeys(secret, "username", "password", "url")
		secret.Await("to follow", func() bool { return secret.Data("url") == "db://moved" })
		expect.Equal(t, "the labels", fmt.Sprint(secret.GetLabels()), "map[theirs:x]")
	})

	l.each("a shape that cannot be written leaves it as it was", func(t *testing.T) {
		o.Patch(`spec: {connectionSecret: {type: kubernetes.io/tls}}`)
		expect.Contains(t, o.AwaitReason("InvalidSpec"), "tls.crt")
		o.Patch(`spec: {connectionSecret: {data: {url: "[1]"}}}`)
		awaitMessage(o, "use jsonencode")
		awaitKeys(secret, "username", "password", "url")
	})

	l.each("without a shape it has the usual keys again", func(t *testing.T) {
		o.Patch(`spec: {connectionSecret: null}`)
		awaitKeys(secret, "attribute.secret", "attribute.password")
		expect.Equal(t, "the type", secret.Field("type"), "connection.crossplane.io/v1alpha1")
		l.did("db", 1, 1, 0)
	})
}
