//go:build e2e

// Suite: aws

package lifecycle_test

import (
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestAWSOverwrites(t *testing.T) {
	const (
		statement = `"{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",`
		anyone    = statement + `\"Principal\":{\"AWS\":\"*\"},`
		reads     = `\"Action\":\"s3:GetObject\",\"Resource\":\"arn:aws:s3:::files/*\"}]}"`
	)
	moto := service.StartMoto(t)
	s := session.Start(t, tool.Provider(t, "aws"), moto.ProviderConfig)
	create(t, s.Resource(t, "aws_s3_bucket"), `{"bucket": "files"}`)
	create(t, s.Resource(t, "aws_iam_group"), `{"name": "g"}`)
	create(t, s.Resource(t, "aws_iam_user"), `{"name": "u"}`)
	roles := s.Resource(t, "aws_iam_role")
	const trust = `"assume_role_policy": ` + anyone + `\"Action\":\"sts:AssumeRole\"}]}"`
	role, other := create(t, roles, `{"name": "r", `+trust+`}`), create(t, roles, `{"name": "other", `+trust+`}`)

	block := session.Value(t, s.Schema.Config(), string(moto.ProviderConfig))
	expect.Equal(t, "whether moto is moto", roles.SameService(block, block), true)
	expect.Equal(t, "whether AWS is moto", roles.SameService(s.Schema.Config().Block.Empty(), block), false)
	expect.Equal(t, "whether equal ARNs are one", roles.SameAccount(role, role), true)
	expect.Equal(t, "whether two ARNs are one", roles.SameAccount(role, other), false)

	checkOverwrites(t, s, map[string]string{
		"aws_cloudwatch_event_rule": `{"name": "a", "schedule_expression": "rate(1 day)"}`,
		"aws_ecs_cluster":           `{"name": "a"}`,
		"aws_iam_group_policy":      `{"group": "g", "name": "a", "policy": ` + statement + reads + `}`,
		"aws_iam_role_policy":       `{"role": "r", "name": "a", "policy": ` + statement + reads + `}`,
		"aws_iam_user_policy":       `{"user": "u", "name": "a", "policy": ` + statement + reads + `}`,
		"aws_s3_bucket_policy":      `{"bucket": "files", "policy": ` + anyone + reads + `}`,
		"aws_s3_object":             `{"bucket": "files", "key": "a/b", "content": "c"}`,
	})
}
