package kind_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

var queueSchema = kind.ModuleSchema{
	Variables: []*tfschema.Attribute{
		{Name: "account", Type: cty.String, Optional: true},
		{Name: "delay_seconds", Type: cty.Number, Optional: true, Description: "How long a message waits."},
		{Name: "name", Type: cty.String, Required: true},
		{Name: "policy", Type: cty.DynamicPseudoType, Optional: true},
		{Name: "redrive", Type: cty.Object(map[string]cty.Type{"max_count": cty.Number, "to": cty.String}), Optional: true},
		{Name: "token", Type: cty.String, Optional: true, Sensitive: true},
	},
	Outputs: []*tfschema.Attribute{{Name: "key", Sensitive: true}, {Name: "name"}, {Name: "queue_url"}},
}

func newQueue(settings string) (*kind.API, error) {
	cfg := must(config.Parse("graft.yaml", []byte("module: {source: ./queue, kind: Queue}\n"+settings)))
	return kind.NewModule(cfg, queueSchema, nil)
}

func TestAModulesCRD(t *testing.T) {
	const settings = "expose: [delay_seconds, token, account]\noutputs: {queue_url: {sensitive: true}}\n" +
		"variables: {name: {value: a}, account: {sensitive: true}}"
	c := must(must(newQueue(settings)).Module().CRD())
	equal(t, c.Names.Plural+"."+c.Group+"/"+c.Versions[0].Name, "queues.modules.m.graft.dev/v1alpha1")
	root := c.Versions[0].Schema
	equal(t, c.Annotations[kind.TerraformResourceAnnotation], "module.queue")
	equal(t, kind.DescribedType(root.Description), "module.queue")
	variables := root.Properties["spec"].Properties["forProvider"].Properties
	equal(t, strings.Join(slices.Sorted(maps.Keys(variables)), " "), "accountSecretRef delaySeconds tokenSecretRef")
	equal(t, variables["delaySeconds"].Type+": "+variables["delaySeconds"].Description, "number: How long a message waits.")
	outputs := root.Properties["status"].Properties["atProvider"].Properties
	equal(t, strings.Join(slices.Sorted(maps.Keys(outputs)), " "), "name")
}

func TestAModulesVariables(t *testing.T) {
	const named = `name: {expression: '"${object.namespace}-${object.name}-${object.hash}"'}`
	for _, c := range []struct{ variables, forProvider, null, want string }{
		{named, "delaySeconds: 5", "", `delay_seconds=5 name="team-a-orders-75c1a60b89"`},
		{"", "redrive: {maxCount: 2}, policy: {as_Written: 1}", "", `policy={as_Written:1} redrive={max_count:2}`},
		{"", "name: null", "delaySeconds", "delay_seconds=null"},
		{"", "tokenSecretRef: {name: s, key: k}", "", "token=sensitive"},
		{"account: {value: 012345678901}, name: {value: 5.10}", "", "", `account="012345678901" name="5.10"`},
		{"account: {value: null}, redrive: {value: {to: 1.0}}", "", "", `account=null redrive={to:"1.0"}`},
		{"account: {value: a, sensitive: true}", "", "", "account=sensitive"},
		{"", "delaySeconds: 5", "delaySeconds", "spec.nullVariables[0]: the spec also gives delaySeconds a value"},
		{named, "", "name", `spec.nullVariables[0]: spec.forProvider has no field "name"`},
		{named, "name: mine", "", "spec.forProvider.name: unknown field"},
	} {
		k := must(newQueue("variables: {" + c.variables + "}")).Module()
		spec, err := k.Reconcile.Decode(codec.Spec{ForProvider: flow(c.forProvider)}, codec.Unknown{})
		var values map[string]cty.Value
		if err == nil {
			values, err = k.Variables(spec, strings.Fields(c.null), kind.Origin{Namespace: "team-a", Name: "orders"})
		}
		if err != nil {
			equal(t, err.Error(), c.want)
			continue
		}
		var got []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			text := "sensitive"
			if !values[name].HasMark(expression.Sensitive) {
				text = cmp.Or(brief(values[name]), "null")
			}
			got = append(got, name+"="+text)
		}
		equal(t, strings.Join(got, " "), c.want)
	}
}

func TestSettingsAreCheckedAgainstTheModule(t *testing.T) {
	for settings, want := range map[string]string{
		"expose: [name, delaySeconds]":                     "write it as Terraform does: delay_seconds",
		"expose: [account]":                                "2:1: expose: the variable name has no default",
		"variables: {nam: {value: a}}":                     `the module has no variable "nam"`,
		"outputs: {url: {sensitive: true}}":                `the module has no output "url"`,
		"variables: {delay_seconds: {value: soon}}":        "does not fit the variable's type",
		"variables: {policy: {value: 012}}":                "write a number in plain decimal digits",
		"variables: {redrive: {value: {maxCount: 1}}}":     `no attribute "maxCount"`,
		"variables: {name: {expression: secret.db.pw}}":    "there is no secret.db; use object.namespace",
		"variables: {name: {expression: '[object.name]'}}": "does not fit the variable's type",
	} {
		if _, err := newQueue(settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", settings, err, want)
		}
	}
}

func TestAModulesVersionsConvert(t *testing.T) {
	api := must(newQueue(`resources:
  module.queue:
    versions: [{name: v1alpha1}, {name: v1alpha2, changes: {renamed: {title: name}, removed: {fifo: bool}}}]`))
	if err := api.CheckRoundTrips(t.Context(), 1, 20); err != nil {
		t.Error(err)
	}
}

func TestAProviderForModulesOnlyHasEveryTypeAndNoKind(t *testing.T) {
	provider := providerOf(&tfschema.Block{}, "acme_thing")
	api := must(kind.New(&config.Config{ModulesOnly: true}, provider))
	equal(t, len(api.Kinds), 0)
	equal(t, must(api.Type("acme_thing")).TypeName(), "acme_thing")
	if _, err := api.Type("acme_other"); err == nil {
		t.Error("it has a type that the provider lacks")
	}
}
