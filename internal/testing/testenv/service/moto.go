package service

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// Moto is a stand-in for AWS.
type Moto struct {
	URL string
	// ProviderConfig is the aws provider's block, as JSON in Terraform's spelling. It has static keys,
	// never asks the metadata service, and has moto as the endpoint of EC2, IAM, STS and a few more.
	// moto is also its proxy, so that a call to any other service stays on this machine too.
	ProviderConfig json.RawMessage
	// Env is for the provider's process, or for graft's, which passes it on.
	Env []string
}

// StartMoto starts an empty moto_server, with further settings in its environment.
func StartMoto(t testing.TB, env ...string) *Moto {
	t.Helper()
	port, address := freePort(t)
	m := &Moto{URL: "http://" + address, Env: []string{"AWS_EC2_METADATA_DISABLED=true"}}
	endpoints := map[string]string{}
	for _, name := range []string{
		"ec2", "iam", "sts", "s3", "s3control", "sqs", "sns", "kms", "ssm", "secretsmanager", "dynamodb", "logs",
		"events", "ecr", "ecs", "glue", "kinesis", "ses", "scheduler", "sfn",
		"acm", "appautoscaling", "autoscaling", "eks", "elbv2", "lambda", "rds", "route53",
	} {
		endpoints[name] = m.URL
	}
	m.ProviderConfig = toJSON(t, map[string]any{
		"region": "us-east-1", "access_key": "testing-access-key", "secret_key": "testing-secret-key",
		"skip_metadata_api_check": "true", "skip_credentials_validation": true, "s3_use_path_style": true,
		// moto now and then closes a connection before its answer has been read.
		"max_retries": 3,
		"http_proxy":  m.URL, "https_proxy": m.URL, "endpoints": []map[string]string{endpoints},
	})
	cmd := exec.Command(tool.Path(t, "moto_server"), "--host", loopback, "--port", strconv.Itoa(port))
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false"}, m.Env...)
	cmd.Env = append(cmd.Env, env...)
	probe, err := http.NewRequest(http.MethodGet, m.URL+"/moto-api/data.json", nil)
	check(t, err)
	serve(t, cmd, syscall.SIGKILL, func() bool { return answers(probe) })
	return m
}
