//go:build e2e

// Suite: providers

package runtime

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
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
