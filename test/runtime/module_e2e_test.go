//go:build e2e

// Suite: modules

package runtime

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// itemModule returns the flag for a module with one item, which has its object's name.
func (l *lane) itemModule() string {
	dir := l.t.TempDir()
	for name, text := range map[string]string{
		"main.tf": "variable \"name\" {}\n" + `resource "ledger_item" "this" { name = var.name }`,
		"graft.yaml": "module: {source: ., kind: Box}\ndomain: " + l.domain +
			"\nvariables: {name: {expression: object.name}}",
	} {
		expect.Equal(l.t, "saving", os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600), nil)
	}
	return "--config=" + filepath.Join(dir, "graft.yaml")
}

func (l *lane) box(name string) *testenv.Object {
	return l.cluster.Create(l.t, "{apiVersion: modules.m."+l.domain+"/v1alpha1, kind: Box, "+
		"metadata: {namespace: "+l.ns+", name: "+name+"}, spec: {forProvider: {}}}")
}

func TestAModuleRunsWhileAnotherReplicaLeadsItsProvider(t *testing.T) {
	l := startLedger(t, "")
	l.start(l.itemModule(), "--poll", "1h")
	box := l.box("a").AwaitReady()
	l.config.Patch(`{"spec": {"namespaces": []}}`)
	expect.Contains(t, box.AwaitReason("ProviderConfigUnavailable"), "under its spec.modules")
	l.config.Patch(`{"spec": {"modules": {"box": ["*"]}}}`)
	box.AwaitReady().Delete().AwaitGone()
	l.did("a", 1, 0, 1)
}

func TestAShutdownSavesWhatAModulesCreateHasMade(t *testing.T) {
	l := prepareLedger(t, "", "--shutdown-grace", "4s")
	l.args = append(l.args, l.itemModule())
	l.start()
	l.configureLedger()
	l.ledger.Inject(ledger.Create, "partial", ledger.HangAfter)
	box := l.box("partial")
	l.awaitHanging(ledger.Create, "partial", 1)
	l.restart()
	box.AwaitReason("CreateIncomplete")
	expect.Contains(t, box.Field("status.resources"), l.only("partial").ID)
}
