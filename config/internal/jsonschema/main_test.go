package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSchemaAndPageAreCurrent(t *testing.T) {
	files, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile("../../" + name)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(got), want); diff != "" {
			t.Errorf("%s: run `go generate ./config`:\n%s", name, diff)
		}
	}
}

func TestEverySettingIsDescribed(t *testing.T) {
	for want, edit := range map[string]func(*schema){
		"": func(*schema) {},
		"mirror of config.Provider needs a comment": func(root *schema) {
			root.Properties["provider"].Properties["mirror"].Description = ""
		},
		"no table for [Extra]": func(root *schema) { root.Properties["extra"] = &schema{goType: "Extra"} },
	} {
		root, err := describe("../..")
		if err != nil {
			t.Fatal(err)
		}
		edit(root)
		if _, err = page(root); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
