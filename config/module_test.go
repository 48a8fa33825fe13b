package config_test

import (
	"strings"
	"testing"

	"github.com/graft-k8s/graft/config"
)

const queue = "module: {source: ./queue, kind: Queue}\n"

func TestModuleFaultsHaveTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"module: {kind: Queue}":                        "1:1: module: source is required",
		"module: {source: ./queue}":                    "1:1: module: kind is required",
		"module: {source: ./queue, kind: queue}":       `1:27: module.kind: "queue" is not a name`,
		"module: {source: q, kind: Q, upgrades: auto}": `module.upgrades: unknown value "auto"`,
		queue + "provider: {source: a/b}":              "2:1: provider: this is for a provider",
		queue + "include: [x]":                         "2:1: include: this is for a provider",
		queue + "scope: Both":                          "2:1: scope: a module's kind is always Namespaced",
		queue + "resources: {module.topic: {}}":        "the only type of this module is module.queue",
		"provider: {source: a/b}\nexpose: [x]":         "2:1: expose: this is for a module",
		"modulesOnly: true\ninclude: [x]":              "2:1: include: a provider that is for modules only",

		queue + "resources: {module.queue: {externalName: {attribute: a}}}": "does not have this setting",
		queue + "variables: {a: {value: 1, expression: '2'}}":               "set value or expression, not both",
		queue + "variables: {a: {value: null}}\nexpose: [a]":                "a has its value under variables",
		queue + "variables: {a: {value: {b: 1, b: 2}}}":                     "the key is already set",
		queue + "variables: {a: {value: &a [*a]}}":                          "nested more than 100 deep",
		queue + "variables: {a: true}":                                      "expected keys and values",
	} {
		if _, err := config.Parse("graft.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestAnEmptiedExposeListExposesNothing(t *testing.T) {
	cfg, err := config.Parse("graft.yaml", []byte(queue+"expose:\n# - name\n"))
	if err != nil || cfg.Expose == nil {
		t.Fatalf("the list stands for all variables: %v", err)
	}
	if text, _ := cfg.Marshal(); !strings.Contains(string(text), "expose: []") {
		t.Errorf("the list is lost from\n%s", text)
	}
}
