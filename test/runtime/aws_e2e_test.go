//go:build e2e

// Suite: aws

package runtime

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

func TestAWS(t *testing.T) {
	moto := service.StartMoto(t)
	l := startReal(t, "aws", `include: [aws_vpc, aws_subnet, aws_iam_role]
resources:
  aws_subnet:
    references:
      vpc_id: {terraformName: aws_vpc}
`, moto.ProviderConfig)
	requestID := regexp.MustCompile(`(?i)<RequestId>[^<]*</RequestId>`)
	// moto tells the services apart by the signature's scope, which it does not check.
	call := func(service, form string) string {
		request, err := http.NewRequest(http.MethodPost, moto.URL, strings.NewReader(form))
		if err != nil {
			l.t.Fatal(err)
		}
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			l.t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil {
			l.t.Fatal(err)
		}
		return requestID.ReplaceAllString(string(body), "")
	}

	l.each("a VPC and a subnet", func(t *testing.T) {
		subnet := l.create("Subnet", "a", "forProvider: {cidrBlock: 10.9.1.0/24, vpcIdRef: {name: main}}")
		vpc := l.create("VPC", "main", "forProvider: {cidrBlock: 10.9.0.0/16, tags: {stage: one}}").AwaitReady()
		id := externalName(vpc)
		describe := func() string { return call("ec2", "Action=DescribeVpcs&Version=2016-11-15&VpcId.1="+id) }
		expect.Contains(t, call("ec2", "Action=DescribeSubnets&Version=2016-11-15&SubnetId.1="+externalName(subnet.AwaitReady())), id, "10.9.1.0/24")

		vpc.Patch("spec: {forProvider: {tags: {stage: two}}}").AwaitReady()
		expect.Contains(t, describe(), "<value>two</value>")
		call("ec2", "Action=CreateTags&Version=2016-11-15&Tag.1.Key=stage&Tag.1.Value=drifted&ResourceId.1="+id)
		expect.Contains(t, describe(), "drifted")
		vpc.Reconcile().AwaitReady()
		expect.Contains(t, describe(), "<value>two</value>")

		subnet.Delete().AwaitGone()
		vpc.Delete().AwaitGone()
		expect.Contains(t, describe(), "InvalidVpcID.NotFound")
	})

	l.each("adopting a fully configured IAM role changes nothing", func(t *testing.T) {
		const trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
		const inline = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}`
		iam := func(form string) string { return call("iam", "Version=2010-05-08&RoleName=old&"+form) }
		iam("Action=CreateRole&Path=/team/&Description=kept&MaxSessionDuration=7200&Tags.member.1.Key=a&Tags.member.1.Value=b&AssumeRolePolicyDocument=" + trust)
		iam("Action=PutRolePolicy&PolicyName=inline&PolicyDocument=" + inline)
		role := func() string { return iam("Action=GetRole") + iam("Action=ListRolePolicies") }
		before := role()
		expect.Contains(t, before, "kept", "7200", "inline")
		o := l.adopt("iam/Role", "old", "old", "forProvider: {assumeRolePolicy: '"+trust+"'}").AwaitReady().Reconcile()
		expect.Equal(t, "the role", role(), before)
		l.checkNeverUpdated(o)
	})

	l.each("other keys to the same account do not get that role", func(t *testing.T) {
		l.secret(l.home, "other", "json", strings.Replace(string(moto.ProviderConfig), "testing-access-key", "other-access-key", 1))
		l.clusterConfig("other", "credentials: {source: Secret, secretRef: {namespace: "+l.home+", name: other, key: json}}")
		o := l.adopt("iam/Role", "second", "old", "forProvider: {assumeRolePolicy: '{}'}, "+under("other"))
		o.AwaitReason("ResourceClaimed")
		o.Delete().AwaitGone()
		expect.Contains(t, call("iam", "Version=2010-05-08&RoleName=old&Action=GetRole"), "kept")
	})
}
