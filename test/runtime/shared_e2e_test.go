//go:build e2e

// Suite: namesakes

package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestConfigurationsWithEqualValues(t *testing.T) {
	t.Parallel()
	apart := ledger.New(t)
	l := startLedger(t, "", "--sandbox-write", apart.Dir)
	l.clusterConfig("copy", fmt.Sprintf("credentials: {source: Secret, secretRef: {namespace: %s, name: credentials, key: json}}", l.home))
	l.clusterConfig("apart", fmt.Sprintf("config: {dir: %q}", apart.Dir))
	owner := l.create("Named", "db", "forProvider: {value: first}").AwaitReady()
	refused := func(o *testenv.Object) {
		l.t.Helper()
		o.AwaitReason("ResourceClaimed")
		o.Delete().AwaitGone()
	}

	l.each("neither an adoption nor a create takes the other's resource", func(t *testing.T) {
		refused(l.adopt("Named", "second", "db", "forProvider: {value: second}, "+under("copy")))
		l.did("db", 1, 0, 0)
		l.create("Child", "first", "forProvider: {name: leaf, value: first}").AwaitReady()
		refused(l.create("Child", "second", "forProvider: {name: leaf, value: second}, "+under("copy")))
		l.did("leaf", 1, 0, 0)
	})

	l.each("of two that create one resource at once, the later waits and gives way", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, "contested", ledger.Hang)
		pair := []*testenv.Object{
			l.create("Child", "left", "forProvider: {name: contested, value: same}"),
			l.create("Child", "right", "forProvider: {name: contested, value: same}, "+under("copy")),
		}
		l.awaitHanging(ledger.Create, "contested", 1)
		l.ledger.Clear(ledger.Create, "contested")
		testenv.Eventually(t, func() error {
			if !slices.ContainsFunc(pair, func(o *testenv.Object) bool { return o.Exists() && o.Ready() }) {
				return errors.New("neither is Ready")
			}
			return nil
		})
		refused(pair[1-slices.IndexFunc(pair, (*testenv.Object).Ready)])
		l.did("contested", 1, 0, 0)
	})

	l.each("the owner stays the only one after the credential of both is rotated", func(t *testing.T) {
		l.cluster.Secret(t, l.home, "credentials").Patch(fmt.Sprintf(`stringData: {json: '{"dir": %q, "token": "%s-new"}'}`, l.ledger.Dir, canary))
		testenv.Eventually(t, func() error {
			if out, err := l.cluster.Kubectl(t, "", "get", "secrets", "-n", l.home, "-o", "name"); !strings.Contains(out, "graft-trust-") {
				return fmt.Errorf("the new values are not proven: %s, %w", out, err)
			}
			return nil
		})
		refused(l.adopt("Named", "third", "db", "forProvider: {value: third}, "+under("copy")))
		l.did("db", 1, 0, 0)
	})

	l.each("an identical resource in another account is another", func(t *testing.T) {
		apart.Put(l.only("db"))
		l.adopt("Named", "twin", "db", "forProvider: {value: first}, "+under("apart")).AwaitReady().Delete().AwaitGone()
		expect.Equal(t, "what is left in the other account", len(apart.Items()), 0)
	})

	l.each("the waiting object takes over what the owner leaves", func(t *testing.T) {
		heir := l.adopt("Named", "heir", "db", "forProvider: {value: heir}, "+under("copy"))
		heir.AwaitReason("ResourceClaimed")
		owner.Patch("spec: {managementPolicies: [Observe, Update]}").AwaitReady().Delete().AwaitGone()
		heir.AwaitReady()
		expect.Equal(t, "the value", l.only("db").Value, "heir")
	})
}
