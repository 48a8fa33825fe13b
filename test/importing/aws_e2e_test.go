//go:build e2e

// Suite: aws

package importing

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

func TestAWS(t *testing.T) {
	moto, config := service.StartMoto(t), readFile(t, "testdata/aws.tf")
	e := estate.New(t, testenv.SharedCluster(t), "aws", binaries(t, "aws"))
	e.Write("provider.tf.json", toJSON(t, map[string]any{"provider": map[string]json.RawMessage{"aws": moto.ProviderConfig}}))
	e.Write("main.tf", []byte(config))
	e.Run("apply", "-auto-approve")
	var types, discover []string
	for _, match := range regexp.MustCompile(`resource "(\w+)"`).FindAllStringSubmatch(config, -1) {
		types, discover = append(types, match[1]), append(discover, "--discover", match[1])
	}
	e.Serve("aws", types...)
	e.Configure("aws", "default", moto.ProviderConfig)

	found := *e
	found.Namespace, found.Out = "default", t.TempDir()
	testDiscovery(t, &found, discover)
	testCandidates(t, e, regexp.MustCompile(`apiVersion: .*`).FindString(found.Manifests()["aws_vpc.main-network.yaml"]))

	lacks(t, e.Import().Stderr, "managementPolicies")
	manifests := e.Manifests()
	contains(t, manifests["aws_vpc.main.yaml"], "cidrBlock: 10.7.0.0/16")
	contains(t, manifests["aws_security_group.web.yaml"], "field: vpcId", "terraformName: aws_vpc")
	contains(t, manifests["aws_iam_role_policy_attachment.app.yaml"], "terraformName: aws_iam_role", "attribute: arn")
	contains(t, manifests["aws_dynamodb_table.orders.yaml"], "hashKey: id", "attribute:")
	lacks(t, fmt.Sprint(manifests), "tagsAll", "region:", "a-parameter-secret", " arn: ")
	e.Apply()
	exported, _ := e.Export()
	estate.RequireEmptyPlan(t, exported)
	contains(t, found.Graft("", "export", "--out", t.TempDir()).Stdout, "its object only observes", "Exported 0")
	if applies := e.Applies(); applies != 0 {
		t.Errorf("graft sent %v applies", applies)
	}
	testManagedDiscoveryElsewhere(t, found)
}

func testDiscovery(t *testing.T, e *estate.Estate, discover []string) {
	e.Must(append([]string{"import", "--out", e.Out}, discover...)...)
	types := map[string]bool{}
	for name, manifest := range e.Manifests() {
		types[strings.Split(name, ".")[0]] = true
		contains(t, manifest, "managementPolicies:\n    - Observe\n")
		lacks(t, manifest, "a-parameter-secret")
	}
	if t.Logf("found %d types", len(types)); len(types) < 15 {
		t.Errorf("found only %v", types)
	}
	contains(t, e.Manifests()["aws_vpc.main-network.yaml"], "cidrBlock: 10.7.0.0/16")
	e.Must("plan", "-f", e.Out)
	e.Apply()
	e.Must("plan", "-f", e.Out)
	contains(t, e.Must("import", "--out", t.TempDir(), "--discover", "aws_vpc", "--discover", "aws_iam_role").Stderr,
		"graft already has it", "Imported 0")
}

// testManagedDiscoveryElsewhere finds a network in another region than the configuration's.
func testManagedDiscoveryElsewhere(t *testing.T, e estate.Estate) {
	e.Write("west.tf", []byte(`resource "aws_vpc" "west" {
		region     = "eu-west-1"
		cidr_block = "10.9.0.0/16"
	}`))
	e.Run("apply", "-auto-approve", "-refresh=false", "-target=aws_vpc.west")
	e.Out = t.TempDir()
	discover := []string{"import", "--out", e.Out, "--discover", "aws_vpc", "--manage", "--where"}
	contains(t, e.Graft("", append(discover, "regoin=eu-west-1")...).Stderr, "has the argument regoin")
	contains(t, e.Must(append(discover, "region=eu-west-1")...).Stderr, "Imported 1")
	contains(t, fmt.Sprint(e.Manifests()), "region: eu-west-1", "cidrBlock: 10.9.0.0/16")
	lacks(t, fmt.Sprint(e.Manifests()), "managementPolicies")
	e.Apply()
}

// testCandidates has an object in the place of one whose create was cut short.
func testCandidates(t *testing.T, e *estate.Estate, apiVersion string) {
	candidates := func(name, forProvider string) string {
		e.Kubectl(fmt.Sprintf(`{%s, kind: VPC,
			metadata: {namespace: aws, name: %s, annotations: {crossplane.io/paused: "true"}},
			spec: {forProvider: %s}}`, apiVersion, name, forProvider), "apply", "-f", "-")
		out, err := e.Cluster.RunGraft(t, "resolve", "vpcs/"+name, "--candidates", "-n", e.Namespace,
			"--records-namespace", estate.GraftNamespace, "--provider", binaries(t, "aws")["aws"], "--include", "aws_vpc")
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return out
	}
	vpc := attributes(t, e.StateFile(), "vpc_id")[0]
	contains(t, candidates("same", "{cidrBlock: 10.7.0.0/16, tags: {Name: Main Network}}"), vpc+"\tmatches the spec")
	contains(t, candidates("untagged", "{cidrBlock: 10.7.0.0/16}"), vpc+"\tdiffers in tags")
	contains(t, candidates("other", "{cidrBlock: 10.8.0.0/16}"), "answer with --create")
}
