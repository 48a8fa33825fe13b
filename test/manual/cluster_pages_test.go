package manual

import (
	"fmt"
	"net/http"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/command/fromupjet/upjettest"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// These pages are followed in the shared cluster.

func object(group, kind, namespace, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s.m.graft.dev/v1alpha1\nkind: %s\nmetadata: {namespace: %s, name: %s}\nspec: {%s}\n",
		group, kind, namespace, name, spec)
}

// upjetCRD returns a CRD as an Upjet provider would publish it.
func (r *reader) upjetCRD(group, kind, fields string) string {
	crd := upjettest.CRD(group, kind, strings.ToLower(kind)+"s", upjettest.Version{Name: "v1alpha1", ForProvider: fields})
	return string(session.Must(yaml.Marshal(crd))(r.t))
}

var approval = walk{
	prepare: func(r *reader) {
		r.connect()
		r.emptyAfterwards("team-a")
		held := r.block("kind: SecretV2")
		r.apply(
			`{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: team-a}, stringData: {json: '{"user": "shop"}'}}`,
			object("vault.vault", "Mount", "team-a", "kv", `forProvider: {path: approval, type: kv, options: {version: "2"}}`),
			object("vault.vault", "Policy", "team-a", "db-reader",
				`forProvider: {name: db-reader, policy: "# none"}, dependsOn: [vault_kv_secret_v2.db]`),
			strings.NewReplacer("Manual", "Automatic", "maxVersions: 10", "maxVersions: 5").Replace(held))
		r.awaitReady("team-a")
		r.apply(held)
	},
	commands: map[string]step{
		"and asks": func(r *reader, c manual.Command) {
			out, _ := r.Try(c.Text)
			expect.Contains(r.t, out, "maxVersions", "--yes")
		},
		"--attention": after(func(r *reader) {
			r.emptyAfterwards("network")
			for _, name := range []string{"east", "north", "west"} {
				r.apply(object("vault.vault", "Mount", "network", name, "forProvider: {type: kv-v3, path: "+name+"}"))
			}
			r.apply(object("vault.vault", "Policy", "network", "east",
				`forProvider: {name: east, policy: "# none"}, dependsOn: [vault_mount.east]`))
		}),
		"--digest": func(r *reader, c manual.Command) {
			r.fill("DIGEST", r.Run("kubectl get secretv2 db -n team-a -o jsonpath={.status.plan.digest}"))
			r.enter(c)
			r.awaitReady("team-a")
			r.apply(strings.Replace(r.block("kind: SecretV2"), "maxVersions: 10", "maxVersions: 15", 1))
			r.Type(manual.Command{Text: "graft status -n team-a\n", Output: "… 10 → 15 …"})
		},
		"--replace": func(r *reader, c manual.Command) {
			r.apply(strings.Replace(r.block("kind: SecretV2"), "Manual", "Automatic", 1),
				object("random.random", "Password", "team-a", "db", "forProvider: {length: 8}"))
			r.awaitReady("team-a")
			r.enter(c)
		},
	},
}

var plan = walk{
	prepare: func(r *reader) {
		r.connect()
		r.emptyAfterwards("team-a")
		r.emptyAfterwards("shop")
		r.project("graft.yaml", "hashicorp/vault")
		mount := func(fields string) string {
			return object("vault.vault", "Mount", "team-a", "kv", "forProvider: {path: plan, type: kv, "+fields+"}")
		}
		password := func(length string) string {
			return object("random.random", "Password", "shop", "app",
				"replacementPolicy: CreateFirst, forProvider: {length: "+length+"}")
		}
		policy := func(capabilities string) string {
			return object("vault.vault", "Policy", "team-a", "reader",
				`forProvider: {name: plan, policy: '{"path": {"kv/*": {"capabilities": [`+capabilities+`]}}}'}`)
		}
		r.Save("policy.yaml", policy(`"list", "read"`))
		r.apply(mount("description: old"), password("32"), policy(`"read"`),
			object("vault.vault", "Mount", "shop", "kv", `forProvider: {path: shop, type: kv, options: {version: "2"}}`),
			object("kv.vault", "SecretV2", "shop", "app", `forProvider: {name: app}, valuesFrom: [
  {field: mount, expression: vault_mount.kv.path},
  {field: dataJson, expression: "jsonencode({a = random_password.app.result})"}]`))
		r.awaitReady("team-a")
		r.awaitReady("shop")
		r.Save("manifests/kv.yaml", mount(`description: new, options: {version: "2"}`))
		r.Save("password.yaml", password("40"))
	},
}

var resources = walk{blocks: map[string]func(*reader, manual.Block){
	"ResourceExists:": func(r *reader, b manual.Block) {
		r.connect()
		r.emptyAfterwards("team")
		r.vault.Do(r.t, http.MethodPut, "sys/policy/std", `{"policy": "# somebody else's"}`)
		r.apply(object("vault.vault", "Policy", "team", "std", `forProvider: {name: std, policy: "# none"}`))
		const synced = `{range .status.conditions[?(@.type=="Synced")]}{.reason}: {.message}{end}`
		r.Type(manual.Command{Text: "kubectl get policy std -n team -o jsonpath='" + synced + "'\n", Output: b.Text})
	},
}}

var replacing = walk{
	prepare: func(r *reader) {
		r.connect()
		r.emptyAfterwards("team-a")
		mount := func(engine string) string {
			return object("vault.vault", "Mount", "team-a", "kv", "forProvider: {path: kv, type: "+engine+"}")
		}
		r.apply(mount("generic"),
			object("kv.vault", "Secret", "team-a", "db", `forProvider: {}, valuesFrom: [
  {field: path, expression: '"${vault_mount.kv.id}/db"'}, {field: dataJson, expression: "jsonencode({a = 1})"}]`),
			object("vault.vault", "Policy", "team-a", "reader", `forProvider: {name: reader}, valuesFrom: [
  {field: policy, expression: 'jsonencode({path = {(vault_kv_secret.db.id) = {capabilities = ["read"]}}})'}]`))
		r.awaitReady("team-a")
		r.apply(mount("kv"))
		r.Type(manual.Command{Text: "graft status -n team-a\n", Output: "… Other objects: 1 to replace, 1 to update. …"})
	},
	commands: map[string]step{
		"--destroy": func(r *reader, c manual.Command) {
			r.awaitReady("team-a")
			r.Run(`kubectl patch secret.kv.vault.m.graft.dev db -n team-a --type merge -p '{"spec": {"replacementPolicy": "DestroyFirst"}}'`)
			r.apply(object("vault.vault", "Policy", "team-a", "paused",
				`forProvider: {name: paused, policy: "# none"}, dependsOn: [vault_mount.kv]`))
			r.awaitReady("team-a")
			r.Run("kubectl annotate policy paused -n team-a crossplane.io/paused=true")
			r.enter(c)
			r.Type(manual.Command{
				Text:   "kubectl get events -n team-a --field-selector reason=ReplacedExternalResource,involvedObject.name=kv\n",
				Output: "… Replaced … Replaced …",
			})
			r.Run("kubectl annotate policy paused -n team-a crossplane.io/paused-")
			r.awaitReady("team-a")
		},
	},
}

var stacks = walk{slow: true, blocks: map[string]func(*reader, manual.Block){
	"aws_db_instance": func(r *reader, b manual.Block) {
		r.connect()
		r.installAWS("aws_db_instance")
		// Admission may have listed the CRDs just before.
		testenv.Eventually(r.t, func() error { return r.admit(b.Text) })
	},
}}

var webhooks = walk{prepare: func(r *reader) {
	r.connect()
	r.Save("key.yaml", badKey)
}}

var check = walk{prepare: func(r *reader) {
	r.connect()
	released := r.upjetCRD("example.org", "Widget", "size: number")
	next := r.upjetCRD("example.org", "Widget", "size: number, shape: string")
	r.apply(released)
	r.Save("released/crds/widgets.yaml", released)
	for _, file := range []string{"widgets.yaml", "crds/widgets.yaml", "config/crd/bases/widgets.yaml"} {
		r.Save(file, next)
	}
}}

var gitOps = walk{prepare: func(r *reader) {
	r.connect()
	r.link("examples")
	r.Run("kubectl create namespace argocd && kubectl create configmap argocd-cm -n argocd")
}}

// A real install would wait for pods. The tutorial's test makes one.
var helm = walk{prepare: func(r *reader) {
	r.connect()
	r.Run(fmt.Sprintf("helm package %q --destination dist && graft init hashicorp/vault", checkout("charts/graft")))
	r.fill("--install", "--install --dry-run=server")
}}

var underCrossplane = notRun("it needs Crossplane, under which the suite switch runs it")

var fromUpjet = walk{
	prepare: func(r *reader) {
		r.connect()
		r.fill("https://vault.example.com", r.vault.Address)
		crd := r.upjetCRD("vault.vault.m.upbound.io", "Audit",
			"type: string, path: string, description: string, options: map")
		r.Save("crds/audit.yaml", crd)
		r.apply(crd)
	},
	commands: map[string]step{
		"provider-upjet-aws": notRun("it needs that checkout, on which test/upjet runs it with the tag checkout"),
		"--provider-name":    underCrossplane,
		"kubectl apply -k":   underCrossplane,
		"kubectl wait":       underCrossplane,
		"kubectl patch":      underCrossplane,
		"stopped.yaml":       underCrossplane,
		"upjet-configs.yaml": underCrossplane,
		"-f provider-configs.yaml": func(r *reader, c manual.Command) {
			if len(r.Servers) == 0 {
				underCrossplane(r, c)
			} else {
				r.enter(c)
			}
		},
		"graft leave":    underCrossplane,
		"kubectl delete": underCrossplane,
	},
	blocks: map[string]func(*reader, manual.Block){
		// Its group is served only once graft has taken over.
		"# provider-configs.yaml": func(*reader, manual.Block) {},
		// It needs Crossplane's CRDs.
		"# stopped.yaml": func(*reader, manual.Block) {},
	},
}
