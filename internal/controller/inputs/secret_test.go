package inputs_test

import (
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestWhichSecretsAnObjectMayRead(t *testing.T) {
	w := newWorld(t)
	w.putSecret("team/login", "password", "hunter2")
	w.putSecret("other/login", "password", "theirs")
	w.putSecret("team/binary", "password", "\xff")
	w.putSecret("team/record", "password", "state").Type = record.SecretType
	for ref, want := range map[string]string{
		"name: login, key: password":                   "password=hunter2;",
		"name: login, key: token":                      `has no key "token" (it has: password)`,
		"name: none, key: password":                    "Secret team/none does not exist",
		"name: login, key: password, namespace: other": "must be in the same namespace",
		"name: binary, key: password":                  "is not UTF-8 text",
		"name: record, key: password":                  "is a record",
	} {
		req := w.request(t, "forProvider: {passwordSecretRef: {"+ref+"}}")
		t.Run(ref, func(t *testing.T) { expect.Contains(t, w.outcome(t, req, "password"), want) })
	}
}

func TestASecretIsHiddenInAPlainField(t *testing.T) {
	w := newWorld(t)
	w.putSecret("team/login", "password", "hunter2")
	for _, from := range []string{
		"terraformName: ledger_item, name: a, attribute: secret",
		"expression: 'upper(ledger_item.a.secret)'",
		"expression: 'upper(secret.login.password)'",
	} {
		req := w.request(t, "valuesFrom: [{field: value, "+from+"}, {field: zone, expression: ledger_item.a.id}]")
		in := session.Must(w.resolver.Inputs(t.Context(), req))(t)
		expect.Equal(t, "what is hidden for "+from, fmt.Sprint(req.Screen.Hidden), "[value]")
		expect.Equal(t, "the value in a message", req.Screen.Text(ctypath.StringAt(in.Config, "value")), redact.Mask)
	}
}

func TestAPasswordIsGeneratedOnlyWhereThereIsNone(t *testing.T) {
	w := newWorld(t)
	req := w.request(t, "forProvider: {generatePassword: true, passwordSecretRef: {name: login, key: password}}")
	expect.Equal(t, "before a create", w.outcome(t, req, "password"), "password=;")

	req.Generate = true
	in := session.Must(w.resolver.Inputs(t.Context(), req))(t)
	expect.Equal(t, "the passwords to save", len(in.Passwords), 1)
	expect.Equal(t, "the password", ctypath.StringAt(in.Config, "password"), in.Passwords[0].Value)

	w.putSecret("team/login", "password", "hunter2")
	expect.Equal(t, "with a stored one", w.outcome(t, req, "password"), "password=hunter2;")
}

func TestConnectionDataLeavesOutNulls(t *testing.T) {
	w := newWorld(t)
	req := w.request(t, `connectionSecret: {data: {url: '"db://${self.id}"', zone: self.zone}}`)
	data := session.Must(w.resolver.ConnectionData(t.Context(), req, w.item("id-self").State))(t)
	expect.Equal(t, "the keys", len(data), 1)
	expect.Equal(t, "the URL", data["url"].AsString(), "db://id-self")

	_, err := w.resolver.ConnectionData(t.Context(), w.request(t, "connectionSecret: {data: {all: self}}"),
		w.item("id").State)
	expect.Contains(t, fmt.Sprint(err), "spec.connectionSecret.data.all", "use jsonencode")
}

func TestAnEphemeralResourceIsOpenOnlyForAnApply(t *testing.T) {
	w := newWorld(t)
	w.putConfig(t, fmt.Sprintf("namespaces: [team], config: {dir: %q}", w.Ledger.Dir))
	w.objects = append(w.objects, fixture.Item(t, "a", "forProvider: {name: token}"))
	req := w.request(t, "valuesFrom: [{field: passwordWo, expression: ephemeral.ledger_token.a.secret}]")
	state := cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal("token"), "secret": cty.NullVal(cty.String)})
	w.referents["team/a"] = &inputs.Referent{State: state}

	in := session.Must(w.resolver.Inputs(t.Context(), req))(t)
	expect.Equal(t, "whether the value is known", in.Config.GetAttr("password_wo").IsKnown(), false)
	expect.Equal(t, "the tokens before", len(w.Ledger.Items()), 0)

	opened := session.Must(in.Open(t.Context()))(t)
	value := ctypath.StringAt(opened.Config, "password_wo")
	expect.Equal(t, "the value", value, "ephemeral-"+w.Ledger.Items()[0].Secret)
	expect.Equal(t, "the value in a message", opened.Secrets.Text(value), redact.Mask)
	expect.Equal(t, "the error of closing", opened.Close(), nil)
	expect.Equal(t, "the tokens after", len(w.Ledger.Items()), 0)
}
