package project_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// moduleConfig returns the graft.yaml of a module that has no lock.
func moduleConfig(t *testing.T, source, settings string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{"main.tf": source, "graft.yaml": "module: {source: ., kind: Pet}\n" + settings} {
		expect.Equal(t, "saving", os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600), nil)
	}
	return filepath.Join(dir, "graft.yaml")
}

func TestAModulesNeedsAreCheckedAgainstTheProviders(t *testing.T) {
	requires := func(requirement string) string {
		return "terraform {\n required_providers {\n random = " + requirement + "\n}\n}\n" + `resource "random_pet" "a" {}`
	}
	for source, want := range map[string]string{
		requires(`{ source = "hashicorp/random", version = "~> 3.0" }`): "<nil>",
		requires(`{ source = "fork/random" }`):                          "<nil>",
		requires(`{ version = ">= 4" }`):                                "provider random has version 3.9.0, which is not >= 4",
		`resource "random_cat" "a" {}`:                                  "provider random has no type random_cat",
		`resource "time_static" "a" {}`:                                 "give graft the provider hashicorp/time",
		`resource "terraform_data" "a" {}`:                              "<nil>",
	} {
		several := project.Several{ConfigFiles: []string{moduleConfig(t, source, "")}, Providers: []string{tool.Provider(t, "random")}}
		projects := session.Must(project.LoadAll(t.Context(), several))(t)
		expect.Contains(t, fmt.Sprint(project.CheckAllNeeds(projects)), want)
	}
}

func TestAValueInTheSettingsMustPassTheModulesValidation(t *testing.T) {
	const source = `variable "legs" {
  validation {
    condition     = var.legs <= 4
    error_message = "A pet has at most four legs."
  }
}`
	for settings, want := range map[string]string{
		"":                              "<nil>",
		"variables: {legs: {value: 4}}": "<nil>",
		"variables: {legs: {value: 6}}": "graft.yaml:2:20: variables.legs.value: ",
		"variables: {legs: {expression: length(object.name) + 6}}": "<nil>",
	} {
		_, err := project.New(t.Context(), session.Must(config.Load(moduleConfig(t, source, settings)))(t))
		expect.Contains(t, fmt.Sprint(err), want)
	}
}
