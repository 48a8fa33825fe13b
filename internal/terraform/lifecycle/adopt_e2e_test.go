//go:build e2e

// Suite: aws

package lifecycle_test

import (
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestAdoptIAMRole(t *testing.T) {
	const trust = `"assume_role_policy": "{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"sts:AssumeRole\",\"Principal\":{\"Service\":\"ec2.amazonaws.com\"}}]}"`
	r := session.Start(t, tool.Provider(t, "aws"), service.StartMoto(t).ProviderConfig).Resource(t, "aws_iam_role")
	session.Converge(t, r, lifecycle.State{}, `{"name": "r", `+trust+`, "path": "/team/", "description": "d", "max_session_duration": 7200, "tags": {"a": "1"},
		"inline_policy": [{"name": "p", "policy": "{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"s3:GetObject\",\"Resource\":\"*\"}]}"}]}`)
	adopt(t, r, "r", `{`+trust+`}`, "none")
	adopt(t, r, "r", `{`+trust+`, "tags": {"a": "2"}}`, `update tags["a"] tags_all["a"]`)
}

func TestAWSPlaces(t *testing.T) {
	s := session.Start(t, tool.Provider(t, "aws"), service.StartMoto(t).ProviderConfig)
	group, rule := s.Resource(t, "aws_cloudwatch_log_group"), s.Resource(t, "aws_cloudwatch_event_rule")
	found := func(r lifecycle.Resource, id, spec, want string) {
		t.Helper()
		arn := "absent"
		if state := session.Must(r.ImportAt(t.Context(), id, session.Value(t, r.Schema, spec)))(t); state.Exists() {
			arn = state.Value.GetAttr("arn").AsString()
		}
		if !strings.Contains(arn, want) {
			t.Errorf("%s with %s finds %s, want %s", id, spec, arn, want)
		}
	}

	const west = `{"name": "audit", "region": "eu-west-1"}`
	home := create(t, group, `{"name": "audit"}`)
	found(group, "audit", west, "absent")
	fit(t, group, "audit", west, "{[region] true}")
	compareStates(t, group, home, create(t, group, west), lifecycle.Distinct)
	found(group, "audit", west, "eu-west-1")
	found(group, "audit@eu-west-1", west, "eu-west-1")
	found(group, "audit", `{"name": "audit"}`, "us-east-1")
	byIdentity := session.Must(group.ImportByIdentity(t.Context(), []byte(`{"name": "audit"}`), session.Value(t, group.Schema, west)))(t)
	if region := byIdentity.Value.GetAttr("region").AsString(); region != "eu-west-1" {
		t.Errorf("an import by identity looked in %s", region)
	}
	refusesTakenName(t, group, west)

	const orders = `{"name": "nightly", "event_bus_name": "orders", "event_pattern": "{\"source\":[\"shop\"]}"}`
	create(t, s.Resource(t, "aws_cloudwatch_event_bus"), `{"name": "orders"}`)
	onDefault := create(t, rule, `{"name": "nightly", "event_pattern": "{\"source\":[\"shop\"]}"}`)
	found(rule, "nightly", orders, "absent")
	fit(t, rule, "nightly", orders, "{[event_bus_name] true}")
	compareStates(t, rule, onDefault, create(t, rule, orders), lifecycle.Distinct)
	found(rule, "nightly", orders, "orders/nightly")
}
