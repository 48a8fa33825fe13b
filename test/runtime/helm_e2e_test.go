//go:build e2e

// Suite: losses

package runtime

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// startHelm serves the helm provider against the test's own cluster. It returns the start of a release's forProvider.
func startHelm(t *testing.T) (l *lane, release func(name string) string) {
	chart := filepath.Join(tool.Root(), "test", "runtime", "testdata", "notes-chart")
	l = prepare(t, "helm", tool.Provider(t, "helm"), "include: [helm_release]\n",
		"--sandbox-read", chart, "--sandbox-read", testenv.SharedCluster(t).Kubeconfig)
	l.start()
	l.configure(session.Must(json.Marshal(map[string]map[string]string{
		"kubernetes": {"config_path": l.cluster.Kubeconfig},
	}))(t))
	return l, func(name string) string { return fmt.Sprintf("name: %s, namespace: %s, chart: %q", name, l.ns, chart) }
}

func TestHelmRelease(t *testing.T) {
	t.Parallel()
	l, release := startHelm(t)

	l.each("a secret file of values shows nowhere", func(t *testing.T) {
		const short = "pw-7f3"
		for name, password := range map[string]string{"long": canary + "-in-a-file", "short": short} {
			l.secrets = append(l.secrets, password, base64.RawStdEncoding.EncodeToString([]byte("admin:"+password)))
			l.secret(l.ns, name, "values", "password: "+password+"\nreplicas: 2\n")
			o := l.create("Release", name, fmt.Sprintf(
				"forProvider: {%s}, valuesFrom: [{field: values, expression: '[secret.%s.values]'}]", release(name), name))
			o.AwaitReady().Reconcile()
			expect.Equal(t, "the notes and values", o.Field("status.atProvider.metadata.notes")+o.Field("status.atProvider.metadata.values"), "")
			expect.Equal(t, "the ID", externalName(o), name)
			expect.Equal(t, "the status", o.Field("status.atProvider.status"), "deployed")
			expect.Equal(t, "the chart's version", o.Field("status.atProvider.metadata.version"), "0.1.0")
			o.Patch("spec: {forProvider: {description: edited}}").AwaitReady()

			observer := l.adopt("Release", name+"-observer", l.ns+"/"+name, "managementPolicies: [Observe], forProvider: {}")
			expect.Equal(t, "whether an observer shows it", strings.Contains(observer.AwaitReady().Field("status"), password), false)
		}
	})

	l.each("a release without secrets shows its notes, and warns of what it leaves", func(t *testing.T) {
		o := l.create("Release", "kept", fmt.Sprintf("forProvider: {%s, values: ['keep: true']}", release("kept"))).AwaitReady()
		expect.Contains(t, o.Field("status.atProvider.metadata.notes"), "Log in with")
		o.Delete().AwaitGone()
		expect.Contains(t, o.AwaitEvent("ProviderWarning"), "[ConfigMap] kept")
	})
}
