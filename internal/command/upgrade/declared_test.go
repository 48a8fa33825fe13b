package upgrade

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
)

var declaredOn = schemas{"x_thing": "ttl number, auth singleton, auth.user string, auth.key string sensitive, rule blocks, rule.name string"}

func declare(changes, more string) (*kind.API, error) {
	text := preamble + resource + "    versions:\n      - name: v1\n      - name: v2\n        changes: " + changes + "\n    " + more
	cfg, err := config.Parse("graft.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return kind.New(cfg, declaredOn.provider())
}

func TestDeclaredChanges(t *testing.T) {
	api := must(declare(`{renamed: {user_name: auth.user, token: auth.key, entry: rule, entry.id: rule.name}, retyped: {ttl: string}, added: [auth], removed: {old: object, old.a: bool}}`, ""))
	got := convert(api.Kinds[0], `{"ttl":"60","userName":"u","tokenSecretRef":{"name":"s"},"old":{"a":true},"entry":[{"id":"1"}]}`)
	if want := `{"ttl":60,"auth":{"user":"u","keySecretRef":{"name":"s"}},"rule":[{"name":"1"}]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if err := api.CheckRoundTrips(t.Context(), 1, 100); err != nil {
		t.Error(err)
	}
}

func TestBadDeclarations(t *testing.T) {
	for _, tc := range []struct{ changes, more, want string }{
		{`{renamed: {a: tll}}`, "", `graft.yaml:7:9: resources.x_thing.versions[1].changes: renamed: tll: there is no field "tll"; did you mean "ttl"?`},
		{`{renamed: {auth: ttl}}`, "", `no free place for a field "auth"`},
		{`{renamed: {name: rule.name}}`, "", "would enter or leave a list"},
		{`{retyped: {ttl: int}}`, "", `"int" is not a type`},
		{`{removed: {ttl.a: string}}`, "", "no free place"},
		{`{added: [ttl]}`, "storageVersion: v1", "v1 does not have the provider's present fields, which the storage version must"},
		{`{added: [ttl]}`, "reconcileVersion: v1", "which the reconcile version must"},
		{"{}\n        served: false", "", "v2 is the reconcile version, so it must be served"},
		{"{}\n        deprecationWarning: old", "", "only a version with deprecated: true"},
	} {
		if _, err := declare(tc.changes, tc.more); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.changes, err, tc.want)
		}
	}
}

// minutes lets the API say in minutes what the provider takes in seconds.
type minutes struct{}

func (minutes) ToProvider(v *conversion.Value) error   { return scaleTTL(v, 60) }
func (minutes) FromProvider(v *conversion.Value) error { return scaleTTL(v, 1.0/60) }

func scaleTTL(v *conversion.Value, factor float64) error {
	if v.Get("auth").Type() != conversion.Object {
		return fmt.Errorf("%s is not in the version's own shape", v)
	}
	var ttl float64
	err := v.Get("ttl").Decode(&ttl)
	v.Set("ttl", must(conversion.ValueOf(ttl*factor)))
	return err
}

func TestTerraformConversionsSurroundTheCodec(t *testing.T) {
	cfg := &config.Config{Resources: map[string]config.Resource{"x_thing": {TerraformConversions: conversion.TerraformList{minutes{}}}}}
	version := must(kind.New(cfg, declaredOn.provider())).Kinds[0].Reconcile
	const fields = `{"auth":{"user":"u"},"rule":[{"name":"r"}],"ttl":2}`
	value := must(version.Decode(codec.Spec{ForProvider: []byte(fields)}, nil))
	if !value.GetAttr("ttl").RawEquals(cty.NumberIntVal(120)) || value.GetAttr("auth").LengthInt() != 1 {
		t.Errorf("the provider gets %#v", value)
	}
	if got := string(must(version.Observe(value, nil))); got != fields {
		t.Errorf("the status is %s", got)
	}
}
