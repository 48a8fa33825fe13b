//go:build e2e

// Suite: schemas

package versions

import (
	"testing"
)

func TestEveryAWSKindRoundTrips(t *testing.T) {
	p := newProject(t, "aws", "versions: [{name: v1beta1, singletonLists: list}, {name: v1beta2}]\n")
	contains(t, p.graft("roundtrip", "--objects", "20", "--seed", "1"), "Kinds with several versions: 1659.")
}

func TestUpgradeAWS(t *testing.T) {
	const prompt = "definition.node.configuration.prompt.source_configuration.resource."
	report := newProject(t, "aws-6.4.0", "").upgradeChecked("aws",
		"--rename", "aws_lakeformation_opt_in:resource_data.lf_tag.value=resource_data.lf_tag.values",
		"--rename", "aws_bedrockagent_flow:"+prompt+"resource_arn="+prompt+"prompt_arn")
	contains(t, report, "New versions: 8. Changed in place: 185.")
}
