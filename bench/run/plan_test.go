package run

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// planned is the same resources twice: in a folder of tofu's, and as manifests.
type planned struct {
	tofu           session.Tofu
	hcl, manifests strings.Builder
	count          int
}

// BenchmarkPlan plans unchanged random_strings.
func BenchmarkPlan(b *testing.B) {
	binary := tool.Provider(b, "random")
	p := planned{tofu: session.NewTofu(b, map[string]string{"random": binary}), count: *objects}
	for i := range p.count {
		fmt.Fprintf(&p.manifests, "---\napiVersion: random.random.m.graft.dev/v1alpha1\nkind: String\n"+
			"metadata: {name: s%d}\nspec: {forProvider: {length: 16}}\n", i)
		fmt.Fprintf(&p.hcl, "resource \"random_string\" \"s%d\" {\n  length = 16\n}\n", i)
	}
	c := &controller{rig: newRig(b, resource{})}
	flags := []string{"--provider", binary, "--include", "random_string"}
	c.process = c.StartGraft(b, flags...)
	p.compare(b, c, flags)
}

// plannedInAWS are types whose resources need only a name, with what they have besides in HCL and in YAML.
var plannedInAWS = []struct{ typ, group, kind, hcl, yaml string }{
	{"aws_iam_user", "iam", "User", `path = "/team/"`, `path: /team/`},
	{"aws_iam_group", "iam", "Group", `path = "/team/"`, `path: /team/`},
	{"aws_sns_topic", "sns", "Topic", `display_name = "Alerts"`, `displayName: Alerts`},
	{"aws_ecr_repository", "ecr", "Repository", `image_tag_mutability = "IMMUTABLE"`, `imageTagMutability: IMMUTABLE`},
	{"aws_cloudwatch_log_group", "cloudwatch", "LogGroup", `retention_in_days = 7`, `retentionInDays: 7`},
	{"aws_secretsmanager_secret", "secretsmanager", "Secret", `description = "Key"`, `description: Key`},
}

// BenchmarkPlanAWS plans 60 unchanged resources of six types on moto.
func BenchmarkPlanAWS(b *testing.B) {
	b.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	binary, moto := tool.Provider(b, "aws"), service.StartMoto(b)
	p := planned{tofu: session.NewTofu(b, map[string]string{"aws": binary}), count: 60}
	p.tofu.Write("aws.tf.json", session.Must(json.Marshal(map[string]map[string]json.RawMessage{
		"provider": {"aws": moto.ProviderConfig},
	}))(b))
	flags := []string{"--provider", binary}
	for _, t := range plannedInAWS {
		flags = append(flags, "--include", t.typ)
		for i := range p.count / len(plannedInAWS) {
			fmt.Fprintf(&p.hcl, "resource %q \"r%d\" {\n  name = \"tofu-%[2]d\"\n  %s\n}\n", t.typ, i, t.hcl)
			fmt.Fprintf(&p.manifests, `---
apiVersion: %s.aws.m.graft.dev/v1alpha1
kind: %s
metadata: {name: r%d}
spec: {providerConfigRef: {kind: ClusterProviderConfig, name: account-0}, forProvider: {name: graft-%[3]d, %s}}
`, t.group, t.kind, i, t.yaml)
		}
	}
	c := &controller{rig: newRig(b, resource{}), configVersion: "aws.m.graft.dev/v1beta1"}
	c.process = c.StartGraft(b, flags...)
	estate{c, moto}.configure(b, 1)
	p.compare(b, c, flags)
}

// compare makes the resources with both tools, lets them plan in turns, and gives the medians of five plans.
// Each tool's CPU time has its provider's in it.
func (p *planned) compare(b *testing.B, c *controller, flags []string) {
	p.tofu.Write("main.tf", []byte(p.hcl.String()))
	p.tofu.Run("apply", "-auto-approve")
	file := p.tofu.Write("manifests.yaml", []byte(p.manifests.String()))
	c.kubectl(b, "", "apply", "-f", file)
	session.Must(c.RunGraft(b, "status", "--wait", patience.String()))(b)
	c.process.Stop()

	var samples series
	sample := func(tool, want string, run func() string) {
		// These are the times of the children that have ended.
		self := pid(os.Getpid())
		began, cpu, server := time.Now(), self.stat(16, 17), controlPlaneCPU()
		out := run()
		samples.add(figures{
			tool + "-s": time.Since(began).Seconds(), tool + "-cpu-s": (self.stat(16, 17) - cpu) / ticks,
			tool + "-server-cpu-s": controlPlaneCPU() - server,
		})
		if !strings.Contains(out, want) {
			b.Fatalf("%s: %s", tool, out)
		}
	}
	for range 5 {
		sample("tofu", "No changes.", func() string { return string(p.tofu.Run("plan")) })
		sample("graft", fmt.Sprintf("Plan: %d unchanged.", p.count), func() string {
			return session.Must(c.RunGraft(b, append([]string{"plan", "-f", file}, flags...)...))(b)
		})
	}
	samples.report(b)
}
