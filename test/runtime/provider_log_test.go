package runtime

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// The lane ends by searching the log for each secret.
func TestProviderLogNamesTheObjectAndMasksSecrets(t *testing.T) {
	t.Parallel()
	l := startItems(t, "--provider-log=DEBUG")
	l.secret(l.ns, "password", "value", canary+"-password")
	// All are in flight at once, so that only the provider's request IDs can tell their lines apart.
	const count = 8
	l.ledger.Inject(ledger.Create, ledger.Any, ledger.Hang)
	var items []*testenv.Object
	for i := range count {
		items = append(items, l.item(fmt.Sprint("item", i), "passwordSecretRef: {name: password, key: value}", ""))
	}
	l.awaitHanging(ledger.Create, ledger.Any, count)
	l.ledger.Clear(ledger.Create, ledger.Any)
	for _, item := range items {
		l.secrets = append(l.secrets, l.only(item.AwaitReady().GetName()).Secret)
	}
	l.graft.Stop()

	log := l.graft.Output()
	for _, item := range items {
		made := regexp.MustCompile(`msg="made ` + item.GetName() + `" .*object="?[^=]*/` + item.GetName() + `\b.*Password:\(sensitive\)`)
		if !made.MatchString(log) {
			t.Errorf("no line matches %s", made)
		}
	}
	expect.Equal(t, "plain lines", strings.Count(log, `msg="plainly made`), count)
	expect.Equal(t, "lines beyond the level", strings.Count(log, "providerLevel=trace"), 0)
}
