package main

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/config"
)

func TestPublishedSchemaIsCurrent(t *testing.T) {
	want, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range copies {
		got, err := os.ReadFile("../../" + name)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(got), string(want)); diff != "" {
			t.Errorf("%s: run `go generate ./config`:\n%s", name, diff)
		}
	}
}

func TestManualCoversEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(*schema)
	check = func(s *schema) {
		if s == nil {
			return
		}
		values, _ := s.AdditionalProperties.(*schema)
		check(values)
		check(s.Items)
		for key, property := range s.Properties {
			if !strings.Contains(string(manual), key+"`") {
				t.Errorf("docs/reference/configuration.md does not mention `%s`", key)
			}
			check(property)
		}
	}
	check(source{}.schema(reflect.TypeFor[config.Config]()))
}
