//go:build e2e

// Suite: importing

package importing

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

// The provider would keep both values if they were left out, and each is made from another resource. They are not in the
// large estate, as each apply of a queue takes half a minute.
func TestARedrivePolicyAndATemplatesVersionAreKept(t *testing.T) {
	moto := service.StartMoto(t)
	s := &site{Estate: estate.New(t, testenv.StartCluster(t), "following", binaries(t, "aws")), t: t}
	s.Describe("aws", "include: [aws_sqs_queue, aws_launch_template, aws_autoscaling_group]")
	s.Write("blocks.tf.json", toJSON(t, map[string]map[string]json.RawMessage{"provider": {"aws": moto.ProviderConfig}}))
	s.Write("main.tf", []byte(readFile(t, "testdata/following.tf")))
	s.Write("secret.json", []byte("{}"))
	s.apply()
	s.Serve("aws").Stop()
	s.Configure("aws", "default", moto.ProviderConfig)
	const queue, group = "aws_sqs_queue.live.yaml", "aws_autoscaling_group.app.yaml"

	guessed := s.Out
	report := s.Import().Stderr
	contains(t, s.Manifests()[queue], "redrivePolicy:", "maxReceiveCount")
	contains(t, s.Manifests()[group], `version: "1"`)
	for record := range strings.FieldsSeq(s.command("records", "list", "-o", "name")) {
		s.command("records", "delete", record)
	}
	s.Out = t.TempDir()
	s.Import("--source", s.Dir)
	contains(t, s.Manifests()[queue], "jsonencode({deadLetterTargetArn = aws_sqs_queue.dead.arn, maxReceiveCount = 5})")
	contains(t, s.Manifests()[group], "field: launchTemplate.version", "latest_version")
	// moto returns the policy with spaces of its own, which the provider takes for a difference.
	if diff := cmp.Diff(s.tofuRepairs(), s.graftRepairs()); diff != "" {
		t.Errorf("the changes before any drift (-tofu +graft):\n%s", diff)
	}

	s.drift()
	want := s.tofuRepairs()
	if diff := cmp.Diff(want, s.graftRepairs()); diff != "" || len(want) != 2 {
		t.Errorf("the %d repairs (-tofu +graft):\n%s", len(want), diff)
	}
	s.Out = guessed
	repairs := s.graftRepairs()
	for address, fields := range want {
		if !slices.Contains(slices.Concat(repairs[address], unrepaired(report, address)), fields[0]) {
			t.Errorf("without the source, graft does not repair %s of %s, and does not say so in:\n%s", fields[0], address, report)
		}
	}
}
