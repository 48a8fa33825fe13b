//go:build e2e

// Suite: aws

package runtime

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// regional is a type that lives in one region, with fields in Terraform's spelling and a top-level edit.
// Its import ID is the attribute id unless another is named.
type regional struct{ typ, fields, edit, importID string }

const tagged = `"tags": {"owner": "graft"}`

var regionalTypes = []regional{
	{typ: "aws_cloudwatch_log_group", fields: `"name": "audit"`, edit: `"retention_in_days": 7`},
	{typ: "aws_cloudwatch_event_bus", fields: `"name": "audit"`, edit: tagged},
	{typ: "aws_cloudwatch_event_rule", fields: `"name": "often", "schedule_expression": "rate(5 minutes)"`, edit: `"description": "new"`},
	{typ: "aws_cloudwatch_log_resource_policy", fields: `"policy_name": "audit", "policy_document": "{\"Statement\":[],\"Version\":\"2012-10-17\"}"`,
		edit: `"policy_document": "{\"Id\":\"new\",\"Statement\":[],\"Version\":\"2012-10-17\"}"`},
	{typ: "aws_sns_topic", fields: `"name": "audit"`, edit: `"display_name": "new"`},
	{typ: "aws_secretsmanager_secret", fields: `"name": "audit", "recovery_window_in_days": 0`, edit: `"description": "new"`},
	{typ: "aws_ssm_maintenance_window", fields: `"name": "audit", "schedule": "rate(1 day)", "duration": 3, "cutoff": 1`, edit: tagged},
	{typ: "aws_ecr_repository", fields: `"name": "audit"`, edit: `"image_tag_mutability": "IMMUTABLE"`},
	{typ: "aws_ecs_cluster", fields: `"name": "audit"`, edit: tagged, importID: "name"},
	{typ: "aws_glue_catalog_database", fields: `"name": "audit"`, edit: `"description": "new"`},
	{typ: "aws_glue_registry", fields: `"registry_name": "audit"`, edit: tagged},
	{typ: "aws_scheduler_schedule_group", fields: `"name": "audit"`, edit: tagged},
	{typ: "aws_ses_template", fields: `"name": "audit", "subject": "s", "text": "t", "html": "h"`, edit: `"subject": "new"`},
	{typ: "aws_kinesis_stream", fields: `"name": "audit", "shard_count": 1`, edit: tagged, importID: "name"},
	{typ: "aws_dynamodb_table", edit: tagged,
		fields: `"name": "audit", "billing_mode": "PAY_PER_REQUEST", "hash_key": "k", "attribute": [{"name": "k", "type": "S"}]`},
	{typ: "aws_vpc", fields: `"cidr_block": "10.9.0.0/16"`, edit: tagged},
	{typ: "aws_security_group", fields: `"name": "audit"`, edit: tagged},
	{typ: "aws_internet_gateway", fields: `"tags": {"owner": "somebody"}`, edit: tagged},
	{typ: "aws_vpc_dhcp_options", fields: `"domain_name": "audit.test"`, edit: tagged},
	{typ: "aws_eip", fields: `"domain": "vpc"`, edit: tagged},
	{typ: "aws_ebs_volume", fields: `"availability_zone": "REGIONa", "size": 1`, edit: tagged},
	{typ: "aws_customer_gateway", fields: `"bgp_asn": "65000", "ip_address": "192.0.2.1", "type": "ipsec.1"`, edit: tagged},
	{typ: "aws_vpn_gateway", fields: `"tags": {"owner": "somebody"}`, edit: tagged},
	{typ: "aws_ec2_managed_prefix_list", fields: `"name": "audit", "address_family": "IPv4", "max_entries": 1`, edit: tagged},
	{typ: "aws_key_pair", fields: `"key_name": "audit", "public_key": "` + publicKey + `"`, edit: tagged},
}

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJdD7y3aLq454yWBdwLWbieU1ebz9/cu7/QEXn9OIeZJ"

func inRegion(fields, region string) string {
	return fmt.Sprintf(`{"region": %q, %s}`, region, strings.ReplaceAll(fields, "REGION", region))
}

// forProvider turns top-level fields in Terraform's spelling into the API's.
func forProvider(t *testing.T, object string) string {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(object), &fields); err != nil {
		t.Fatal(err)
	}
	renamed := map[string]json.RawMessage{}
	for name, value := range fields {
		renamed[naming.FieldName(name)] = value
	}
	return "forProvider: " + string(session.Must(json.Marshal(renamed))(t))
}

func TestAWSInAnotherRegion(t *testing.T) {
	moto := service.StartMoto(t)
	aws := session.Start(t, tool.Provider(t, "aws"), moto.ProviderConfig)
	include, resources := []string{}, ""
	for i, c := range regionalTypes {
		include = append(include, c.typ)
		resources += fmt.Sprintf("  %s: {group: aws, kind: Type%d}\n", c.typ, i)
	}
	l := startReal(t, "aws", "include: ["+strings.Join(include, ", ")+"]\nresources:\n"+resources, moto.ProviderConfig)

	for i, c := range regionalTypes {
		t.Run(c.typ, func(t *testing.T) {
			t.Parallel()
			r := aws.Resource(t, c.typ)
			read := func(s lifecycle.State) lifecycle.State { return session.Must(r.Read(t.Context(), s))(t) }
			namesake := read(session.Converge(t, r, lifecycle.State{}, inRegion(c.fields, "us-east-1")))
			own := read(session.Converge(t, r, lifecycle.State{}, inRegion(c.fields, "eu-west-1")))
			untouched := func(s lifecycle.State, when string) {
				t.Helper()
				if now := read(s); !s.Like(now) {
					t.Fatalf("%s changed %#v to %#v", when, s.Value, now.Value)
				}
			}

			id := own.Value.GetAttr("id")
			if c.importID != "" {
				id = own.Value.GetAttr(c.importID)
			}
			metadata := fmt.Sprintf("name: audit, annotations: {%s: %q}", externalNameKey, id.AsString())
			o := l.cluster.Create(t, l.manifest(fmt.Sprint("Type", i), metadata, forProvider(t, inRegion(c.fields, "eu-west-1"))))
			awaitSynced(t, o)
			expect.Equal(t, "the region", o.Field("status.atProvider.region"), "eu-west-1")
			untouched(own, "adopting")

			awaitSynced(t, o.Patch("spec: {"+forProvider(t, "{"+c.edit+"}")+"}"))
			expect.Equal(t, "whether the update reached the resource", !own.Like(read(own)), true)
			untouched(namesake, "updating")

			o.Delete().AwaitGone()
			expect.Equal(t, "whether the resource is left", read(own).Exists(), false)
			untouched(namesake, "deleting")
		})
	}
}

// awaitSynced is AwaitReady for an object whose first failure is final.
func awaitSynced(t *testing.T, o *testenv.Object) {
	t.Helper()
	if !o.Await("to be Ready or to fail", func() bool { return o.Ready() || o.Reason() != "" && o.Reason() != "ReconcileSuccess" }).Ready() {
		t.Fatal(o.Condition("Synced").Message)
	}
}

func TestRuleOnACustomBus(t *testing.T) {
	moto := service.StartMoto(t)
	aws := session.Start(t, tool.Provider(t, "aws"), moto.ProviderConfig)
	rules := aws.Resource(t, "aws_cloudwatch_event_rule")
	session.Converge(t, aws.Resource(t, "aws_cloudwatch_event_bus"), lifecycle.State{}, `{"name": "orders"}`)
	namesake := session.Converge(t, rules, lifecycle.State{}, `{"name": "nightly", "schedule_expression": "rate(1 day)"}`)
	l := startReal(t, "aws", `include: [aws_cloudwatch_event_rule]
resources: {aws_cloudwatch_event_rule: {externalName: {attribute: name}}}
`, moto.ProviderConfig)

	o := l.create("cloudwatch/EventRule", "nightly", `forProvider: {eventBusName: orders, eventPattern: '{"source":["shop"]}'}`).AwaitReady()
	expect.Contains(t, o.Field("status.atProvider.arn"), "rule/orders/nightly")
	o.Delete().AwaitGone()
	expect.Equal(t, "whether the default bus's rule is as it was", namesake.Like(session.Must(rules.Read(t.Context(), namesake))(t)), true)
}
