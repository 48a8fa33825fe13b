package planreport

import (
	"slices"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	item := func(name, action string, changes ...Change) Result {
		return Result{Kind: "Key", TerraformName: "aws_kms_key", Namespace: "team", Name: name, Source: "a.yaml:1",
			Action: action, Changes: changes}
	}
	failed := item("c`", ActionError)
	failed.Reason, failed.Error = "InvalidSpec", "bad\n```\n<img>"
	report := Report{Summary: Summary{Update: 1, Destroy: 1, Errors: 1, Unchanged: 1}, Objects: []Result{
		item("a", "update", Change{Field: "uses", From: `["sign","verify"]`, To: `["encrypt","sign"]`}),
		item("same", "none"), failed, item("b", ActionDestroy),
	}}
	want := strings.ReplaceAll(`### Plan: 1 to update, 1 to destroy, 1 unchanged, 1 failed.

**' - Key team/b: destroy (no longer in the manifests) [aws_kms_key] '**

**'' ! Key team/c': error (a.yaml:1) [aws_kms_key] ''**

''''diff
InvalidSpec: bad\n'''\n<img>
''''

**' ~ Key team/a: update (a.yaml:1) [aws_kms_key] '**

'''diff
~ uses:
+     "encrypt"
-     "verify"
      (1 unchanged item)
'''
`, "'", "`")
	if got := report.Markdown(); got != want {
		t.Errorf("got:\n%s", got)
	}

	report.Objects = []Result{item("a", "replace", Change{Field: "r.n", To: "DestroyThenCreate"})}
	if got := report.Markdown(); !strings.Contains(got, "\n-/+ r.n: replace") {
		t.Errorf("got:\n%s", got)
	}

	long := item("long", "create", Change{Field: "text", From: "null", To: `"` + strings.Repeat(`line\n`, 10_000) + `"`})
	report.Objects = append(slices.Repeat([]Result{long}, 100), item("last", "replace"))
	got := report.Markdown()
	if len(got) > 65_536 || !strings.Contains(got, "team/last: replace") || !strings.Contains(got, "Left out: 97 more objects") {
		t.Errorf("%d bytes end with %s", len(got), got[len(got)-100:])
	}
}
