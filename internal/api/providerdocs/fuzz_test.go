package providerdocs

import (
	"strings"
	"testing"

	"github.com/graft-k8s/graft/config"
)

// FuzzPage checks that a page gives no more text than it has, and that each example is an object.
func FuzzPage(f *testing.F) {
	f.Add(strings.ReplaceAll("# a\n'''hcl\n"+`resource "a" "b" {
  c = jsonencode({ d = [1, true, "${e.f.id}"] })
  rule { ids = g.h[*].id }
  i = [j.k[0].arn]
}`+"\n'''\n## Argument Reference\n* 'c' - (Optional) A [link](x)\n  more.\n    * 'd' - D.\n### rule\n- 'ids' (String) I.", "'", "`"))
	f.Fuzz(func(t *testing.T, text string) {
		p, size := parsePage(text, map[string]bool{"rule": true}), 0
		for _, e := range p.entries {
			size += len(e.name) + len(e.text)
		}
		if size+len(strings.Join(p.code, "")) > len(text) {
			t.Fatalf("it grew to %+v", p)
		}
		for _, body := range p.examples("a") {
			gatherReferences(body, "", map[string][]config.Reference{})
			if v := value(body); !v.Type().IsObjectType() {
				t.Fatalf("the example is %#v", v)
			}
		}
	})
}
