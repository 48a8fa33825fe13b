package manual

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
)

// selfService is followed in a copy of the example, with the page's own graft.yaml and manifests.
var selfService = func() walk {
	w := onServers("examples/module")
	w.blocks = map[string]func(*reader, manual.Block){
		"# database/graft.yaml": usedByACommand,
		"# orders.yaml":         usedByACommand,
	}
	return w
}()

// planOutput shows the first plan of the guide as JSON.
var planOutput = walk{slow: true,
	prepare: func(r *reader) {
		r.connect()
		r.emptyAfterwards("team-a")
		r.project("graft.yaml", "hashicorp/vault")
		mount := func(fields string) string {
			return object("vault.vault", "Mount", "team-a", "kv", "forProvider: {path: json, type: kv, "+fields+"}")
		}
		r.apply(mount("description: old"))
		r.awaitReady("team-a")
		r.Save("manifests/kv.yaml", mount(`description: new, options: {version: "2"}`))
	},
	blocks: map[string]func(*reader, manual.Block){
		`"format": 1`: func(r *reader, b manual.Block) {
			command := manual.Read(r.t, "docs/guides/plan.md").Blocks[0].Commands()[0]
			out, _ := r.Try(strings.TrimSpace(command.Text) + " -o json 2>/dev/null")
			var shown, printed any
			if json.Unmarshal([]byte(b.Text), &shown) != nil || json.Unmarshal([]byte(out), &printed) != nil ||
				!reflect.DeepEqual(shown, printed) {
				r.t.Errorf("%s: graft prints %s", b.Position, out)
			}
		},
	},
}
