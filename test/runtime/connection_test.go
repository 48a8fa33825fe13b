package runtime

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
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

func TestCertificateSecrets(t *testing.T) {
	t.Parallel()
	l := prepare(t, "tls", tool.Provider(t, "tls"), "include: [tls_private_key, tls_cert_request, '*_signed_cert']")
	l.start()
	l.clusterConfig("default", "")
	const uses = "validityPeriodHours: 24, allowedUses: [cert_signing]"
	for _, name := range []string{"ca", "leaf"} {
		l.create("private/Key", name, "forProvider: {algorithm: ED25519}, writeConnectionSecretToRef: {name: "+name+"-key}")
	}
	l.create("self/SignedCert", "ca", "forProvider: {isCaCertificate: true, subject: [{commonName: ca}], "+uses+"}, "+
		from("privateKeyPem", "tls_private_key.ca.private_key_pem"))
	l.create("cert/Request", "leaf", "forProvider: {dnsNames: [db]}, "+from("privateKeyPem", "tls_private_key.leaf.private_key_pem"))
	leaf := func(name, forProvider, valueFrom, rest string) *testenv.Object {
		l.create("locally/SignedCert", name, fmt.Sprintf(`forProvider: {%s, %s}, writeConnectionSecretToRef: {name: %s}, valuesFrom: [
			{field: certRequestPem, expression: tls_cert_request.leaf.cert_request_pem},
			{field: caCertPem, expression: tls_self_signed_cert.ca.cert_pem}, %s], %s`, uses, forProvider, name, valueFrom, rest)).AwaitReady()
		return l.cluster.Secret(t, l.ns, name)
	}
	const caKey = "{field: caPrivateKeyPem, terraformName: tls_private_key, name: ca, attribute: private_key_pem}"

	secret := leaf("shaped", "", caKey, `connectionSecret: {type: kubernetes.io/tls, data: {
		tls.crt: self.cert_pem, tls.key: tls_private_key.leaf.private_key_pem}}`)
	awaitKeys(secret, "tls.crt", "tls.key")
	if _, err := tls.X509KeyPair([]byte(secret.Data("tls.crt")), []byte(secret.Data("tls.key"))); err != nil {
		t.Error(err)
	}

	// The usual keys never hold the CA's key, by whichever way it came.
	awaitKeys(leaf("referring", "", caKey, ""))
	awaitKeys(leaf("relayed", "caPrivateKeyPemSecretRef: {name: ca-key, key: attribute.private_key_pem}", "", ""))
}
