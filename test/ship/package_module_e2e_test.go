//go:build e2e && linux

// Suite: deploy

package ship

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

const badgeModule = `
variable "size" {
  type = number
  validation {
    condition     = var.size < 4
    error_message = "It is too long."
  }
}
data "local_file" "prefix" { filename = "${path.module}/prefix.txt" }
resource "random_pet" "this" {
  prefix = data.local_file.prefix.content
  length = var.size
}
output "text" { value = random_pet.this.id }
`

func TestAPackagedModuleRunsInItsPod(t *testing.T) {
	if !isolated(t) {
		return
	}
	host, dir, n := startRegistry(t), newProject(t), startNode(t)
	must(t, os.Mkdir(filepath.Join(dir, "source"), 0o700))
	write(t, filepath.Join(dir, "source", "main.tf"), badgeModule)
	write(t, filepath.Join(dir, "source", "prefix.txt"), "dear")
	graft(t, dir, "init", "--module", "source", "--kind", "Badge", "--config", "badge/graft.yaml")
	args := []string{"package", "--config", "graft.yaml", "--config", "badge/graft.yaml", "--image", host + "/all:v1.0.0"}
	fail(t, dir, testenv.Graft(t, args...), "give graft the provider hashicorp/local")

	write(t, filepath.Join(dir, "local.yaml"), "modulesOnly: true\nprovider: {path: "+tool.Provider(t, "local")+"}")
	pushed := graft(t, dir, append(args, "--config", "local.yaml", "--push", "--manifests", "deploy")...)
	if provider, _ := parse(t, pull(t, pushed)); provider.Name != "provider-random-local" {
		t.Errorf("the package is named %s", provider.Name)
	}
	n.createRestrictedNamespace()
	n.kubectl("", "apply", "--warnings-as-errors", "-k", filepath.Join(dir, "deploy"))
	pod := n.podOf("graft-system", "graft-random-local").start()
	const manifest = "{apiVersion: modules.m.graft.dev/v1alpha1, kind: Badge, metadata: {name: a, namespace: default}, " +
		"spec: {forProvider: {size: 1}}}"
	badge := n.Create(t, manifest).AwaitReady()
	expect.Contains(t, badge.Field("status.atProvider.text"), "dear-")
	badge.Delete().AwaitGone()
	n.awaitRefusal(strings.Replace(manifest, "size: 1", "size: 4", 1), "spec.forProvider.size: Invalid value: It is too long.")
	pod.stop()

	n.kubectl("", "create", "rolebinding", "editor", "--clusterrole=graft-module-badge-editor", "--user=editor")
	n.wantAnswer("yes", "editor", "patch badges")
	n.wantAnswer("no", "editor", "patch --subresource=status badges", "create pets", "get secrets")
}
