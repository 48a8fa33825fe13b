package runtime

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// tokenPrefix begins every value of a ledger_token.
const tokenPrefix = "ephemeral-secret-"

// awaitClosed waits until a ledger_token has been opened so often, and closed as often.
func (l *lane) awaitClosed(name string, openings int) {
	l.t.Helper()
	testenv.Eventually(l.t, func() error {
		if opened, closed := l.ledger.Count(ledger.Create, name), l.ledger.Count(ledger.Destroy, name); opened != openings || closed != opened {
			return fmt.Errorf("%s was opened %d times and closed %d, want %d", name, opened, closed, openings)
		}
		return nil
	})
}

func TestEphemeralResources(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "ephemeralResources: ['*']\n")
	l.secrets = append(l.secrets, tokenPrefix, strings.ToUpper(tokenPrefix))
	token := func(name, forProvider string) *testenv.Object {
		return l.create("TokenEphemeral", name, "forProvider: {name: "+name+", "+forProvider+"}")
	}

	for _, kind := range []string{"Item", "Entry"} {
		name := strings.ToLower(kind)
		l.each("it is opened for each apply of an "+kind+", and for no poll", func(t *testing.T) {
			o := l.create(kind, name, "forProvider: {name: "+name+", passwordWoVersion: 1}, "+
				from("passwordWo", "upper(ephemeral.ledger_token.for-"+name+".secret)"))
			expect.Contains(t, o.AwaitReason("InputUnavailable"), "does not exist")
			token("for-"+name, "").AwaitReady().Reconcile()
			o.AwaitReady().Reconcile()
			l.awaitClosed("for-"+name, 1)
			first := l.only(name).PasswordWO
			expect.Contains(t, first, strings.ToUpper(tokenPrefix))

			o.Patch("spec: {forProvider: {passwordWoVersion: 2}}").AwaitReady().Reconcile()
			l.awaitClosed("for-"+name, 2)
			expect.Equal(t, "whether the password is the same", l.only(name).PasswordWO == first, false)
			l.did(name, 1, 1, 0)
		})
	}

	l.each("it is renewed while an apply lasts", func(t *testing.T) {
		token("renewed", "renewMs: 10")
		l.ledger.Inject(ledger.Create, "slow", ledger.Hang)
		o := l.item("slow", "", "valuesFrom: [{field: passwordWo, terraformName: ephemeral.ledger_token, name: renewed, attribute: secret}]")
		o.Await("two renewals", func() bool { return l.ledger.Count(ledger.Update, "renewed") >= 2 })
		l.ledger.Clear(ledger.Create, "slow")
		o.AwaitReady()
		l.awaitClosed("renewed", 1)
	})

	l.each("a second write-only consumer is warned", func(t *testing.T) {
		o := l.item("second", "", from("passwordWo", "ephemeral.ledger_token.renewed.secret")).AwaitReady()
		expect.Contains(t, o.AwaitEvent("ProviderWarning"), "Item "+l.ns+"/slow also takes a value")
	})

	l.each("a field that is stored cannot take it", func(t *testing.T) {
		o := l.item("stored", "", from("password", "ephemeral.ledger_token.renewed.secret"))
		expect.Contains(t, o.AwaitReason("InvalidSpec"), "only to a write-only field")
	})

	l.each("nothing is destroyed for a replacement unless it opens", func(t *testing.T) {
		token("flaky", "")
		o := l.item("replaced", "", "replacementPolicy: DestroyFirst, "+from("passwordWo", "ephemeral.ledger_token.flaky.secret")).AwaitReady()
		l.ledger.Inject(ledger.Create, "flaky", ledger.Fail)
		o.Patch("spec: {forProvider: {zone: b}}")
		awaitMessage(o, "opening TokenEphemeral "+l.ns+"/flaky")
		l.did("replaced", 1, 0, 0)
		l.ledger.Clear(ledger.Create, "flaky")
		o.Reconcile().AwaitReady()
		expect.Contains(t, l.only("replaced").PasswordWO, tokenPrefix)
	})

	l.each("an error does not show it", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, "echoed", ledger.EchoSecrets)
		o := l.item("echoed", "", from("passwordWo", "upper(ephemeral.ledger_token.flaky.secret)"))
		expect.Contains(t, o.AwaitReason("ReconcileError"), "(sensitive)")
	})

	l.each("it configures a process for as long as that lives", func(t *testing.T) {
		token("login", "")
		l.clusterConfig("brief", fmt.Sprintf("config: {dir: %q}, valuesFrom: [{field: token, namespace: %s, expression: ephemeral.ledger_token.login.secret}]", l.ledger.Dir, l.ns))
		const brief = "providerConfigRef: {kind: ClusterProviderConfig, name: brief}"
		o := l.item("guest", "", brief).AwaitReady()
		for _, e := range l.ledger.Entries() {
			if e.Name == "guest" {
				expect.Contains(t, e.Token, tokenPrefix)
			}
		}
		l.ledger.Inject(ledger.Create, "loud", ledger.EchoSecrets)
		expect.Contains(t, l.item("loud", "", brief).AwaitReason("ReconcileError"), "(sensitive)")

		l.graft.Stop()
		expect.Equal(t, "the tokens left open", len(l.ledger.Named("login")), 0)
		l.start()
		o.Patch("spec: {forProvider: {value: later}}").AwaitReady()
		l.did("guest", 1, 1, 0)
	})

	l.each("the Secret that it is opened from stays as long as a configuration needs it", func(t *testing.T) {
		secret := l.secret(l.ns, "user", "name", "session")
		l.create("TokenEphemeral", "session", "forProvider: {}, valuesFrom: [{field: name, expression: secret.user.name}]")
		l.clusterConfig("session", fmt.Sprintf("config: {dir: %q}, valuesFrom: [{field: token, namespace: %s, "+
			"expression: ephemeral.ledger_token.session.secret}]", l.ledger.Dir, l.ns))
		o := l.item("held", "", "providerConfigRef: {kind: ClusterProviderConfig, name: session}").AwaitReady()
		secret.Delete()
		l.restart()
		o.Delete().AwaitGone()
		l.did("held", 1, 0, 1)
		secret.AwaitGone()
	})

	l.each("no record holds it", func(t *testing.T) {
		for _, record := range l.records() {
			text := session.Must(io.ReadAll(session.Must(gzip.NewReader(bytes.NewReader(record.Data["record.json.gz"])))(t)))(t)
			expect.Equal(t, "whether "+record.Name+" has a token", strings.Contains(strings.ToLower(string(text)), tokenPrefix), false)
		}
	})
}
