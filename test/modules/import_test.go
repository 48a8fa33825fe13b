//go:build e2e

// Suite: importing

package modules

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

const importedModule = `
variable "name" { type = string }
variable "parent" { type = string }
variable "zone" { default = "a" }
variable "password" {
  type      = string
  sensitive = true
}
variable "parts" { type = map(object({ value = optional(string, "default") })) }
resource "terraform_data" "name" { input = var.name }
resource "ledger_item" "main" {
  name     = terraform_data.name.output
  value    = var.parent
  zone     = var.zone
  password = var.password
}
resource "ledger_item" "part" {
  for_each = var.parts
  name     = "${var.name}-${each.key}"
  value    = "${each.value.value} of ${ledger_item.main.id}"
}
output "id" { value = ledger_item.main.id }
output "secret" {
  value     = ledger_item.main.secret
  sensitive = true
}
`

const importedRoot = `
resource "ledger_item" "base" { name = "base" }
module "app" {
  source    = "./app"
  for_each  = toset(["shop", "mail"])
  providers = { ledger = ledger.west }
  name      = each.key
  parent    = "on ${ledger_item.base.id}"
  password  = "a-password-of-${each.key}"
  zone      = null
  parts     = { a = {}, b = { value = ledger_item.base.name } }
}
resource "ledger_item" "user" {
  name  = "user"
  value = module.app["shop"].id
}
resource "ledger_item" "last" {
  name       = "last"
  depends_on = [module.app]
}
`

func TestACallOfAServedModuleComesInAsOneObject(t *testing.T) {
	s, book := newSite(t, "imported"), newBackend(t)
	binaries, flags := map[string]string{"ledger": tool.Build(t, testprovider.Main)}, []string{"--sandbox-write", book.Dir}
	tofu, out := newTofu(t, binaries), t.TempDir()
	writeFile(t, filepath.Join(tofu.Dir, "app", "main.tf"), importedModule)
	tofu.Write("main.tf", []byte(importedRoot))
	tofu.Write("providers.tf.json", fmt.Appendf(nil, `{"provider": {"ledger": [%s, %s]}}`,
		book.block("default"), strings.Replace(book.block("west"), "{", `{"alias": "west", `, 1)))
	tofu.Run("get")
	tofu.Run("apply", "-auto-approve")

	s.configs = append(s.configs, "--config="+writeFile(t, filepath.Join(s.dir, "ledger", "graft.yaml"),
		fmt.Sprintf("provider: {path: %q}\ndomain: %s\n", binaries["ledger"], s.domain)))
	check(t, s.addModule("App", filepath.Join(tofu.Dir, "app")))
	s.start(flags...)
	s.configure("ledger", "default", book.block("default"))
	s.configure("ledger", "west", book.block("west"))
	before := len(book.Entries())

	expect.Contains(t, s.importFrom(tofu, out, append(flags, "--include", `module.app["mail"].ledger_item.main`, "--dry-run")...),
		"Would import 1,", `state rm 'module.app["mail"].ledger_item.part["a"]'`)
	expect.Contains(t, s.importFrom(tofu, out, flags...), "Imported 5, left out 0, failed 0", "from = module.app\n")
	expect.Contains(t, s.importFrom(tofu, out, flags...), "5 of them had a record already")
	read := func(name string) string {
		return string(session.Must(os.ReadFile(filepath.Join(out, name+".yaml")))(t))
	}
	shop := read("module.app.app-shop")
	expect.Contains(t, shop, "kind: App", `"on ${ledger_item.base.id}"`, "passwordSecretRef", "name: west", "nullVariables:\n    - zone")
	if strings.Contains(shop, "a-password") || strings.Contains(shop, "managementPolicies") || strings.Contains(shop, "default") {
		t.Errorf("the manifest is:\n%s", shop)
	}
	expect.Contains(t, read("ledger_item.user"), "expression: module.app.app-shop.id")
	expect.Contains(t, read("ledger_item.last"), "- module.app.app-mail", "- module.app.app-shop")

	s.applyAndWait(out)
	expect.Equal(t, "the changes", len(book.Entries()), before)
	objects := session.Must(s.cluster.Kubectl(t, "", "get", "-f", out, "-o", "yaml"))(t)
	if strings.Contains(objects, book.Named("shop")[0].Secret) || strings.Contains(objects, "a-password") {
		t.Errorf("a secret is in:\n%s", objects)
	}
	exported := newTofu(t, binaries)
	s.expectEmptyExport(exported, flags...)
	config := strings.Join(strings.Fields(string(session.Must(os.ReadFile(filepath.Join(exported.Dir, "main.tf")))(t))), " ")
	expect.Contains(t, config, "value = module.app-shop.id", "value = ledger_item.base.name",
		"depends_on = [module.app-mail, module.app-shop]")

	session.Must(s.cluster.Kubectl(t, "", "delete", "-f", out))(t)
	var order []string
	for _, e := range book.Entries()[before:] {
		if e.Op == ledger.Destroy && !strings.HasPrefix(e.Name, "mail") && e.Name != "last" && e.Name != "user" {
			order = append(order, strings.TrimRight(e.Name, "ab"))
		}
	}
	expect.Equal(t, "the order of the destroys", fmt.Sprint(order), "[shop- shop- shop base]")
	expect.Equal(t, "the resources that are left", len(book.Items()), 0)
}

func TestACallWithoutResourcesComesInAsAnObject(t *testing.T) {
	s, tofu, out := newSite(t, "label"), newTofu(t, nil), t.TempDir()
	writeFile(t, filepath.Join(tofu.Dir, "label", "main.tf"), `
		variable "name" { type = string }
		output "id" { value = "lab-${var.name}" }`)
	tofu.Write("main.tf", []byte(`
		module "outer" {
			source = "./label"
			name   = "web"
		}
		module "inner" {
			source = "./label"
			name   = module.outer.id
		}
		output "id" { value = module.inner.id }`))
	tofu.Run("get")
	tofu.Run("apply", "-auto-approve")
	check(t, s.addModule("Label", filepath.Join(tofu.Dir, "label")))
	s.start()

	expect.Contains(t, s.importFrom(tofu, out), "Imported 2, left out 0, failed 0")
	inner := session.Must(os.ReadFile(filepath.Join(out, "module.label.inner.yaml")))(t)
	expect.Contains(t, string(inner), "module.label.outer.id")
	s.applyAndWait(out)
	expect.Contains(t, session.Must(s.cluster.Kubectl(t, "", "get", "-f", out, "-o", "yaml"))(t), "id: lab-lab-web")
	expect.Contains(t, s.importFrom(tofu, out), "2 of them had a record already")

	writeFile(t, strings.TrimPrefix(s.configOf("Label"), "--config="), fmt.Sprintf(
		"module: {source: %q, kind: Label}\ndomain: %s\nvariables: {name: {value: fixed}}\n", filepath.Join(tofu.Dir, "label"), s.domain))
	report, _ := s.cluster.RunGraft(t, "import", "--state", filepath.Join(tofu.Dir, "terraform.tfstate"), "--source", tofu.Dir,
		"--out", t.TempDir(), "--namespace", s.home, "--object-namespace", s.ns, "--dry-run", s.configOf("Label"))
	expect.Contains(t, report, "the kind Label would give the variable name another value")
}
