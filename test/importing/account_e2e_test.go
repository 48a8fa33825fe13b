//go:build e2e

// Suite: importing

package importing

import (
	"bytes"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

func TestANamesakeInAnotherAccountIsNotImported(t *testing.T) {
	moto := service.StartMoto(t)
	e := estate.New(t, testenv.StartCluster(t), "account", binaries(t, "aws"))
	e.Describe("aws", "include: [aws_iam_role]")
	e.Write("provider.tf.json", toJSON(t, map[string]any{"provider": map[string]json.RawMessage{"aws": moto.ProviderConfig}}))
	e.Write("main.tf", []byte(`resource "aws_iam_role" "deployer" {
		name               = "deployer"
		assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [] })
	}`))
	e.Run("apply", "-auto-approve")
	e.Serve("aws").Stop()
	// A message would not show a region that comes from the Secret.
	e.Configure("aws", "default", bytes.Replace(moto.ProviderConfig, []byte(`"region":"us-east-1",`), nil, 1))
	e.Kubectl("", "patch", "clusterproviderconfigs.aws.m.graft.dev/default", "--type=merge", "-p", "spec: {config: {region: us-east-1}}")
	state := readFile(t, e.StateFile())
	withoutIdentity := regexp.MustCompile(`"identity":\{.*?\},`).ReplaceAllString(state, "")
	for _, c := range []struct{ state, pattern, with, want string }{
		{withoutIdentity, `iam::\d+:`, "iam::999900001111:", "its arn is not the state's; " +
			`it has "arn:aws:iam::123456789012:role/deployer", and the state "arn:aws:iam::999900001111:role/deployer"`},
		{state, `"unique_id":"\w+"`, `"unique_id":"EARLIER"`, "its unique_id is not the state's"},
		{withoutIdentity, `"deployer"`, `"absent"`, "does not find the resource with ClusterProviderConfig default (region us-east-1)"},
	} {
		r := e.Graft(regexp.MustCompile(c.pattern).ReplaceAllString(c.state, c.with), "import", "--state", "-", "--out", e.Out)
		if contains(t, r.Stderr, c.want, "failed 1"); r.Code != 1 || r.Stdout != "" || len(e.Manifests()) > 0 {
			t.Errorf("the exit code is %d, with %q", r.Code, r.Stdout)
		}
	}
}
