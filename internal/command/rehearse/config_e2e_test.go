//go:build e2e

// Suite: aws

package rehearse

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestConfigurationsOfAWS(t *testing.T) {
	schema := session.Must(plugin.LoadSchema(t.Context(), tool.Provider(t, "aws")))(t)
	k := session.Must(kind.New(&config.Config{Include: []string{"aws_vpc"}}, schema))(t).Configs[0]

	converted, faults := convertConfig(k, parse(t, `
spec:
  credentials: {source: IRSA}
  assumeRoleChain:
  - {roleARN: first, externalID: x, tags: [{key: team, value: a}], transitiveTagKeys: [team]}
  - {roleARN: second}
  endpoint: {url: {type: Static, static: "http://127.0.0.1:1"}, services: [sts]}
  skip_metadata_api_check: true
  s3_use_path_style: true`))
	expect.Equal(t, "the faults", strings.Join(faults, "\n"), "")
	expect.Equal(t, "the spec", string(session.Must(json.Marshal(converted.Object["spec"]))(t)), `{"config":{"assumeRole":[`+
		`{"externalId":"x","roleArn":"first","tags":{"team":"a"},"transitiveTagKeys":["team"]},{"roleArn":"second"}],`+
		`"endpoints":[{"sts":"http://127.0.0.1:1"}],"s3UsePathStyle":true,"skipMetadataApiCheck":"true"},`+
		`"credentials":{"source":"InjectedIdentity"},"namespaces":["*"]}`)
	session.Must(k.Decode(session.Must(json.Marshal(at(converted.Object, "spec", "config")))(t), nil, nil))(t)

	_, faults = convertConfig(k, parse(t, `
spec: {credentials: {source: WebIdentity}, assumeRoleChain: [{roleARN: a, other: b}], endpoint: {url: {type: Dynamic}}}`))
	expect.Contains(t, strings.Join(faults, "\n"), "spec.credentials.source", "spec.assumeRoleChain[0].other", "spec.endpoint")
}
