package runtime

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in: %s", part, text)
		}
	}
}

func TestGuards(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	refused := func(namespace string, parts ...string) {
		l.t.Helper()
		wrong := l.launch("--namespace", namespace)
		expect.Equal(l.t, "the exit code", wrong.Wait(), 1)
		expect.Contains(l.t, wrong.Output(), parts...)
		expect.Equal(l.t, "the wrong namespace's existence", l.cluster.Get(l.t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}").Exists(), false)
	}

	l.each("a graft in another namespace is noticed before there is a record", func(*testing.T) {
		refused(l.home+"-oops", "another graft", "--namespace "+l.home+" ")
	})

	l.each("a second graft waits, says why, and takes over from one that is killed", func(t *testing.T) {
		first, second := l.graft, l.launch()
		second.AwaitOutput("another graft is the leader")
		expect.Contains(t, second.Output(), fmt.Sprint("pid-", first.Process.Pid))
		l.item("shared", "", "").AwaitReady()
		lacks(t, second.Output(), testenv.Reconciling, "CreateUnconfirmed")

		first.Kill()
		l.graft = second
		second.AwaitOutput(testenv.Reconciling)
		lease := l.cluster.Get(t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: graft-ledger, namespace: "+l.home+"}}")
		if !lease.Exists() || lease.GetAnnotations()["graft.dev/seized"] != "" {
			t.Errorf("the lease had to run out: %v", lease.Object)
		}
		l.did("shared", 1, 0, 0)
	})

	l.each("the provider is served under another domain from the same namespace", func(t *testing.T) {
		other := prepareItems(t)
		other.args, other.home = append(other.args, "--namespace", l.home), l.home
		other.start()
		other.config = other.clusterConfig("default", fmt.Sprintf("config: {dir: %q}", other.ledger.Dir))
		other.item("shared", "", "").AwaitReady()
		l.item("still", "", "").AwaitReady()
	})

	l.each("a clean stop logs no error", func(t *testing.T) {
		before := l.graft.Output()
		l.graft.Stop()
		lacks(t, l.graft.Output()[len(before):], "ERROR")
		// Until then, the one error that is right to log is that a busy API server was late to renew the lease.
		lacks(t, strings.ReplaceAll(before, `ERROR msg="reaching the lease; trying again"`, ""), "ERROR")
	})

	l.each("another namespace is refused for the records", func(*testing.T) {
		refused(l.home+"-oops", "are in namespace "+l.home+",", "graft records move")
	})

	l.each("the lease of a graft that names no API group is respected", func(t *testing.T) {
		patch := func(holder string) {
			l.cluster.Get(t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: graft-ledger, namespace: "+l.home+"}}").
				Patch(fmt.Sprintf("{metadata: {labels: null}, spec: {holderIdentity: %q, leaseDurationSeconds: 3600}}", holder))
		}
		patch("pod_1b4e28ba")
		l.graft = l.launch()
		l.graft.AwaitOutput("holder=pod_1b4e28ba")
		patch("")
		l.graft.AwaitOutput(testenv.Reconciling)
	})
}
