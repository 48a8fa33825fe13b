//go:build e2e

// Suite: providers

package runtime

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestTwoLoginsToOneService(t *testing.T) {
	t.Parallel()
	pg := service.StartPostgres(t)
	pg.Query(t, "create role deputy superuser login password 'deputy-password'")
	l := startReal(t, "postgresql", "include: [postgresql_database]", pg.ProviderConfig)
	l.secret(l.home, "deputy", "password", "deputy-password")
	l.clusterConfig("deputy", fmt.Sprintf("config: {host: %s, port: %d, sslmode: disable, username: deputy, "+
		"passwordSecretRef: {namespace: %s, name: deputy, key: password}}", pg.Host, pg.Port, l.home))
	l.create("Database", "orders", "forProvider: {name: shop}").AwaitReady()

	l.namespace(l.ns + "-other")
	const metadata = "name: %s, namespace: %s-other, annotations: {" + externalNameKey + ": shop}"
	second := l.cluster.Create(t, l.manifest("Database", fmt.Sprintf(metadata, "second", l.ns), "forProvider: {name: shop}, "+under("deputy")))
	lacks(t, second.AwaitReason("ResourceClaimed"), "orders")
	second.Delete().AwaitGone()
	expect.Equal(t, "the database", pg.Query(t, "select datname from pg_database where datname = 'shop'"), "shop")

	observer := "managementPolicies: [Observe], forProvider: {}, " + under("deputy")
	l.cluster.Create(t, l.manifest("Database", fmt.Sprintf(metadata, "observer", l.ns), observer)).AwaitReady()
}

func TestAListSelectorDropsDeletedMembers(t *testing.T) {
	t.Parallel()
	vault := service.StartVault(t)
	l := startReal(t, "vault", `include: [vault_identity_entity, vault_identity_group]
resources:
  vault_identity_group:
    references:
      member_entity_ids: {terraformName: vault_identity_entity}
`, vault.ProviderConfig)
	member := func(name string) *testenv.Object {
		return l.cluster.Create(t, l.manifest("identity/Entity", "name: "+name+", labels: {team: a}", "forProvider: {name: "+name+"}"))
	}
	ann, bob := member("ann").AwaitReady(), member("bob").AwaitReady()
	group := l.create("identity/Group", "a", "forProvider: {name: a, memberEntityIdsSelector: {matchLabels: {team: a}}}").AwaitReady()
	ann.Delete().AwaitGone()
	expect.Equal(t, "the members", group.Reconcile().Field("status.atProvider.memberEntityIds"), `["`+externalName(bob)+`"]`)
	expect.Contains(t, bob.Delete().AwaitReason("DependantsRemain"), l.ns+"/a")
	expect.Equal(t, "the reason with only a deleted member", group.Reconcile().Reason(), "ReconcileSuccess")
}

// The plugin framework validates attributes in the order of a map.
func TestRetriesGiveTheSameMessage(t *testing.T) {
	t.Parallel()
	l := startReal(t, "tls", "include: [tls_self_signed_cert]\n", []byte("{}"))
	l.secret(l.ns, "key", "pem", canary)
	const spec = "forProvider: {validityPeriodHours: -1, earlyRenewalHours: -1, allowedUses: [none], %s}"
	for name, more := range map[string]string{
		"refused": "privateKeyPemSecretRef: {name: key, key: pem}",
		"waiting": "privateKeyPemSecretRef: {name: a, key: a}}, valuesFrom: [{field: uris, expression: '[secret.b.b, secret.c.c, configmap.d.d]'}], initProvider: {",
	} {
		o := l.create("self/SignedCert", name, fmt.Sprintf(spec, more))
		first := o.Reconcile().Condition("Synced").Message
		expect.Equal(t, "whether it names several faults: "+first, strings.Count(first, "; ") >= 2, true)
		for range 8 {
			expect.Equal(t, "the message", o.Reconcile().Condition("Synced").Message, first)
		}
	}
}

func TestRotationLeavesNoStates(t *testing.T) {
	t.Parallel()
	l := prepare(t, "time", tool.Provider(t, "time"), "include: [time_rotating]")
	l.start()
	o := l.create("Rotating", "clock", "forProvider: {rotationMinutes: 1}").AwaitReady()
	soon := time.Now().Add(4 * time.Second).UTC().Format(time.RFC3339)
	expired := l.create("Rotating", "expired", "forProvider: {rotationRfc3339: '"+soon+"'}").AwaitReady()
	first := expired.Field("status.atProvider.id")
	// The creation grace is 30 seconds, and must not be waited for.
	expired.Await("to rotate", func() bool {
		expect.Equal(t, "waiting for the resource", expired.Reconcile().Reason() == "AwaitingResource", false)
		return expired.Field("status.atProvider.id") != first
	})
	expect.Equal(t, "the states set aside", len(l.kept("expired", record.SetAside)), 0)
	o.Delete().AwaitGone()
}

func TestListsOfReferences(t *testing.T) {
	t.Parallel()
	l := startReal(t, "random", `include: [random_pet, random_shuffle]
resources:
  random_shuffle:
    references:
      input: {terraformName: random_pet, attribute: prefix}
`, []byte("{}"))
	for _, name := range []string{"b", "c", "a"} {
		l.cluster.Create(t, l.manifest("Pet", "name: "+name+", labels: {set: all}", "forProvider: {prefix: "+name+"}")).AwaitReady()
	}
	written := l.create("Shuffle", "written", "forProvider: {inputRefs: [{name: c}, {name: missing, policy: {resolution: Optional}}, {name: a}, {name: b}]}")
	selected := l.create("Shuffle", "selected", "forProvider: {inputSelector: {matchLabels: {set: all}}}")
	expect.Equal(t, "the order of references", written.AwaitReady().Field("status.atProvider.input"), `["c","a","b"]`)
	expect.Equal(t, "the order of matches", selected.AwaitReady().Field("status.atProvider.input"), `["a","b","c"]`)

	// Dropping a member that is being deleted would replace this list's resource.
	written.Delete().AwaitGone()
	member := l.cluster.Get(t, l.manifest("Pet", "name: b", "")).Delete()
	member.AwaitReason("DependantsRemain")
	expect.Equal(t, "the reason beside a deleted member", selected.Reconcile().Reason(), "ReconcileSuccess")
	expect.Equal(t, "the member's reason", member.Reconcile().Reason(), "DependantsRemain")
}

func TestOptionalValueOfAnotherProcess(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	other := prepare(t, "random", tool.Provider(t, "random"), "include: [random_pet]", "--namespace", l.home)
	other.ns = l.ns
	other.start()
	db := l.item("db", "zone: a", "replacementPolicy: DestroyFirst").AwaitReady()
	pet := other.create("Pet", "pet", "forProvider: {}, replacementPolicy: CreateFirst, "+
		"valuesFrom: [{field: prefix, terraformName: ledger_item, name: db, attribute: name, optional: true}]").AwaitReady()
	before := externalName(pet)

	// A create that is refused leaves the record as it is between the two halves of any replacement.
	l.ledger.Inject(ledger.Create, "db", ledger.Fail)
	db.Patch("spec: {forProvider: {zone: b}}").AwaitReason("ReconcileError")
	expect.Equal(t, "the pet meanwhile", externalName(pet.Reconcile()), before)
	l.ledger.Clear(ledger.Create, "db")
	db.Reconcile()
	expect.Equal(t, "the pet", pet.AwaitReady().Field("status.atProvider.id"), before)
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
