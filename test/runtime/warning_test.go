package runtime

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// events returns those about an object that have a reason, each as its count and message, sorted.
func (l *lane) events(o *testenv.Object, reason string) (lines []string) {
	l.t.Helper()
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.uid": string(o.GetUID()), "reason": reason}
	if err := l.cluster.Client.List(context.Background(), &events, about); err != nil {
		l.t.Fatal(err)
	}
	for _, e := range events.Items {
		lines = append(lines, fmt.Sprint(e.Count, " ", e.Message))
	}
	slices.Sort(lines)
	return lines
}

func TestWarningsBecomeEventsOnce(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	for _, op := range []ledger.Op{ledger.Create, ledger.Read, ledger.Update, ledger.Destroy} {
		l.ledger.Inject(op, "noisy", ledger.Warn)
	}
	l.secret(l.ns, "password", "p", canary+"-password")
	o := l.create("Entry", "noisy", "forProvider: {name: noisy, passwordSecretRef: {name: password, key: p}}")
	o.AwaitReady().Reconcile().Patch("spec: {forProvider: {value: new}}").AwaitReady().Reconcile().Delete().AwaitGone()
	var want []string
	for _, call := range []string{"create", "destroy", "plan", "read", "update"} {
		want = append(want, "1 mind the "+call+": with (sensitive)")
	}
	testenv.Eventually(t, func() error {
		if got := l.events(o, "ProviderWarning"); !slices.Equal(got, want) {
			return fmt.Errorf("the warnings are %q, want %q", got, want)
		}
		return nil
	})
}
