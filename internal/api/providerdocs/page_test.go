package providerdocs

import (
	"strings"
	"testing"
)

func TestDescriptionsFindTheirBlock(t *testing.T) {
	blocks := map[string]bool{"rule": true, "ebs_device": true, "egress": true, "ingress": true}
	for name, c := range map[string]struct{ page, parent string }{
		"top level":         {"### rule\n* 'x' - Wrong.\n## Attributes Reference\n* 'x' - (Optional) Right.", ""},
		"heading":           {"* 'x' - Wrong.\n### rule\n\nThese are required:\n\n* 'x' - Right.", "rule"},
		"heading in words":  {"* 'x' - Wrong.\n#### EBS Device Arguments\n* 'x' - Right.", "ebs_device"},
		"heading in code":   {"### The 'rule' Block\n- **'x'** _(Required)_ Right.", "rule"},
		"sentence":          {"* 'x' - Wrong.\n\nBoth 'ingress' and 'egress' support:\n\n* 'x' - Right.", "egress"},
		"note is no intro":  {"## Argument Reference\n\n~> Mind the 'rule':\n\n* 'x' - Right.", ""},
		"nested list":       {"* 'rule' - Rules:\n    * 'x' - Right.\n* 'x' - Wrong.", "rule"},
		"after nested list": {"* 'rule' - Rules:\n    * 'x' - Wrong.\n* 'x' - Right.", ""},
		"tfplugindocs":      {"### Optional\n\n- 'x' (String) Wrong.\n\n### Nested Schema for 'ingress.rule'\n\nRequired:\n\n- 'x' (Block List, Max: 1) Right.", "rule"},
		"unplaced section":  {"### Something Else\n* 'x' - Wrong.\n## Argument Reference\n* 'x' - Right.", ""},
		"timeouts":          {"## Timeouts\n### rule\n* 'x' - Wrong.\n## Schema\n### rule\n* 'x': Right.", "rule"},
		"link":              {"* <a name=\"x\"></a>['x'](#x) – [Right](a.html).", ""},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			text := strings.NewReplacer("'", "`", "\n", ending).Replace(c.page)
			if got := parsePage(text, blocks).describe(c.parent, "x", false); got != "Right." {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
}

func TestUnplacedDescriptionNeedsAUniqueName(t *testing.T) {
	p := parsePage("### Something Else\n* `x` - Text.", nil)
	if unique, shared := p.describe("rule", "x", true), p.describe("rule", "x", false); unique != "Text." || shared != "" {
		t.Errorf("got %q and %q", unique, shared)
	}
}

func TestDeepExampleIsPassedOver(t *testing.T) {
	p := page{code: []string{`resource "a" "b" { c = ` + strings.Repeat("[", 1<<20) + " }", `resource "a" "b" {}`}}
	p.code = append(p.code, `resource "a" "b" { c = `+strings.Repeat("!", 1<<20)+"true }")
	if got := len(p.examples("a")); got != 1 {
		t.Errorf("got %d examples", got)
	}
}

func TestCostlyValuesAreUnknown(t *testing.T) {
	loops := strings.Repeat("[for x in [1, 2]: ", 40) + "1" + strings.Repeat("]", 40)
	for _, text := range []string{loops, `"a${1e99999999}"`, "1e-99999999"} {
		bodies := page{code: []string{`resource "a" "b" { c = ` + text + " }"}}.examples("a")
		if value(bodies[0]).GetAttr("c").IsKnown() {
			t.Errorf("%s was evaluated", text)
		}
	}
}
