package manual

import (
	"net/http"
	"strings"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
)

// These guides are about single objects, and are followed in the shared cluster.

func (r *reader) workIn(namespace string) {
	r.connect()
	r.emptyAfterwards(namespace)
}

// usedByACommand is for a file that is valid only once an earlier step of its page has been taken.
func usedByACommand(*reader, manual.Block) {}

var providers = walk{
	prepare: func(r *reader) {
		r.workIn("team")
		r.fill("TOKEN", r.vault.Token)
		r.fill("https://vault.example.com", r.vault.Address)
	},
	blocks: map[string]func(*reader, manual.Block){"# mount.yaml": usedByACommand},
}

var resources = walk{
	prepare: func(r *reader) { r.workIn("team") },
	commands: map[string]step{"kubectl delete mount": func(r *reader, c manual.Command) {
		r.enter(c)
		expect.Contains(r.t, r.vaultCommand("secrets list"), "audit-notes/")
	}},
}

func (r *reader) vaultCommand(args string) string {
	return r.Run("VAULT_ADDR=" + r.vault.Address + " VAULT_TOKEN=" + r.vault.Token + " vault " + args)
}

var adopt = walk{
	prepare: func(r *reader) {
		r.workIn("team")
		r.vault.Do(r.t, http.MethodPost, "sys/mounts/legacy", `{"type": "kv", "description": "Made by hand"}`)
		r.vault.Do(r.t, http.MethodPut, "sys/policy/std", `{"policy": "# somebody else's"}`)
	},
	blocks: map[string]func(*reader, manual.Block){"ResourceExists:": func(r *reader, b manual.Block) {
		r.apply(strings.Replace(r.block("# legacy.yaml"), "  managementPolicies: [Observe]\n", "", 1))
		r.awaitReady("team")
		expect.Contains(r.t, r.vaultCommand("secrets list"), "Managed by graft")
		r.apply(object("vault.vault", "Policy", "team", "std", `forProvider: {name: std, policy: "# none"}`))
		const synced = `{range .status.conditions[?(@.type=="Synced")]}{.reason}: {.message}{end}`
		r.Type(manual.Command{Text: "kubectl get policy std -n team -o jsonpath='" + synced + "'\n", Output: b.Text})
	}},
	commands: map[string]step{"--adopt": func(r *reader, c manual.Command) {
		r.enter(c)
		r.awaitReady("team")
	}},
}

var rename = walk{slow: true,
	prepare: func(r *reader) {
		r.workIn("team")
		r.apply(object("random.random", "Password", "team", "db", "forProvider: {length: 32}"))
		r.awaitReady("team")
	},
	commands: map[string]step{"kubectl delete": func(r *reader, c manual.Command) {
		r.enter(c)
		r.Type(manual.Command{
			Text:   "kubectl get events -n team --field-selector involvedObject.name=orders-db\n",
			Output: "… MovedExternalResource …",
		})
	}},
}

var connectionSecrets = walk{prepare: func(r *reader) { r.workIn("team") }}

// holdAChange leaves three objects in team-a, of which the secret that the guide on approval shows waits for it.
func (r *reader) holdAChange() {
	r.workIn("team-a")
	held := manual.Read(r.t, "docs/guides/approval.md").Blocks[0].Text
	r.apply(
		`{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: team-a}, stringData: {json: '{"user": "shop"}'}}`,
		object("vault.vault", "Mount", "team-a", "kv", `forProvider: {path: approval, type: kv, options: {version: "2"}}`),
		object("vault.vault", "Policy", "team-a", "db-reader",
			`forProvider: {name: db-reader, policy: "# none"}, dependsOn: [vault_kv_secret_v2.db]`),
		automatic.Replace(held))
	r.awaitReady("team-a")
	r.apply(held)
	// Otherwise its deletion would wait for approval too.
	r.t.Cleanup(func() { r.apply(automatic.Replace(held)) })
	r.Type(manual.Command{Text: "graft status -n team-a\n", Output: "… ApprovalRequired …"})
}

var automatic = strings.NewReplacer("Manual", "Automatic", "maxVersions: 10", "maxVersions: 5")

var approval = walk{
	prepare: (*reader).holdAChange,
	commands: map[string]step{
		"and asks": func(r *reader, c manual.Command) {
			out, _ := r.Try(c.Text)
			expect.Contains(r.t, out, "maxVersions", "--yes")
		},
		"--digest": func(r *reader, c manual.Command) {
			r.fill("DIGEST", r.Run("kubectl get secretv2 db -n team-a -o jsonpath={.status.plan.digest}"))
			r.enter(c)
			r.awaitReady("team-a")
			r.apply(strings.Replace(r.block("kind: SecretV2"), "maxVersions: 10", "maxVersions: 15", 1))
			r.Type(manual.Command{Text: "graft status -n team-a\n", Output: "… 10 → 15 …"})
		},
	},
}

var status = walk{slow: true,
	prepare: (*reader).holdAChange,
	commands: map[string]step{"--attention": after(func(r *reader) {
		r.emptyAfterwards("network")
		for _, name := range []string{"east", "north", "west"} {
			r.apply(object("vault.vault", "Mount", "network", name, "forProvider: {type: kv-v3, path: "+name+"}"))
		}
		r.apply(object("vault.vault", "Policy", "network", "east",
			`forProvider: {name: east, policy: "# none"}, dependsOn: [vault_mount.east]`))
	})},
}

var troubleshooting = walk{slow: true,
	prepare: func(r *reader) {
		r.workIn("team-a")
		r.apply(object("vault.vault", "Mount", "team-a", "kv", "forProvider: {path: stopped, type: generic}"))
		r.awaitReady("team-a")
		r.apply(object("vault.vault", "Mount", "team-a", "kv", "forProvider: {path: stopped, type: kv}"))
	},
	commands: map[string]step{"graft resolve": func(r *reader, c manual.Command) {
		r.enter(c)
		r.awaitReady("team-a")
	}},
}
