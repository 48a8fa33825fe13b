package fromupjet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/fromupjet/upjettest"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// block reads attributes, which are optional strings but for a mark at the end: ! required, = computed,
// $ sensitive, # number, * list. name{ ... } is a list of blocks, and name1{ ... } one of at most one.
func block(words *[]string) *tfschema.Block {
	b := &tfschema.Block{}
	defer b.Sort()
	for len(*words) > 0 {
		word := (*words)[0]
		if *words = (*words)[1:]; word == "}" {
			break
		}
		name, mark := strings.TrimRight(word, "!=$#*1{"), word[len(word)-1]
		if mark == '{' {
			b.Blocks = append(b.Blocks, &tfschema.NestedBlock{Name: name, Nesting: tfschema.List, MaxItems: int64(strings.Count(word, "1")), Block: block(words)})
			continue
		}
		a := &tfschema.Attribute{Name: name, Type: cty.String, Required: mark == '!', Computed: mark == '=', Optional: mark != '!' && mark != '=', Sensitive: mark == '$'}
		if ct, ok := map[byte]cty.Type{'#': cty.Number, '*': cty.List(cty.String)}[mark]; ok {
			a.Type = ct
		}
		b.Attributes = append(b.Attributes, a)
	}
	return b
}

func cloud() *tfschema.Provider {
	loaders := map[string]tfschema.Loader{}
	for name, attributes := range map[string]string{
		"cloud_iam_role":         "name name_prefix arn= trust!",
		"cloud_iam_policy":       "name! arn= document!",
		"cloud_net_ingress_rule": "port# cidr",
		"cloud_net_egress_rule":  "port# cidr",
		"cloud_network":          "cidr_block default_table_id= added_later",
		"cloud_log_group":        "arn= retention#",
		"cloud_app_function": "role role_arn policy_arns* network_id table_id cidr log_arn handler_url size# token api_key$ seed$ " +
			"runtime1{ version } layer{ name } env{ key }",
	} {
		loaders[name] = func() (*tfschema.Schema, error) {
			s := &tfschema.Schema{Block: block(new(strings.Fields("id= " + attributes)))}
			if identity, ok := map[string]string{"cloud_iam_role": "name!", "cloud_iam_policy": "arn!"}[name]; ok {
				s.Identity = &tfschema.Identity{Attributes: block(&[]string{identity}).Attributes}
			}
			return s, nil
		}
	}
	return tfschema.NewProvider(nil, loaders, nil)
}

func simple(group, kind, forProvider, observed string) *definition {
	return upjettest.CRD(group, kind, strings.ToLower(kind)+"s", upjettest.Version{Name: "v1beta1", ForProvider: forProvider, Observed: observed})
}

const (
	rule     = "port: number, cidr: string"
	function = `role: string, roleRef: Reference to a Role in iam to populate role.,
		roleArn: string, roleArnRef: Reference to a Role in iam to populate roleArn., roleArnSelector: Selector for a Role in iam to populate roleArn.,
		policyArns: [string], policyRefs: References to Policy in iam to populate policyArns., policySelector: Selector for a list of Policy in iam to populate policyArns.,
		networkId: string, networkIdRef: Reference to a Network in cloud to populate networkId.,
		tableId: string, tableIdRef: Reference to a Network in cloud to populate tableId.,
		cidr: string, cidrRef: Reference to a Network in cloud to populate cidr.,
		logArn: string, logArnRef: Reference to a Group in logs to populate logArn.,
		handlerURL: string, size: integer, tokenSecretRef: secret, apikeySecretRef: secret, seed: string,
		env: [{key: string, index: string This is an injected field.}],
		autoToken: boolean If true a token is generated and kept where tokenSecretRef says., `
)

func cloudCRDs() []*definition {
	return []*definition{
		simple("iam.cloud.m.example.org", "Role", "trust: string", "arn: string"),
		simple("iam.cloud.m.example.org", "Policy", "document: string", "arn: string"),
		simple("vpc.cloud.m.example.org", "EgressRule", "port: string, cidr: string", ""),
		simple("vpc.cloud.m.example.org", "InboundRule", rule, ""),
		simple("cloud.m.example.org", "Network", "cidrBlock: string, dropped: string", "defaultTableId: string"),
		simple("db.cloud.m.example.org", "Table", "hashKey: string, rangeKey: string, ttl: number", ""),
		upjettest.CRD("app.cloud.m.example.org", "Function", "functions",
			upjettest.Version{Name: "v1beta1", Deprecated: true, ForProvider: function + "runtime: [{version: string}], layer: [{name: string}]"},
			upjettest.Version{Name: "v1beta2", ForProvider: function + "runtime: {version: string}, layer: {name: string}"}),
	}
}

const wantReport = `Kinds that are not served:
  tables.db.cloud.m.example.org: no type of the provider is like it

Kinds whose Terraform type is a guess:
  cloud_net_egress_rule: taken for egressrules.vpc.cloud.m.example.org
  cloud_net_ingress_rule: taken for inboundrules.vpc.cloud.m.example.org

Spec fields that are missing or differ:
  cloud_net_egress_rule: spec.forProvider.port is of type number, not string
  cloud_network: spec.forProvider.dropped is missing

External names that may not be import IDs; set a template to adopt by name:
  cloud_iam_policy: name; the provider identifies it by arn

References whose value is a guess:
  cloud_app_function: cidr takes cidr_block of cloud_network, by its name and description
  cloud_app_function: log_arn takes arn of cloud_log_group, which the CRDs do not have; include it to use the reference
  cloud_app_function: network_id takes id of cloud_network, by its name and description
  cloud_app_function: policy_arns takes arn of cloud_iam_policy, by its name and description
  cloud_app_function: role takes name of cloud_iam_role, by its name and description
  cloud_app_function: role_arn takes arn of cloud_iam_role, by its name and description
  cloud_app_function: table_id takes default_table_id of cloud_network, by its name and description

Keys of connection Secrets that graft does not write:
  any that Upjet's code adds; derive from the provider's checkout to get them

Sensitive fields that Upjet takes in the clear; remove literal once no manifest does:
  cloud_app_function: seed

Provider configurations, which must be rewritten:
  the provider's own block goes under spec.config, in place of Upjet's fields

`

const wantConfig = `
upjet: true
domain: example.org
scope: Namespaced
include: [cloud_app_function, cloud_iam_policy, cloud_iam_role, cloud_net_egress_rule, cloud_net_ingress_rule, cloud_network]
versions: [{name: v1beta1}]
resources:
  cloud_iam_role: {group: iam, kind: Role, plural: roles, externalName: {attribute: name}}
  cloud_iam_policy: {group: iam, kind: Policy, plural: policys, externalName: {attribute: name, lenient: true}}
  cloud_net_egress_rule: {group: vpc, kind: EgressRule, plural: egressrules}
  cloud_net_ingress_rule: {group: vpc, kind: InboundRule, plural: inboundrules}
  cloud_network: {group: ., kind: Network, plural: networks}
  cloud_app_function:
    group: app
    kind: Function
    plural: functions
    versions: [{name: v1beta1, singletonLists: list, deprecated: true}, {name: v1beta2}]
    storageVersion: v1beta1
    fields:
      api_key: {secretField: apikeySecretRef}
      env: {ignoredKey: index}
      handler_url: {name: handlerURL}
      layer: {singleton: true}
      seed: {literal: true}
      size: {integer: true}
      token: {sensitive: true, generateField: autoToken}
    references:
      cidr: {terraformName: cloud_network, attribute: cidr_block}
      log_arn: {terraformName: cloud_log_group, attribute: arn}
      network_id: {terraformName: cloud_network}
      policy_arns: {terraformName: cloud_iam_policy, attribute: arn, refField: policyRefs, selectorField: policySelector}
      role: {terraformName: cloud_iam_role, attribute: name}
      role_arn: {terraformName: cloud_iam_role, attribute: arn}
      table_id: {terraformName: cloud_network, attribute: default_table_id}
`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func derive(t *testing.T, crds ...*definition) (*Result, error) {
	return Derive(t.Context(), &config.Config{}, cloud(), Upjet{CRDs: crds})
}

func TestDerive(t *testing.T) {
	crds := cloudCRDs()
	result := must(derive(t, crds...))
	written := must(result.Marshal())
	if diff := cmp.Diff(must(config.Parse("", []byte(wantConfig))), must(config.Parse("", written)), cmpopts.IgnoreUnexported(config.Config{})); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(wantReport, result.Report()); diff != "" {
		t.Error(diff)
	}
	slices.Reverse(crds)
	if diff := cmp.Diff(string(written), string(must(must(derive(t, crds...)).Marshal()))); diff != "" {
		t.Errorf("the order of the CRDs matters:\n%s", diff)
	}
}

func TestGuessAttribute(t *testing.T) {
	plain := must(kind.New(&config.Config{}, cloud()))
	for _, c := range []struct{ field, description, target, want string }{
		{"admin_role_arn", "", "cloud_iam_role", "arn"},
		{"role", "The role's Amazon Resource Name. See below.", "cloud_iam_role", "arn"},
		{"role_name", "Name or ARN of the role.", "cloud_iam_role", "name"},
		{"role", "The name of the role.", "cloud_iam_role", "name"},
		{"group_id", "ID or ARN of the group.", "cloud_log_group", "id"},
		{"group", "", "cloud_log_group", "id"},
		{"destination", "", "cloud_log_group", "arn"},
		{"peer_network_id", "", "cloud_network", "id"},
	} {
		r := &upjetReference{field: &fieldtree.Field{TerraformName: c.field, Type: &fieldtree.Type{Base: fieldtree.String}}, description: c.description}
		if got := guessAttribute(r, &upjetKind{plain: plain.Lookup(c.target, true)}); got != c.want {
			t.Errorf("%s (%s): got %s, want %s", c.field, c.description, got, c.want)
		}
	}
}

func TestScopeNameAndSelection(t *testing.T) {
	namespaced, cluster := simple("net.sky.m.example.org", "EgressRule", rule, ""), simple("net.sky.example.org", "EgressRule", rule, "")
	older := upjettest.CRD("net.sky.example.org", "EgressRule", "egressrules", upjettest.Version{Name: "v1alpha1", ForProvider: rule})
	for name, c := range map[string]struct {
		base config.Config
		crds []*definition
		want string
	}{
		"cluster-scoped":       {crds: []*definition{cluster}, want: "net.sky.example.org/v1beta1"},
		"both":                 {crds: []*definition{cluster, namespaced}, want: "net.sky.m.example.org/v1beta1 net.sky.example.org/v1beta1"},
		"both, but not alike":  {crds: []*definition{older, namespaced}, want: "net.sky.m.example.org/v1beta1 net.sky.example.org/v1alpha1"},
		"the other one of two": {base: config.Config{Scope: config.Cluster}, crds: []*definition{older, namespaced}, want: "net.sky.example.org/v1alpha1"},
		"included":             {base: config.Config{Include: []string{"*_role", "*_group"}}, crds: cloudCRDs(), want: "iam.cloud.m.example.org/v1beta1"},
		"none included":        {base: config.Config{Include: []string{"*_group"}}, crds: cloudCRDs(), want: `none of the CRDs is for a type that ["*_group"] matches`},
		"none in scope":        {base: config.Config{Scope: config.Cluster}, crds: cloudCRDs(), want: "none of the CRDs has the scope Cluster"},
		"another provider's":   {crds: cloudCRDs()[5:6], want: "none of the CRDs is for a type of the cloud provider"},
		"not Upjet's":          {crds: []*definition{{}}, want: "none of the CRDs is a managed resource's: none has spec.forProvider"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Derive(t.Context(), &c.base, cloud(), Upjet{CRDs: c.crds})
			got := fmt.Sprint(err)
			if err == nil {
				var served []string
				for _, k := range result.API.Kinds {
					served = append(served, k.Group+"/"+k.Storage.Name)
				}
				got = strings.Join(served, " ")
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestTextFromCRDsStaysInTheComment(t *testing.T) {
	crd := simple("net.cloud.m.example.org", "EgressRule", rule+`, "x\nscope: Both\u2028\x01": string`, "")
	cfg := must(config.Parse("", must(must(derive(t, crd)).Marshal())))
	if cfg.Scope != config.Namespaced {
		t.Errorf("the scope became %s", cfg.Scope)
	}
}

func TestWhatDoesNotFitIsLeftOut(t *testing.T) {
	result := must(derive(t,
		simple("net.cloud.m.example.org", "EgressRule",
			rule+", auto: boolean It is generated into cidrSecretRef.", ""),
		upjettest.CRD("iam.cloud.m.example.org", "Role", "roles", upjettest.Version{Name: "first", ForProvider: "trust: string"}),
		simple("iam.cloud.m.example.org", "Policy", "document: string", "arn: string")))
	for _, want := range []string{
		"cloud_net_egress_rule: fields.cidr: generateField is for sensitive inputs",
		`roles.iam.cloud.m.example.org: versions[0].name: "first" is not a version`,
	} {
		if !strings.Contains(result.Report(), want) {
			t.Errorf("the report lacks %q:\n%s", want, result.Report())
		}
	}
	if got := result.Config.Include; !slices.Equal(got, []string{"cloud_iam_policy", "cloud_net_egress_rule"}) {
		t.Errorf("served are %q", got)
	}
}
