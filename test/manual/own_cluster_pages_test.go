package manual

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

// These pages start a graft, and so need a cluster to themselves.

var readme = walk{commands: map[string]step{
	"go install": installedElsewhere, "make demo": notRun("CI does that"), "make test": notRun("this test is part of it"),
}, blocks: map[string]func(*reader, manual.Block){"kind: Database": func(r *reader, b manual.Block) {
	expect.Contains(r.t, r.Run("cat "+checkout("examples/module/manifests/orders.yaml")), b.Text)
}, "flowchart": func(r *reader, b manual.Block) {
	for _, command := range regexp.MustCompile(`"(graft \w+)`).FindAllStringSubmatch(b.Text, -1) {
		expect.Contains(r.t, r.Run("graft help "+strings.TrimPrefix(command[1], "graft ")), command[1]+" [")
	}
}}}

var stack, moduleExample = onServers("examples/stack"), onServers("examples/module")

// onServers is for an example that needs PostgreSQL and Vault.
func onServers(folder string) walk {
	return walk{slow: true,
		prepare: func(r *reader) {
			r.Run(fmt.Sprintf("cp -R %q/. .", checkout(folder)))
			postgres, vault := service.StartPostgres(r.t), service.StartVault(r.t)
			r.placeholders = []string{
				"HOST", postgres.Host, "PORT", strconv.Itoa(postgres.Port), "USER", postgres.User, "PASSWORD", postgres.Password,
				`"require"`, `"disable"`, "URL", vault.Address, "TOKEN", vault.Token,
			}
		},
		commands: map[string]step{"create namespace": after(func(r *reader) {
			_, printed, _ := strings.Cut(r.Servers[0].Output(), "export KUBECONFIG=")
			r.Export("KUBECONFIG", strings.Fields(printed)[0])
		})},
	}
}

var modules = walk{slow: true, blocks: map[string]func(*reader, manual.Block){
	"kind: Login\nmetadata": usedByACommand,
	"# pet.yaml": func(r *reader, _ manual.Block) {
		r.Run("kubectl apply -f pet.yaml && graft status --wait 2m")
		expect.Contains(r.t, r.Run("kubectl get pet shop -o jsonpath={.status.atProvider.id}"), "shop-")
	},
}}

var install = walk{slow: true,
	prepare: (*reader).connectToEmptyCluster,
	// Each command stands for itself.
	commands: map[string]step{"hashicorp/vault": after(func(r *reader) { r.Run("rm -f graft.yaml graft.lock") })},
}

var operating = walk{slow: true,
	// This leaves a released record.
	prepare: func(r *reader) {
		r.connectToEmptyCluster()
		r.project("vault/graft.yaml", "hashicorp/vault")
		r.project("postgresql/graft.yaml", "cyrilgdn/postgresql")
		r.Run("graft run --provider hashicorp/random --namespace graft-system")
		r.apply(object("random.random", "Pet", "default", "left", "managementPolicies: [Observe, Create], forProvider: {}"))
		r.awaitReady("default")
		r.Run("kubectl delete managed --all")
		r.StopLast()
		expect.Contains(r.t, r.Run("graft records list --namespace graft-system"), "Released")
	},
	commands: map[string]step{"graft records delete": func(r *reader, c manual.Command) {
		r.enter(c)
		expect.Equal(r.t, "the records", r.Run("kubectl get secrets -n graft-system -l graft.dev/record -o name"), "")
	}},
}

// backupAndRestore takes a generated password from one cluster to another.
var backupAndRestore = func() walk {
	const run = "graft run --provider hashicorp/random --include random_password --namespace graft-system"
	var before string
	return walk{slow: true,
		prepare: func(r *reader) {
			r.connectToEmptyCluster()
			r.Run(run)
			r.apply(object("random.random", "Password", "default", "db",
				"forProvider: {length: 32}, writeConnectionSecretToRef: {name: db}"))
			r.awaitReady("default")
			before = r.secret("default", "db")
		},
		commands: map[string]step{
			"create namespace": after(func(r *reader) {
				r.StopLast()
				r.connectToEmptyCluster()
			}),
			"create -f objects.yaml": after(func(r *reader) { r.Run(run) }),
			"graft status": func(r *reader, c manual.Command) {
				r.enter(c)
				// The restored object may show the old cluster's status, so only its Secret tells that graft has it.
				r.Type(manual.Command{Text: "kubectl get secret db -o jsonpath={.data}\n", Output: before})
			},
		},
	}
}()

var migrate = walk{slow: true, prepare: func(r *reader) {
	r.connectToEmptyCluster()
	serve := func(versions string) {
		r.Save("graft.yaml", "provider: {source: hashicorp/vault}\ninclude: [vault_kv_secret_v2]\n"+
			"resources: {vault_kv_secret_v2: {versions: "+versions+"}}\n")
		r.Run("graft run --webhook-url https://" + testenv.FreeAddress(r.t))
	}
	serve("[{name: v1beta1}]")
	var objects []string
	for i := range 20 {
		objects = append(objects, fmt.Sprintf(`{apiVersion: kv.vault.m.graft.dev/v1beta1, kind: SecretV2,
  metadata: {name: s%d}, spec: {managementPolicies: [], forProvider: {mount: kv, name: s}}}`, i))
	}
	r.Run("kubectl create namespace graft-system")
	r.configure("vault", r.vault.ProviderConfig)
	r.apply(objects...)
	r.StopLast()
	serve("[{name: v1beta1, served: false}, {name: v1beta2}]")
}}

var packaging = walk{slow: true,
	prepare: func(r *reader) {
		r.connectToEmptyCluster()
		images := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
		r.t.Cleanup(images.Close)
		r.fill("registry.example.org", images.Listener.Addr().String())
		r.project("graft.yaml", "hashicorp/vault")
	},
	commands: map[string]step{"--crossplane": after(func(r *reader) {
		r.Run(`kubectl create -f "$(dirname "$(realpath "$(command -v crossplane)")")/crds"`)
		r.Run("kubectl wait crd --all --for condition=Established --timeout 2m && kubectl create namespace crossplane-system")
	})},
	blocks: map[string]func(*reader, manual.Block){
		// It needs Crossplane's CRDs.
		"pkg.crossplane.io": func(r *reader, b manual.Block) {
			if err := r.admit(b.Text); err != nil {
				r.t.Errorf("%s: %v", b.Position, err)
			}
		},
	},
}
