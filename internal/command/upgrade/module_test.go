package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/command/scaffold"
	"github.com/graft-k8s/graft/internal/command/upgrade"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

const firstQueue = `
variable "delay" {
  type    = number
  default = 0
}
variable "encrypted" { default = false }
variable "size" { default = 1 }
output "url" { value = "a" }
output "key" {
  value     = "a"
  sensitive = true
}
`

// queueProject locks firstQueue under those settings, and then edits the module.
func queueProject(t *testing.T, settings string, edits ...string) (configFile string) {
	dir := t.TempDir()
	save := func(name, text string) {
		expect.Equal(t, "saving", os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600), nil)
	}
	save("graft.yaml", "# Ours.\nmodule:\n  source: .\n  kind: Queue\n"+settings)
	save("main.tf", firstQueue)
	configFile = filepath.Join(dir, "graft.yaml")
	session.Must(scaffold.Init(t.Context(), scaffold.Options{Options: project.Options{ConfigFile: configFile}}))(t)
	save("main.tf", strings.NewReplacer(edits...).Replace(firstQueue))
	return configFile
}

func planModule(t *testing.T, configFile string, renames ...string) *upgrade.Plan {
	answers := session.Must(upgrade.ParseAnswers(renames, nil))(t)
	return session.Must(upgrade.Load(t.Context(), upgrade.Options{ConfigFile: configFile, Answers: answers}))(t)
}

// carryOut writes a plan, and returns the project as it then opens, with the text of its graft.yaml.
func carryOut(t *testing.T, p *upgrade.Plan) (*project.Project, string) {
	files := output.New()
	expect.Equal(t, "staging", p.Stage(files), nil)
	session.Must(files.Commit())(t)
	opened := session.Must(project.Load(t.Context(), project.Options{ConfigFile: p.Config.File}))(t)
	return opened, string(session.Must(os.ReadFile(p.Config.File))(t))
}

func TestARenamedVariableGetsANewVersion(t *testing.T) {
	file := queueProject(t, "", `"delay"`, `"delays"`)
	expect.Contains(t, planModule(t, file).Report(), "--rename module.queue:delay=delays")

	p := planModule(t, file, "module.queue:delay=delays")
	expect.Contains(t, p.Report(), "v1alpha1 would break, so v1alpha2 is added")
	opened, text := carryOut(t, p)
	expect.Contains(t, text, "# Ours.", "delay: delays")
	expect.Equal(t, "the round trips", opened.API.CheckRoundTrips(t.Context(), 1, 10), nil)

	m := opened.API.Module().Module
	outdated := m.Outdated(session.Must(m.TreeOf(m.Revisions[1].ID))(t))
	expect.Equal(t, "what the spec no longer has", strings.Join(outdated, " "), "delay")
}

func TestInitLeavesABreakingRevisionToUpgrade(t *testing.T) {
	initialize := func(file string) error {
		_, err := scaffold.Init(t.Context(), scaffold.Options{Options: project.Options{ConfigFile: file}})
		return err
	}
	file := queueProject(t, "", `"delay"`, `"delays"`)
	expect.Contains(t, fmt.Sprint(initialize(file)), "objects can set: delay; run `graft upgrade`")
	expect.Contains(t, planModule(t, file).Report(), "--rename module.queue:delay=delays")
	expect.Equal(t, "removing the lock", os.Remove(filepath.Join(filepath.Dir(file), "graft.lock")), nil)
	expect.Equal(t, "without a lock", initialize(file), nil)
	expect.Equal(t, "if it is not exposed", initialize(queueProject(t, "expose: [size]\n", `"delay"`, `"delays"`)), nil)
}

func TestInitWarnsOfWhatARevisionLacks(t *testing.T) {
	file := queueProject(t, "  allowDestroy: ['terraform_data.a[0]', terraform_data.b]\n",
		`output "url" { value = "a" }`, `resource "terraform_data" "a" { count = 1 }`)
	result := session.Must(scaffold.Init(t.Context(), scaffold.Options{Options: project.Options{ConfigFile: file}}))(t)
	expect.Equal(t, "the warnings", len(result.Warnings), 1)
	expect.Contains(t, strings.Join(result.Warnings, "\n"), "allowDestroy has terraform_data.b,")
}

func TestAKindHasTheOutputsOfEveryLockedRevision(t *testing.T) {
	file := queueProject(t, "outputs: {url: {sensitive: true}}\n", `"url"`, `"address"`, "sensitive = true", "")
	outputs := func() (found []string) {
		result := session.Must(scaffold.Init(t.Context(), scaffold.Options{Options: project.Options{ConfigFile: file}}))(t)
		for _, f := range result.Project.API.Module().Tree().Fields {
			found = append(found, fmt.Sprint(f.Name, ":", f.Sensitive))
		}
		return found
	}
	expect.Equal(t, "the outputs, and which are sensitive", strings.Join(outputs(), " "), "address:false key:true url:true")

	expect.Equal(t, "removing the lock", os.Remove(filepath.Join(filepath.Dir(file), "graft.lock")), nil)
	expect.Equal(t, "removing the setting", os.WriteFile(file, []byte("module: {source: ., kind: Queue}"), 0o600), nil)
	expect.Equal(t, "those of one revision", strings.Join(outputs(), " "), "address:false key:false")
}

func TestACompatibleRevisionKeepsItsVersion(t *testing.T) {
	p := planModule(t, queueProject(t, "", "default = 1 }", "default = 2 }\nvariable \"fifo\" { default = false }",
		`"url"`, `"address"`, "sensitive = true", ""))
	expect.Contains(t, p.Report(), "v1alpha1 changes in place", "+ fifo", "the variable size has another default",
		"the output url is gone", "the output key stays sensitive")
	opened, _ := carryOut(t, p)
	k := opened.API.Module()
	expect.Equal(t, "whether the key is sensitive", k.Tree().Field("key").Sensitive, true)
	session.Must(k.Module.TreeOf(k.Module.Revisions[1].ID))(t)
}

func TestSettingsFollowAModulesVariables(t *testing.T) {
	file := queueProject(t, "expose: [size]\nvariables:\n  encrypted: {value: true}\n",
		`"encrypted"`, `"sse"`, `variable "size" { default = 1 }`, "")
	expect.Contains(t, planModule(t, file).Report(), "sets the variable encrypted", "exposes the variable size")

	opened, text := carryOut(t, planModule(t, file, "module.queue:encrypted=sse", "module.queue:size="))
	expect.Contains(t, text, "sse:\n    value: true", "expose: []")
	expect.Equal(t, "the exposed variables", len(opened.API.Module().Reconcile.Tree().Fields), 0)
}
