package tenancy_test

import (
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tenancy"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestAnInheritanceThatHasEndedStaysSo(t *testing.T) {
	in := session.Must(tenancy.Read(nil))(t)
	use := func(name, namespace string) tenancy.Use {
		return tenancy.Use{Config: record.Ref{Name: name}, Namespace: namespace}
	}
	news := []bool{in.Add(use("kept", "b")), in.Add(use("kept", "a")), in.Add(use("kept", "a")),
		in.Add(use("ended", "a")), in.End("ended")}
	expect.Equal(t, "what was news", fmt.Sprint(news), "[true true false true true]")

	secret := in.Secret(tenancy.SecretKey("graft", "ledger.example"))
	const stored = `{"format":1,"namespaces":{"kept":["a","b"]},"ended":["ended"]}`
	expect.Equal(t, "what is stored", string(secret.Data["namespaces.json"]), stored)
	in = session.Must(tenancy.Read(secret))(t)
	expect.Equal(t, "whether it inherits again", in.Add(use("ended", "c")), false)

	secret.Data["namespaces.json"] = []byte(`{"format":2}`)
	_, err := tenancy.Read(secret)
	expect.Contains(t, fmt.Sprint(err), "it has format 2")
}

func TestListsMatchesWholeNames(t *testing.T) {
	for namespace, want := range map[string]bool{"prod": true, "team-a": true, "production": false, "my-team-a": false} {
		expect.Equal(t, namespace, tenancy.Lists([]string{"prod", "team-*"}, namespace), want)
	}
}
