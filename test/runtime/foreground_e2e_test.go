//go:build e2e

// Suite: losses

package runtime

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// deleteCascading deletes an object, and waits until the garbage collector has done its part.
func (l *lane) deleteCascading(o *testenv.Object, cascade string) {
	l.t.Helper()
	session.Must(l.cluster.Kubectl(l.t, backUp(l.t, o), "delete", "--wait=false", "--cascade="+cascade, "-f", "-"))(l.t)
	o.Await("to be seen by the garbage collector", func() bool {
		return !slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) &&
			!slices.Contains(o.GetFinalizers(), metav1.FinalizerOrphanDependents)
	})
}

// Argo CD deletes in the foreground by default.
func TestConnectionSecretOutlastsAForegroundDeletion(t *testing.T) {
	t.Parallel()
	l := prepareLedger(t, "")
	l.join(testenv.StartCluster(t))
	l.start()
	l.cluster.StartControllerManager(t)
	l.configureLedger()
	start := func(name string) (o, secret *testenv.Object) {
		o = l.item(name, "", fmt.Sprintf("writeConnectionSecretToRef: {name: %s}", name)).AwaitReady()
		return o, l.cluster.Secret(l.t, l.ns, name)
	}
	awaitBack := func(secret *testenv.Object) {
		l.t.Helper()
		secret.Await("to be back", func() bool { return len(secret.GetOwnerReferences()) == 0 })
		expect.Equal(l.t, "the password", secret.Data("attribute.secret"), l.only(secret.GetName()).Secret)
	}

	l.each("held for approval", func(t *testing.T) {
		o, secret := start("held")
		secret.Patch("stringData: {kubeconfig: only-here}")
		o.Patch("spec: {approvalPolicy: Manual}").AwaitReady()
		l.deleteCascading(o, "foreground")
		o.AwaitReason("ApprovalRequired")
		awaitBack(secret)
		expect.Equal(t, "a key that graft did not write", secret.Data("kubeconfig"), "only-here")
		o.Patch("spec: {approvalPolicy: Automatic}").AwaitGone()
		secret.AwaitGone()
	})

	l.each("held for a dependant, and deleted while graft is down", func(*testing.T) {
		o, secret := start("used")
		user := l.item("user", "passwordSecretRef: {name: used, key: attribute.secret}", "").AwaitReady()
		l.graft.Stop()
		l.deleteCascading(o, "foreground")
		secret.AwaitGone()
		l.start()
		o.AwaitReason("DependantsRemain")
		awaitBack(secret)
		user.Reconcile().AwaitReady().Delete().AwaitGone()
		o.AwaitGone()
		secret.AwaitGone()
		l.did("user", 1, 0, 1)
	})

	l.each("an orphaned Secret stays, and is no sign of a backup", func(t *testing.T) {
		o, secret := start("orphan")
		o.Patch("spec: {approvalPolicy: Manual}").AwaitReady()
		l.deleteCascading(o, "orphan")
		o.Patch("spec: {approvalPolicy: Automatic}").AwaitGone()
		expect.Equal(t, "whether the Secret is there", secret.Exists() && len(secret.GetOwnerReferences()) == 0, true)
		start("orphan")
	})
}
