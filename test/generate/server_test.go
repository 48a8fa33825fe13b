package generate

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestOnAPIServer(t *testing.T) {
	cluster := testenv.StartCluster(t)
	t.Run("providers", func(t *testing.T) {
		testProviders(t, cluster, "random", "null", "local", "time", "tls", "postgresql", "restapi")
	})
	t.Run("many required fields", func(t *testing.T) { testManyRequiredFields(t, cluster) })
	t.Run("objects", func(t *testing.T) { testObjects(t, cluster) })
	t.Run("modules", func(t *testing.T) { testModules(t, cluster) })
	t.Run("module project", func(t *testing.T) { testAModulesProject(t, cluster) })
}

// testProviders checks that every resource type has a CRD that the API server accepts, whatever the number of cores.
func testProviders(t *testing.T, cluster *testenv.Cluster, providers ...string) {
	for _, name := range providers {
		t.Run(name, func(t *testing.T) {
			binary := tool.Provider(t, name)
			dir := generate(t, "1", "--provider", binary)
			files := digests(t, dir)
			if !maps.Equal(files, digests(t, generate(t, "7", "--provider", binary))) {
				t.Error("two runs differ")
			}
			schema, err := plugin.LoadSchema(t.Context(), binary)
			check(t, err)
			const configKinds = 2
			if types := len(schema.ResourceNames()); len(files) != types+configKinds {
				t.Errorf("%d types gave %d files", types, len(files))
			}
			create(t, cluster, dir, client.DryRunAll)
			t.Logf("%d CRDs accepted", len(files))
		})
	}
}

// create sends every CRD in a folder. A warning fails the test too.
func create(t *testing.T, cluster *testenv.Cluster, dir string, options ...client.CreateOption) {
	cfg := rest.CopyConfig(cluster.Config)
	cfg.QPS, cfg.WarningHandler = -1, failOnWarning{t}
	c, err := client.New(cfg, client.Options{FieldValidation: "Strict"})
	check(t, err)
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	check(t, err)
	var workers errgroup.Group
	workers.SetLimit(2)
	for _, file := range files {
		workers.Go(func() error {
			var crd unstructured.Unstructured
			text, err := os.ReadFile(file)
			if err = cmp.Or(err, yaml.Unmarshal(text, &crd)); err == nil {
				err = c.Create(t.Context(), &crd, options...)
			}
			if err != nil {
				t.Errorf("%s: %.500v", filepath.Base(file), err)
			}
			return nil
		})
	}
	check(t, workers.Wait())
}

type failOnWarning struct{ t *testing.T }

func (w failOnWarning) HandleWarningHeader(_ int, _, text string) { w.t.Errorf("warning: %s", text) }

func kubectl(t *testing.T, cluster *testenv.Cluster, args ...string) {
	t.Helper()
	if out, err := cluster.Kubectl(t, "", args...); err != nil {
		t.Fatalf("kubectl %q: %v\n%.2000s", args, err, out)
	}
}

func testManyRequiredFields(t *testing.T, cluster *testenv.Cluster) {
	var attributes []string
	for i := range 300 {
		attributes = append(attributes, fmt.Sprintf(`"a%d": {"type": "string", "required": true}`, i))
	}
	schema := filepath.Join(t.TempDir(), "schema.json")
	check(t, os.WriteFile(schema, []byte(`{"format_version": "1.0", "provider_schemas": {"example.org/a/needy": {"resource_schemas":
		{"needy_thing": {"block": {"attributes": {`+strings.Join(attributes, ",")+`}}}}}}}`), 0o600))
	create(t, cluster, generate(t, "2", "--schema", schema), client.DryRunAll)
}

func testObjects(t *testing.T, cluster *testenv.Cluster) {
	create(t, cluster, generate(t, "2", "--schema", acmeSchema, "--config", writeConfig(t, `
scope: Both
dataSources: ["*"]
resources:
  acme_store_bucket:
    references: {name: {terraformName: acme_key}}
    fields: {count: {integer: true}, serial: {asString: true}}`)))
	kubectl(t, cluster, "wait", "crd", "--all", "--for=condition=Established", "--timeout=2m")

	const (
		bucket        = "store.acme.m.graft.dev/v1alpha1 Bucket"
		clusterBucket = "store.acme.graft.dev/v1alpha1 Bucket"
		shapes        = "store.acme.m.graft.dev/v1alpha1 Shapes"
		dataSource    = "acme.acme.m.graft.dev/v1alpha1 KeyDataSource"
		configuration = "acme.m.graft.dev/v1beta1 ProviderConfig"
		named         = "name: a, namespace: b, "
	)
	for _, c := range []struct{ kind, spec, want string }{
		{bucket, "forProvider: {" + named + "}", `"providerConfigRef":{"kind":"ClusterProviderConfig","name":"default"}`},
		{bucket, "forProvider: {name: a}", "spec.forProvider.namespace is a required parameter"},
		{bucket, "forProvider: {nameSelector: {}}, initProvider: {namespace: b}", `"managementPolicies":["*"]`},
		{bucket, "forProvider: {}, managementPolicies: [Observe]", `"managementPolicies":["Observe"]`},
		{bucket, "forProvider: {}, valuesFrom: [{field: name, terraformName: acme_key, name: k}]", `"valuesFrom":[`},
		{bucket, "forProvider: {}, valuesFrom: [{field: name, expression: acme_key.k.id}], dependsOn: [a_b.c]", `"dependsOn":["a_b.c"]`},
		{bucket, "forProvider: {}, valuesFrom: [{field: name, name: k}]", "expression or terraformName is required"},
		{bucket, "forProvider: {}, valuesFrom: [{field: name, name: k, expression: '1'}]", "expression excludes"},
		{bucket, "forProvider: {" + named + "}, connectionSecret: {data: {a: self.id}}", "needs writeConnectionSecretToRef"},
		{bucket, "forProvider: {" + named + "}, connectionSecret: {type: kubernetes.io/service-account-token}", "a meaning of its own"},
		{configuration, "valuesFrom: [{field: address, expression: acme_key.k.id}]", `"valuesFrom":[`},
		{bucket, "forProvider: {" + named + "password: hunter2}", `unknown field "spec.forProvider.password"`},
		{bucket, "forProvider: {" + named + "passwordSecretRef: {name: s, key: k, namespace: other}}", `unknown field "spec.forProvider.passwordSecretRef.namespace"`},
		{bucket, "forProvider: {" + named + "logging: [{}]}", "must be of type object"},
		{bucket, "forProvider: {" + named + "count: 1.5}", "must be of type integer"},
		{bucket, "forProvider: {" + named + "size: 9007199254740993, serial: '18446744073709551615'}", `"serial":"18446744073709551615","size":9007199254740993`},
		{clusterBucket, "forProvider: {" + named + "}", `"deletionPolicy":"Delete"`},
		{clusterBucket, "forProvider: {" + named + "passwordSecretRef: {name: s, key: k}}", "passwordSecretRef.namespace: Required value"},
		{shapes, "forProvider: {if: a, only: {}, any: [1, {a_b: x}]}", `"any":[1,{"a_b":"x"}]`},
		{shapes, "forProvider: {only: {}}", "spec.forProvider.if is a required parameter"},
		{dataSource, "forProvider: {}, managementPolicies: [Observe]", "spec.forProvider.name is a required parameter"},
		{configuration, "config: {addressSecretRef: {name: s, key: k}}", `"addressSecretRef":{`},
		{configuration, "credentials: {source: Secret}", "secretRef is required when source is Secret"},
		{configuration, "credentials: {source: InjectedIdentity}", "Unsupported value"},
	} {
		apiVersion, kind, _ := strings.Cut(c.kind, " ")
		manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\nspec: {%s}", apiVersion, kind, c.spec)
		if out, _ := cluster.Kubectl(t, manifest, "create", "-f", "-", "--dry-run=server", "-o", "jsonpath={.spec}"); !strings.Contains(out, c.want) {
			t.Errorf("%s %s:\n got: %s\nwant: %s", c.kind, c.spec, out, c.want)
		}
	}
}
