package manual

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/command/fromupjet/upjettest"
	"github.com/graft-k8s/graft/internal/testing/testenv"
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

var plan = walk{slow: true,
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

var replacing = walk{slow: true,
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
		"random_password/db": func(r *reader, c manual.Command) {
			r.apply(r.block("kind: Password") + "  writeConnectionSecretToRef: {name: rotated}\n")
			r.awaitReady("team-a")
			leaked := r.secret("team-a", "rotated")
			r.enter(c)
			testenv.Eventually(r.t, func() error {
				if r.secret("team-a", "rotated") == leaked {
					return errors.New("the password is still the same")
				}
				return nil
			})
		},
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

var fromUpjet = walk{slow: true,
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
