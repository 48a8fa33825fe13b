package dialect_test

import (
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Records hold digests of these attributes' values, in this order.
func TestTheListsThatRecordsDependOn(t *testing.T) {
	const want = "[id arn] [region namespace project location zone database realm_id org_id] [name path]"
	if got := fmt.Sprint(dialect.IDAttributes, dialect.ScopeAttributes, dialect.NamingAttributes); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnIDIsQualifiedOnce(t *testing.T) {
	block := &tfschema.Block{Attributes: []*tfschema.Attribute{{Name: "region",
		Description: "Region where this resource will be managed."}}}
	region := dialect.Qualifiers("aws_sqs_queue", block)[0]
	for id, want := range map[string]string{"q": "q@eu-west-1", "q@us-gov-east-1": "q@us-gov-east-1",
		"me@example.org": "me@example.org@eu-west-1"} {
		if got := region.Qualify(id, "eu-west-1"); got != want {
			t.Errorf("%s becomes %s, want %s", id, got, want)
		}
	}
	if got := dialect.Qualifiers("google_pubsub_topic", block); got != nil {
		t.Errorf("another provider has the qualifiers %v", got)
	}
}
