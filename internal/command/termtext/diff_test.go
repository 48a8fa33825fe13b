package termtext

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/api/managed"
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func TestChange(t *testing.T) {
	const rule = `{"cidrBlocks":[%s],"description":"","fromPort":%d,"protocol":"tcp","self":null}`
	const policy = `{"Version":"2012-10-17","Statement":[{"Sid":"log","Action":"logs:*"},{"Sid":"read","Action":[%s]}]}`
	for name, c := range map[string]struct{ from, to, want string }{
		"scalars":   {`1`, `(known after apply)`, "~ f: 1 → (known after apply)"},
		"a secret":  {`(sensitive)`, `(sensitive)`, "~ f: (sensitive) → (sensitive)"},
		"a new set": {`null`, `["a","b"]`, `+ f: ["a", "b"]`},
		"cut short": {`"{\"a…`, `"{\"b…`, `~ f: "{\"a… → "{\"b…`},
		"a set": {`["a","b","c"]`, `["a","c","d"]`, `
~ f:
    - "b"
    + "d"
      (2 unchanged items)`},
		"a set of blocks": {
			"[" + fmt.Sprintf(rule, `"10.0.0.0/8"`, 443) + "," + fmt.Sprintf(rule, `"10.0.0.0/8"`, 80) + "]",
			"[" + fmt.Sprintf(rule, `"0.0.0.0/0"`, 22) + "," + fmt.Sprintf(rule, `"10.0.0.0/8"`, 443) + "," +
				fmt.Sprintf(rule, `"10.1.0.0/16"`, 80) + "]", `
~ f:
    + [0]:
        + cidrBlocks: ["0.0.0.0/0"]
        + fromPort: 22
        + protocol: "tcp"
    ~ [1 → 2]:
        ~ cidrBlocks:
            - "10.0.0.0/8"
            + "10.1.0.0/16"
          fromPort: 80
          protocol: "tcp"
      (1 unchanged item)`},
		"JSON": {quote(fmt.Sprintf(policy, `"s3:Get"`)), quote(fmt.Sprintf(policy, `"s3:Get", "s3:Put"`)), `
~ f: (JSON)
    ~ Statement:
        ~ [1]:
            ~ Action:
                + "s3:Put"
                  (1 unchanged item)
              Sid: "read"
          (1 unchanged item)
      Version: "2012-10-17"`},
		"an action":         {"", "Destroy", "- f: destroy"},
		"a replacement":     {"", "DestroyThenCreate", "-/+ f: replace (destroy, then create)"},
		"only empty values": {`null`, `{"rotation":""}`, `+ f: {"rotation": ""}`},
		"a move":            {"a.b", "Move", "~ f: move from a.b"},
		"new JSON":          {`null`, quote(`{"a":null,"b c":{}}`), "+ f: (JSON)\n    + a: null\n    + \"b c\": {}"},
		"spacing":           {quote(`{"a":1,"b":2}`), quote(`{"b": 2, "a": 1}`), "~ f: (JSON; only the spacing or the order of keys changes)"},
		"long numbers":      {quote(`[9007199254740992]`), quote(`[9007199254740993]`), "~ f: (JSON)\n    - 9007199254740992\n    + 9007199254740993"},
		"a repeated key":    {quote(`{"a":1}`), quote(`{"a":2,"a":1}`), `~ f: "{\"a\":1}" → "{\"a\":2,\"a\":1}"`},
		"YAML": {quote("image:\n  tag: 1.10\n  pull: no\nreplicas: 2\n"), quote("replicas: 2\nimage: {tag: 1.1, pull: 'no'}\n"), `
~ f: (YAML)
    ~ image:
        ~ pull: no → "no"
        ~ tag: 1.10 → 1.1
      replicas: 2`},
		"YAML whose comment changes": {quote("#cloud-config\na: 1\n"), quote("a: 2\n"), `
~ f: (text)
    - | #cloud-config
    - | a: 1
    + | a: 2`},
		"text": {quote("1\n2\n3\n4\n5\n"), quote("1\n2\n3\n4\n\x1b[2J\n"), `
~ f: (text)
      (2 unchanged lines)
      | 3
      | 4
    - | 5
    + | \x1b[2J`},
	} {
		var p Printer
		p.Change("", managed.Change{Field: "f", From: c.from, To: c.to})
		if got := p.String(); got != strings.TrimPrefix(c.want, "\n")+"\n" {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

// document draws JSON whose leaves are numbered names.
func document(t *rapid.T, depth int) string {
	sort := rapid.IntRange(0, min(depth, 3)).Draw(t, "sort")
	if sort == 0 {
		return fmt.Sprintf(`"leaf%d."`, rapid.IntRange(0, 9).Draw(t, "leaf"))
	}
	if sort == 3 {
		return quote(document(t, depth-1))
	}
	parts := make([]string, rapid.IntRange(0, 4).Draw(t, "parts"))
	for i := range parts {
		if parts[i] = document(t, depth-1); sort == 2 {
			parts[i] = fmt.Sprintf(`"k%d":%s`, i, parts[i])
		}
	}
	return fmt.Sprintf([]string{1: "[%s]", 2: "{%s}"}[sort], strings.Join(parts, ","))
}

func TestADiffHidesNothingThatComesOrGoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := managed.Change{Field: "f", From: document(t, 4), To: document(t, 4)}
		lines := Diff(c)
		for i := range 10 {
			leaf := fmt.Sprintf("leaf%d.", i)
			shown := slices.ContainsFunc(lines, func(l DiffLine) bool { return l.Sign != Kept && strings.Contains(l.Text, leaf) })
			if strings.Count(c.From, leaf) != strings.Count(c.To, leaf) && !shown {
				t.Fatalf("%s is not in %+v", leaf, lines)
			}
		}
	})
}

func TestLargeAndDeepValuesAreShown(t *testing.T) {
	var a, b []string
	for i := range 50_000 {
		a, b = append(a, fmt.Sprintf(`{"n":%d}`, i)), append(b, fmt.Sprintf(`{"n":%d}`, -i-1))
	}
	lines := Diff(managed.Change{Field: "f", From: "[" + strings.Join(a, ",") + "]", To: "[" + strings.Join(b, ",") + "]"})
	deep := Diff(managed.Change{Field: "f", From: "null", To: quote(strings.Repeat("[", 100_000))})
	if len(lines) != 200_001 || len(deep) != 1 {
		t.Errorf("there are %d and %d lines", len(lines), len(deep))
	}
}
