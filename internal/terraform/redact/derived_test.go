package redact

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

var documents = []string{
	"password: %s\nreplicas: 2\n",
	"db:\n  users:\n    - {name: app, password: '%s'} # rotated\n",
	"[default]\nkey_id = me\nsecret_key = %s\n",
	"export DB_PASSWORD=\"%s\"",
	"Server=db;User=app;Password=%s;",
	"<login><password>%s</password></login>",
	"postgres://app:%s@db/app",
	"machine db login app password %s",
}

func passwords() *rapid.Generator[string] { return rapid.StringMatching(`Z[a-zA-Z0-9_.-]{7,30}`) }

// shows says whether a resource that was given a document in an attribute shows a value that its provider computes.
func shows(attribute, document, output string) bool {
	block := &tfschema.Block{Attributes: []*tfschema.Attribute{
		{Name: "id", Type: cty.String, Computed: true},
		{Name: "marked", Type: cty.String, Optional: true, Sensitive: true},
		{Name: "output", Type: cty.String, Computed: true},
		{Name: "plain", Type: cty.String, Optional: true},
	}}
	values := block.Empty().AsValueMap()
	values[attribute] = cty.StringVal(document)
	config := cty.ObjectVal(values)
	s := NewScreen(block.SensitivePaths, nil)
	s.Learn(config)
	s.HideCopies(config, values[attribute])
	s.NoteConfig(block, config)
	values["id"], values["output"] = cty.StringVal("terraform-20270104010203000000000001"), cty.StringVal(output)
	s.HideEchoes(cty.ObjectVal(values), "")
	return !s.Covers(cty.GetAttrPath("output")) && !s.Covers(cty.GetAttrPath("id"))
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestAValueOfADocumentIsFoundWhereverItIsQuoted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := passwords().Draw(t, "password")
		document := fmt.Sprintf(rapid.SampledFrom(documents).Draw(t, "format"), password)
		before := rapid.StringMatching(`[a-z]{0,6}:`).Draw(t, "before")
		var s Set
		s.Add(document)
		for _, quote := range []string{password, `{"password":"` + password + `"}`, inBase64(before + password + "!")} {
			if shows("marked", document, quote) {
				t.Errorf("the status shows %q", quote)
			}
			if got := s.Text("refused " + quote); strings.Contains(got, quote) || !strings.HasPrefix(got, "refused ") {
				t.Errorf("a message has become %q", got)
			}
		}
	})
}

func TestWhatIsComputedFromAnUnmarkedSecretIsHidden(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`Z[a-z0-9]{3,20}`).Draw(t, "password")
		document := fmt.Sprintf(rapid.SampledFrom(documents).Draw(t, "format"), password)
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write([]byte(document))
		_ = w.Close()
		for _, output := range []string{
			password, "The password is " + strings.ToUpper(password), inBase64(packed.String()),
			fmt.Sprintf("%x", document), fmt.Sprintf("md5:%x", md5.Sum([]byte(document))),
		} {
			if shows("plain", document, output) {
				t.Errorf("the status shows %q", output)
			}
		}
	})
}

func TestNamesStayVisible(t *testing.T) {
	const document = "password: correct-horse\n"
	for _, name := range []string{
		"", "{}", "deployed", "true", "1.2.3", "10.0.0.0/16", "password-policy", "vpc-0a1b2c3d4e5f67890", "2027-01-04T01:02:03+01:00",
		"db.c9akciq32.eu-west-1.rds.amazonaws.com:5432", "6f1c0a52-7c1e-4b7a-9a55-2f0e8d3c4b1a", "secret/data/applications/orders",
		"https://sqs.example/123456789012/terraform-20270104010203000000000001",
	} {
		if !shows("plain", document, name) {
			t.Errorf("%q is hidden", name)
		}
	}
	if certificate := "-----BEGIN CERTIFICATE-----\nAAAA\n"; !shows("marked", document, certificate) {
		t.Error("text is hidden although the provider knows which of its arguments is secret")
	}
}
