//go:build e2e

// Suite: namesakes

package runtime

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// outside is a resource that a test has made, and not graft.
type outside struct {
	lifecycle.Resource
	state lifecycle.State
}

func makeOutside(t *testing.T, s *session.Session, typeName, values string) outside {
	r := s.Resource(t, typeName)
	return outside{r, session.Converge(t, r, lifecycle.State{}, values)}
}

// now returns an attribute as a read reports it, or "" if the resource is gone.
func (o outside) now(t *testing.T, attribute string) string {
	return ctypath.StringAt(session.Must(o.Read(t.Context(), o.state))(t).Value, attribute)
}

func TestOwnershipInAWS(t *testing.T) {
	moto := service.StartMoto(t)
	binary := tool.Provider(t, "aws")
	aws := session.Start(t, binary, moto.ProviderConfig)
	l := prepare(t, "aws", binary, "include: [aws_ssm_parameter, aws_cloudwatch_event_target, aws_s3_object, "+
		"aws_iam_user_policy, aws_sqs_queue, aws_sns_topic]")
	for _, shard := range []string{"red", "blue"} {
		l.launch("--shard", shard, "--selector", "team="+shard).AwaitOutput(testenv.Reconciling)
	}
	l.configure(moto.ProviderConfig)
	configure := func(name, block string) *testenv.Object {
		secret := l.secret(l.home, name, "json", block)
		l.clusterConfig(name, fmt.Sprintf("credentials: {source: Secret, secretRef: {namespace: %s, name: %s, key: json}}",
			l.home, name))
		return secret
	}
	withKey := func(key string) string {
		return strings.Replace(string(moto.ProviderConfig), "testing-access-key", key, 1)
	}
	// The object is in the shard "red" unless its name begins with "blue".
	other := l.namespace(l.ns + "-other").GetName()
	create := func(kind, namespace, name, externalName, spec string) *testenv.Object {
		team := "red"
		if strings.HasPrefix(name, "blue") {
			team = "blue"
		}
		metadata := fmt.Sprintf("name: %s, namespace: %s, labels: {team: %s}", name, namespace, team)
		if externalName != "" {
			metadata += fmt.Sprintf(", annotations: {%s: %q}", externalNameKey, externalName)
		}
		return l.cluster.Create(l.t, l.manifest(kind, metadata, spec))
	}

	l.each("a write-only value does not make one parameter two", func(t *testing.T) {
		for _, namespace := range []string{l.ns, other} {
			l.secret(namespace, "v", "v", canary)
		}
		const writeOnly, plain = "valueWoVersion: 1, valueWoSecretRef: {name: v, key: v}", "valueSecretRef: {name: v, key: v}"
		for i, values := range [][2]string{{writeOnly, plain}, {plain, writeOnly}, {writeOnly, writeOnly}, {plain, plain}} {
			path := fmt.Sprint("/x/p", i)
			spec := func(value string) string {
				return "forProvider: {name: " + path + ", type: SecureString, " + value + "}"
			}
			awaitSynced(t, create("ssm/Parameter", l.ns, fmt.Sprint("first", i), "", spec(values[0])))
			for _, name := range []string{"red", "blue"} {
				second := create("ssm/Parameter", other, name, path, spec(values[1]))
				expect.Contains(t, firstOutcome(second), "ResourceClaimed")
				second.Delete().AwaitGone()
			}
			found := session.Must(aws.Resource(t, "aws_ssm_parameter").Import(t.Context(), path, nil))(t)
			expect.Equal(t, "whether the parameter is left", found.Exists(), true)
		}
	})

	l.each("two accounts may each have a target with one ARN", func(t *testing.T) {
		const role = `{"assume_role": [{"role_arn": "arn:aws:iam::222222222222:role/admin"}],`
		second := role + string(moto.ProviderConfig[1:])
		configure("second", second)
		const arn = "arn:aws:sqs:us-east-1:999999999999:central"
		for name, account := range map[string]*session.Session{"default": aws, "second": session.Start(t, binary, []byte(second))} {
			makeOutside(t, account, "aws_cloudwatch_event_rule", `{"name": "forward", "schedule_expression": "rate(1 day)"}`)
			makeOutside(t, account, "aws_cloudwatch_event_target", `{"rule": "forward", "target_id": "central", "arn": "`+arn+`"}`)
			awaitSynced(t, create("cloudwatch/EventTarget", l.ns, name, "forward/central",
				"forProvider: {rule: forward, targetId: central, arn: '"+arn+"'}, "+under(name)))
		}
	})

	l.each("a key that ends in a slash is another key", func(t *testing.T) {
		makeOutside(t, aws, "aws_s3_bucket", `{"bucket": "old"}`)
		logs := makeOutside(t, aws, "aws_s3_object", `{"bucket": "old", "key": "logs", "content": "c"}`)
		folder := create("s3/Object", l.ns, "folder", "", "forProvider: {bucket: old, key: logs/}")
		awaitSynced(t, folder)
		folder.Delete().AwaitGone()
		expect.Equal(t, "the other object's key", logs.now(t, "key"), "logs")
	})

	l.each("a namesake is looked for in the spec's region, and can be adopted", func(t *testing.T) {
		for kind, typeName := range map[string]string{"sns/Topic": "aws_sns_topic", "sqs/Queue": "aws_sqs_queue"} {
			theirs := makeOutside(t, aws, typeName, `{"name": "alerts", "region": "eu-west-1"}`)
			o := create(kind, l.ns, "alerts", "", "forProvider: {name: alerts, region: eu-west-1}")
			here := create(kind, l.ns, "here", "", "forProvider: {name: alerts}")
			message := o.AwaitReason("ResourceExists")
			o.Delete().AwaitGone()
			expect.Equal(t, "the namesake's name", theirs.now(t, "name"), "alerts")

			id := strings.Split(message, `"`)[1]
			awaitSynced(t, create(kind, l.ns, "adopter", id, "forProvider: {name: alerts, region: eu-west-1}"))
			awaitSynced(t, here)
		}
	})

	l.each("another URL of a queue gives it no second owner", func(t *testing.T) {
		const url = "https://sqs.us-east-1.amazonaws.com/123456789012/alerts"
		second := create("sqs/Queue", other, "blue", url, "forProvider: {name: alerts}")
		expect.Contains(t, firstOutcome(second), "ResourceClaimed")
		second.Delete().AwaitGone()
	})

	l.each("other keys to one account are known without an ARN", func(t *testing.T) {
		policy := func(action string) string {
			return `{"Version":"2012-10-17","Statement":[{"Action":"` + action + `","Effect":"Allow","Resource":"*"}]}`
		}
		spec := "forProvider: {user: clerk, name: p, policy: '" + policy("s3:GetObject") + "'}, "
		makeOutside(t, aws, "aws_iam_user", `{"name": "clerk"}`)
		keys := configure("rotating", withKey("first-access-key"))
		owner := create("iam/UserPolicy", l.ns, "owner", "", spec+under("rotating"))
		awaitSynced(t, owner)
		second := create("iam/UserPolicy", other, "blue", "clerk:p", spec+under("default"))
		expect.Contains(t, firstOutcome(second), "ResourceClaimed")
		second.Delete().AwaitGone()

		drifted := makeOutside(t, aws, "aws_iam_user_policy",
			fmt.Sprintf(`{"user": "clerk", "name": "p", "policy": %q}`, policy("s3:PutObject")))
		keys.Patch(fmt.Sprintf("stringData: {json: %q}", withKey("second-access-key")))
		owner.AwaitEvent("UpdatedExternalResource")
		expect.Contains(t, drifted.now(t, "policy"), "s3:GetObject")
	})
}
