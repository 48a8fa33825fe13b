package statefile

import (
	"bytes"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"
)

const sample = `{
  "version": 4, "terraform_version": "1.11.5", "serial": 7, "lineage": "l", "outputs": {},
  "resources": [
    {"mode": "data", "type": "aws_region", "name": "here", "provider": "provider[\"h/n/aws\"]", "instances": [{}]},
    {"module": "module.net[\"eu \\\"1\\\"\"].module.inner[0]", "mode": "managed", "type": "aws_subnet", "name": "a",
     "provider": "provider[\"registry.opentofu.org/hashicorp/aws\"].west",
     "instances": [
      {"index_key": 0, "status": "tainted", "schema_version": 1, "attributes": {"id": "new", "key": "hunter2"},
       "sensitive_attributes": [[{"type": "get_attr", "value": "tags"},
                                 {"type": "index", "value": {"value": "k", "type": "string"}}]],
       "private": "bnVsbA==", "dependencies": ["module.net.aws_vpc.main"]},
      {"index_key": 0, "deposed": "0a1b2c3d", "schema_version": 1, "attributes": {"id": "old"}},
      {"index_key": 1, "schema_version": 1, "attributes": {"id": "other"}, "identity": {"id": "other"}}]},
    {"mode": "managed", "type": "aws_vpc", "name": "b", "instances": [
      {"index_key": "x", "provider": "provider[\"h/n/aws\"].by_region[\"eu\"]", "attributes": {"id": "b"}}]},
    {"mode": "managed", "type": "aws_vpc", "name": "c", "provider": "module.old.provider.aws.east", "instances": [
      {"attributes_flat": {"id": "c"}}]}
  ]
}
`

func read(t *testing.T, text string) []*Instance {
	t.Helper()
	instances, err := Read("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return instances
}

func marshal(t *testing.T, instances []*Instance) []byte {
	t.Helper()
	data, err := Marshal("l", instances)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRead(t *testing.T) {
	instances := read(t, sample)
	var got string
	for _, i := range instances {
		got += i.Address.String() + " " + i.Address.Resource() + " " + i.Provider.String() + "\n"
	}
	const want = `module.net["eu \"1\""].module.inner[0].aws_subnet.a[0] module.net.module.inner.aws_subnet.a aws.west
module.net["eu \"1\""].module.inner[0].aws_subnet.a[1] module.net.module.inner.aws_subnet.a aws.west
aws_vpc.b["x"] aws_vpc.b aws.by_region["eu"]
aws_vpc.c aws_vpc.c module.old.aws.east
`
	if got != want {
		t.Fatalf("got:\n%swant:\n%s", got, want)
	}
	first := instances[0]
	if c := first.Current; !c.Tainted || string(c.Private) != "null" || c.SchemaVersion != 1 ||
		!c.Sensitive[0].Equals(cty.GetAttrPath("tags").IndexString("k")) || c.Dependencies[0] != "module.net.aws_vpc.main" {
		t.Errorf("the current object is %+v", c)
	}
	if len(first.Deposed) != 1 || string(first.Deposed[0].Attributes) != `{"id": "old"}` {
		t.Errorf("the deposed objects are %+v", first.Deposed)
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	want := marshal(t, read(t, sample))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	forms := map[string]string{
		"as written": string(want), "BOM": "\uFEFF" + sample, "UTF-16": utf16,
		"CRLF": strings.ReplaceAll(sample, "\n", "\r\n"),
	}
	for name, text := range forms {
		if got := marshal(t, read(t, text)); !bytes.Equal(got, want) {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestBadFiles(t *testing.T) {
	edit := func(old, with string) string { return strings.Replace(sample, old, with, 1) }
	for text, want := range map[string]string{
		" \n": "f: it is empty",
		`{"serial": 1, "lineage": "l", "encrypted_data": "AA==", "encryption_version": "v0"}`: "f: the state is encrypted",
		`{"format_version": "1.0", "values": {}}`:                                             "`show -json`",
		`{"version": 3, "backend": {"type": "s3"}}`:                                           "a backend's settings",
		`{"version": 3, "backend": {}, "modules": [{"resources": {"a.b": {}}}]}`:              "format 3",
		`{"version": 3, "lineage": "l", "modules": []}`:                                       "format 3",
		`{"version": 4}`:         "not a state file",
		`{"version": "1.0.0"}`:   "f:1: it is not a state file: ",
		`[]`:                     "the document has the wrong type",
		"\nresource \"a\" {}\n":  "f:2: it is not a state file",
		strings.Repeat("[", 1e6): "not a state file",
		"PK\x03\x04\x14\x00":     "f: it is a saved plan",
		"{\"version\": 4,\n\"lineage\": \"K\xf6ln\"}": "f:2: the text is not UTF-8",
		edit(`"version": 4`, `"version": 5`):          "format 5",
		edit(`"index_key": 1`, `"index_key": 0`):      "resources[1]: instances[2]: module.net",
		edit(`"index_key": 1`, `"index_key": []`):     "index_key is neither",
		edit(`"name": "b"`, `"name": "b }"`):          "resources[2]: a resource needs",
		edit(`inner[0]`, `inner[1e99999999]`):         "not the address of a module",
		edit(`inner[0]`, `inner[0][1]`):               "not the address of a module",
		edit(`"managed"`, `"Managed"`):                `resources[1]: the mode is "Managed"`,
		edit(`"tainted"`, `"Tainted"`):                `the status is "Tainted"`,
		edit(`"serial": 7`, `"serial": "7"`):          "file: serial has the wrong type",
		edit(`"id": "old"`, `"id": "old",`):           "f:12: the state is not JSON, as it has a comma",
		edit(`  "resources"`, "<<<<<<< HEAD\n"):       "f:3: the state is not JSON, as it has a merge conflict",
		edit(`"get_attr"`, `"other"`):                 "sensitive_attributes[0]",
		edit(`module.old.provider`, `old`):            "not the address of a provider",
	} {
		if _, err := Read("f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	for end := 1; end < len(sample)-1; end++ {
		_, err := Read("f", strings.NewReader(sample[:end]))
		if err == nil || !strings.Contains(err.Error(), "cut off") || strings.Contains(err.Error(), "hunter") {
			t.Fatalf("cut at %d: %v", end, err)
		}
	}
}
