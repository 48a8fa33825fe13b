package importing

import (
	"fmt"
	"strings"

	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// These are cases of TestOnTheLedger.

func testSkipDestroy(l lane) {
	l.create(`resource "ledger_item" "a" { name = "kept" }`)
	// OpenTofu 1.12 writes this for destroy = false.
	l.Write("terraform.tfstate", []byte(strings.Replace(readFile(l.t, l.StateFile()), `"schema_version"`,
		`"skip_destroy":true,"schema_version"`, 1)))
	l.Import()
	l.settle()
	l.object("a").Patch("spec: {forProvider: {value: new}}").AwaitReady().Delete().AwaitGone()
	if left := l.Named("kept"); len(left) != 1 || left[0].Value != "new" {
		l.t.Errorf("the ledger has %v", left)
	}
}

const family = `
resource "ledger_item" "parent" { name = "%[1]s-parent" }
resource "ledger_item" "child" {
  name  = "%[1]s-child"
  value = "of ${ledger_item.parent.id}"
}
resource "ledger_item" "other" { name = "%[1]s-other" }
`

func testSource(l lane) {
	config := fmt.Sprintf(family, "source") + `
	variable "size" { type = number }
	resource "terraform_data" "outside" { input = "pasted" }
	resource "ledger_item" "old" {
		name  = "source-moved"
		value = "${terraform_data.outside.output} ${terraform.workspace}"
		tags  = { at = timestamp() }
		settings { size = var.size }
		lifecycle { ignore_changes = [tags.at, settings[0].mode, id] }
	}`
	l.Write("terraform.tfvars", []byte("size = 3"))
	l.create(config)
	run := func(args ...string) func() estate.Result {
		return func() estate.Result { return l.importState(append([]string{"--source", l.Tofu.Dir}, args...)...) }
	}
	l.writesNothing(run("--var", "size=large"), "does not fit", "size")
	l.writesNothing(run("--var-file", "absent.tfvars"), "absent.tfvars")
	l.Write("main.tf", []byte(strings.Replace(config, "var.size }", "var.size.x }", 1)))
	l.writesNothing(run(), "main.tf:15:")

	// The configuration is ahead of its state.
	config = strings.NewReplacer(`"old"`, `"new"`, `"other"`, `"added"`, `"of `, `"from `).Replace(config)
	l.Write("main.tf", []byte(config+"\nmoved {\nfrom = ledger_item.old\nto = ledger_item.new\n}"))
	l.fails(run()(), "the configuration does not have it", "not in the state", "differs from its configuration in value",
		"these are known only after an apply", "terraform_data.outside", "Imported 3, left out 2, failed 1")
	contains(l.t, l.Manifests()["ledger_item.old.yaml"], "value: pasted default", "size: 3", "- tags.at", "- settings.mode")
	lacks(l.t, l.Manifests()["ledger_item.old.yaml"], "managementPolicies", "- id")

	l.Kubectl("", "apply", "-f", l.Out)
	l.object("old").AwaitReady()
	child := l.object("child").AwaitReady()
	if l.Count(ledger.Update, "source-child")+l.Count(ledger.Update, "source-moved") > 0 {
		l.t.Error("applying the manifests has changed a resource")
	}
	child.Patch("spec: {managementPolicies: null}").AwaitReady()
	l.object("parent").Patch("spec: {replacementPolicy: CreateFirst, forProvider: {zone: other}}").AwaitReady()
	child.Await("to follow", func() bool {
		parents := l.Named("source-parent")
		return len(parents) == 1 && l.Named("source-child")[0].Value == "from "+parents[0].ID
	})
}
