//go:build e2e

// Suite: importing

package importing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/provider/planreport"
)

const estateSize = 64

var estateProviders = []string{"aws", "postgresql", "vault"}

// site is the estate, with a graft for each of its providers.
type site struct {
	*estate.Estate
	t      *testing.T
	grafts []*testenv.Process
}

func newSite(t *testing.T) *site {
	s := &site{Estate: estate.New(t, testenv.StartCluster(t), "estate", binaries(t, estateProviders...)), t: t}
	if err := os.CopyFS(s.Dir, os.DirFS("testdata/estate")); err != nil {
		t.Fatal(err)
	}
	source := ""
	for _, file := range []string{"main.tf", "network.tf", "storage.tf", "app/main.tf"} {
		source += readFile(t, filepath.Join(s.Dir, file))
	}
	for _, provider := range estateProviders {
		var types []string
		for _, match := range regexp.MustCompile(`resource "(`+provider+`_\w+)"`).FindAllStringSubmatch(source, -1) {
			types = append(types, match[1])
		}
		settings := fmt.Sprintf("include: %s\n", toJSON(t, slices.Compact(slices.Sorted(slices.Values(types)))))
		if provider == "aws" {
			// aws_partition is not served.
			settings += "dataSources: [aws_caller_identity, aws_iam_policy_document]\n"
		}
		s.Describe(provider, settings)
	}
	s.start()
	s.useEmptyServices()
	s.Run("get")
	s.apply()
	return s
}

func (s *site) start() {
	for _, provider := range estateProviders {
		s.grafts = append(s.grafts, s.Serve(provider))
	}
}

func (s *site) stop() {
	for _, graft := range s.grafts {
		graft.Stop()
	}
	s.grafts = nil
}

// useEmptyServices points both tofu and graft at new servers.
func (s *site) useEmptyServices() {
	blocks := map[string]json.RawMessage{
		"aws": service.StartMoto(s.t).ProviderConfig, "vault": service.StartVault(s.t).ProviderConfig,
		"postgresql": service.StartPostgres(s.t).ProviderConfig,
	}
	s.Write("blocks.tf.json", toJSON(s.t, map[string]any{"provider": blocks}))
	for provider, block := range blocks {
		s.Configure(provider, "default", block)
	}
}

func (s *site) apply(args ...string) {
	s.Run(append([]string{"apply", "-auto-approve", "-var-file=secret.json"}, args...)...)
}

// drift changes the resources behind the state's back.
func (s *site) drift() {
	s.Write("copy.tfstate", []byte(readFile(s.t, s.StateFile())))
	s.apply("-state=copy.tfstate", "-var=drift=true")
}

// tofuRepairs returns, by address, the top-level attributes that tofu would give another value that it knows.
func (s *site) tofuRepairs() map[string][]string {
	s.Run("plan", "-var-file=secret.json", "-out=plan")
	var plan struct {
		Changes []struct {
			Address, Mode string
			Change        struct {
				Actions       []string
				Before, After map[string]any
			}
		} `json:"resource_changes"`
	}
	if err := json.Unmarshal(s.Run("show", "-json", "plan"), &plan); err != nil {
		s.t.Fatal(err)
	}
	repairs := map[string][]string{}
	for _, r := range plan.Changes {
		for _, name := range slices.Sorted(maps.Keys(r.Change.After)) {
			if r.Mode == "managed" && r.Change.Actions[0] != "no-op" && !reflect.DeepEqual(r.Change.Before[name], r.Change.After[name]) {
				repairs[r.Address] = append(repairs[r.Address], naming.FieldName(name))
			}
		}
	}
	return repairs
}

// addressOf returns the address that the first line of a manifest gives.
func addressOf(manifest string) string {
	return strings.TrimPrefix(strings.Split(manifest, "\n")[1], "# ")
}

// graftRepairs is tofuRepairs for graft's plan of the manifests.
func (s *site) graftRepairs() map[string][]string {
	var plan planreport.Report
	result := s.Graft("", "plan", "-f", s.Out, "-o", "json")
	if err := json.Unmarshal([]byte(result.Stdout), &plan); err != nil || result.Code == 1 {
		s.t.Fatalf("graft plan: %v\n%s%s", err, result.Stdout, result.Stderr)
	}
	repairs, manifests := map[string][]string{}, s.Manifests()
	for _, o := range plan.Objects {
		address := addressOf(manifests[o.TerraformName+"."+o.Name+".yaml"])
		for _, c := range o.Changes {
			field := strings.TrimSuffix(strings.FieldsFunc(c.Field, func(r rune) bool { return r == '.' || r == '[' })[0], "SecretRef")
			if c.To != "(known after apply)" && !slices.Contains(repairs[address], field) {
				repairs[address] = append(repairs[address], field)
			}
		}
	}
	return repairs
}

func TestAnEstateComesInAsItWasConfigured(t *testing.T) {
	s := newSite(t)
	t.Run("from the state alone", func(t *testing.T) { s.t = t; testWithoutSource(s) })
	s.t = t

	r := s.Import("--source", s.Dir, "--var-file", filepath.Join(s.Dir, "secret.json"))
	manifests := s.Manifests()
	contains(t, r.Stderr, fmt.Sprintf("Imported %d, left out 0, failed 0", estateSize+5), "result of data.aws_partition.current")
	lacks(t, r.Stderr+fmt.Sprint(manifests), "managementPolicies", "present value", "a-sensitive-variable", "a-literal-token",
		"password-of-", "set-me-by-hand")
	for file, want := range map[string][]string{
		"aws_security_group.web.yaml":                     {"namePrefix: web-", "replacementPolicy: CreateFirst", "[aws_vpc.main.cidr_block]"},
		"aws_subnet.private-2.yaml":                       {"cidrsubnet(aws_vpc.main.cidr_block, 8, 2)"},
		"aws_route_table_association.private-1.yaml":      {"name: private-1"},
		"aws_cloudwatch_event_rule.alerts.yaml":           {"jsonencode({resources = [aws_sns_topic.alerts.arn]})"},
		"aws_kms_key.data.yaml":                           {"arn:aws:iam::${data.aws_caller_identity.current.account_id}:root"},
		"aws_launch_template.web.yaml":                    {"base64encode(", "${aws_s3_bucket.data.id}"},
		"aws_vpc.main.yaml":                               {"Environment: production"},
		"aws_ssm_parameter.placeholder.yaml":              {"ignoreChanges:\n    - valueSecretRef\n    - tags.Owner"},
		"vault_auth_backend.approle.yaml":                 {`graft.dev/prevent-destroy: "true"`},
		"aws_iam_role_policy.app-mail-this.yaml":          {"data.aws_iam_policy_document"},
		"data.aws_iam_policy_document.app-mail-this.yaml": {"${aws_s3_bucket.data.arn}/mail/*"},
	} {
		contains(t, manifests[file], want...)
	}
	lacks(t, manifests["aws_route_table_association.private-1.yaml"], "external-name")
	lacks(t, manifests["aws_iam_role_policy.app-mail-this.yaml"], "dependsOn")

	s.Apply()
	if applies := s.Applies(); applies != 0 {
		t.Errorf("graft sent %v applies", applies)
	}
	s.stop()
	s.drift()
	want := s.tofuRepairs()
	if diff := cmp.Diff(want, s.graftRepairs()); diff != "" || len(want) < 30 {
		t.Errorf("the %d repairs (-tofu +graft):\n%s", len(want), diff)
	}
	testInAnEmptyAccount(s)
}

func testWithoutSource(s *site) {
	t, out := s.t, s.Out
	defer func() { s.Out = out }()
	s.Out = t.TempDir()
	r := s.Import()
	manifests := s.Manifests()
	contains(t, r.Stderr, fmt.Sprintf("Imported %d, left out 0, failed 0", estateSize))
	for file, want := range map[string][]string{
		"aws_security_group.web.yaml":                                  {"namePrefix: web-", "ingress:", "egress:"},
		"aws_route_table.inline.yaml":                                  {"route:", "field: route[0].gatewayId"},
		"aws_kms_key.data.yaml":                                        {"policy:"},
		"aws_dynamodb_table.orders.yaml":                               {"attribute:", "globalSecondaryIndex:", "pointInTimeRecovery:"},
		"aws_launch_template.web.yaml":                                 {"httpTokens: required"},
		"postgresql_grant.none.yaml":                                   {"privileges: []"},
		"aws_ssm_parameter.write-only.yaml":                            {"valueWoSecretRef"},
		"aws_s3_bucket_server_side_encryption_configuration.data.yaml": {"kmsMasterKeyId"},
	} {
		contains(t, manifests[file], want...)
	}
	// Other resources manage these.
	lacks(t, manifests["aws_route_table.apart.yaml"]+manifests["aws_security_group.app-mail-this.yaml"], "route:", "ingress:")
	lacks(t, manifests["aws_ssm_parameter.write-only.yaml"], "valueSecretRef")
	lacks(t, fmt.Sprint(manifests), "region:", "roleId")
	lacks(t, fmt.Sprint(manifests), "managementPolicies")
	s.Kubectl("", "create", "secret", "generic", "write-only--aws-ssm-parameter", "-n", s.Namespace, "--from-literal=valueWo=x")
	if repairs := s.graftRepairs(); len(repairs) > 0 {
		t.Errorf("applying the manifests would change %v", repairs)
	}

	s.drift()
	repairs := s.graftRepairs()
	for address, fields := range s.tofuRepairs() {
		for _, field := range fields {
			if !slices.Contains(repairs[address], field) && !slices.Contains(unrepaired(r.Stderr, address), field) {
				t.Errorf("graft does not repair %s of %s, and the report does not say so", field, address)
			}
		}
	}
	s.apply()
	for record := range strings.FieldsSeq(s.command("records", "list", "-o", "name")) {
		s.command("records", "delete", record)
	}
	s.Kubectl("", "delete", "secrets", "--all", "-n", s.Namespace)
}

func (s *site) command(args ...string) string {
	return session.Must(s.Cluster.RunGraft(s.t, append(args, "--namespace", estate.GraftNamespace)...))(s.t)
}

// unrepaired returns the fields of which a report says that graft will not repair them.
func unrepaired(report, address string) (fields []string) {
	for note := range strings.SplitSeq(report, "\n\n") {
		text, addresses, _ := strings.Cut(note+"\n", "\n")
		if strings.Contains(text, "will not repair") && strings.Contains(addresses, "    "+address+"\n") {
			for path := range strings.SplitSeq(text[strings.LastIndex(text, ": ")+2:], ", ") {
				fields = append(fields, naming.FieldName(strings.Split(path, ".")[0]))
			}
		}
	}
	return fields
}

// testInAnEmptyAccount has graft create all from the manifests, and then shows tofu the result as if it had made it.
func testInAnEmptyAccount(s *site) {
	t, manifests := s.t, s.Manifests()
	secrets := s.Kubectl("", "get", "secrets", "-n", s.Namespace, "-o", "yaml")
	fresh := &site{Estate: estate.New(t, testenv.StartCluster(t), s.Namespace, binaries(t, estateProviders...)), t: t}
	fresh.Tofu = s.Tofu
	fresh.DescribeAs(s.Estate)
	fresh.start()
	fresh.useEmptyServices()
	fresh.Kubectl(regexp.MustCompile(`(?m)^    (uid|resourceVersion): .*\n`).ReplaceAllString(secrets, ""), "create", "-f", "-")
	fresh.Out = t.TempDir()
	for name, text := range manifests {
		text = regexp.MustCompile(`(?m)^    crossplane.io/external-name: .*\n`).ReplaceAllString(text, "")
		if err := os.WriteFile(filepath.Join(fresh.Out, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	fresh.Kubectl("", "apply", "--server-side", "-f", fresh.Out)
	if out, err := fresh.Cluster.RunGraft(t, "status", "-n", s.Namespace, "--attention", "--wait", "4m"); err != nil {
		t.Fatal(out)
	}
	exported, _ := fresh.Export()

	read := func(path string) []*statefile.Instance {
		return session.Must(statefile.Read(path, bytes.NewReader([]byte(readFile(t, path)))))(t)
	}
	made := map[string]*statefile.Object{}
	for _, i := range read(filepath.Join(exported.Dir, "terraform.tfstate")) {
		made[addressOf(manifests[i.Address.String()+".yaml"])] = i.Current
	}
	instances := read(s.StateFile())
	for _, i := range instances {
		i.Current.Stored = made[i.Address.String()].Stored
	}
	s.Write("terraform.tfstate", session.Must(statefile.Marshal("fresh", instances))(t))
	if repairs := s.tofuRepairs(); len(repairs) > 0 {
		t.Errorf("tofu would change what graft has made: %v", repairs)
	}
}
