//go:build checkout

package upjet

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var awsCheckout = flag.String("aws", "", "a checkout of crossplane-contrib/provider-upjet-aws")

// liveResource is a resource on moto, as tofu has made and read it.
type liveResource struct {
	Type, Name   string
	Values       map[string]any
	externalName string
}

// createOnMoto returns the resources that are to get an object.
func createOnMoto(t *testing.T, cloud *service.WatchedMoto) (live []liveResource) {
	tf := session.NewTofu(t, map[string]string{"aws": tool.Provider(t, "aws")})
	tf.Write("main.tf", session.Must(os.ReadFile("testdata/aws.tf"))(t))
	tf.Write("aws.tf.json", fmt.Appendf(nil, `{"provider": {"aws": %s}}`, cloud.ProviderConfig))
	tf.Run("apply", "-auto-approve", "-parallelism=30")
	tf.Run("apply", "-auto-approve", "-parallelism=30", "-refresh-only")
	var state struct {
		Values struct {
			Outputs map[string]struct{ Value map[string]string }
			Root    struct{ Resources []liveResource } `json:"root_module"`
		}
	}
	check(t, json.Unmarshal(tf.Run("show", "-json"), &state))
	for _, r := range state.Values.Root.Resources {
		if r.externalName = state.Values.Outputs["external_names"].Value[r.Type]; r.externalName == "" {
			r.externalName = r.Values["id"].(string)
		}
		if r.Name != "given" {
			live = append(live, r)
		}
	}
	return live
}

// TestTakeOverAWS takes over objects of provider-upjet-aws's own CRDs:
//
//	go test -tags checkout ./test/upjet -run TakeOverAWS -v -timeout 30m -aws FOLDER
func TestTakeOverAWS(t *testing.T) {
	if *awsCheckout == "" {
		t.Fatal("name a checkout of provider-upjet-aws with -aws")
	}
	cloud := service.StartMoto(t).Watch(t)
	live := createOnMoto(t, cloud)
	var include []string
	for _, r := range live {
		include = append(include, "--include", r.Type)
	}
	file := derive(t, *awsCheckout, "aws", include...)
	cloud.Writes()
	t.Run("namespaced, with status", func(t *testing.T) { takeOver(t, cloud, file, live, "default", true) })
	t.Run("cluster-scoped, without status", func(t *testing.T) { takeOver(t, cloud, file, live, "", false) })
}

func takeOver(t *testing.T, cloud *service.WatchedMoto, file string, live []liveResource, namespace string, withStatus bool) {
	cluster, cfg := testenv.StartCluster(t), session.Must(config.Load(file))(t)
	root, configKind := "aws.m.upbound.io", "ClusterProviderConfig"
	if namespace == "" {
		root, configKind = "aws.upbound.io", "ProviderConfig"
	}
	crds := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for name, r := range cfg.Resources {
		path := filepath.Join(*awsCheckout, "package/crds", r.Group+"."+root+"_"+r.Plural+".yaml")
		crds[name] = new(apiextensionsv1.CustomResourceDefinition)
		check(t, yaml.Unmarshal(session.Must(os.ReadFile(path))(t), crds[name]))
		kubectl(t, cluster, "", "create", "-f", path)
	}
	objects := map[string]*testenv.Object{}
	for _, r := range live {
		objects[r.Type] = leaveAsUpjet(t, cluster, crds[r.Type], r, namespace, withStatus)
	}

	cluster.StartGraft(t, "--config", file, "--take-over-crds", "--webhook-url", "https://"+testenv.FreeAddress(t))
	kubectl(t, cluster, "", "create", "secret", "generic", "aws", "--from-literal=json="+string(cloud.ProviderConfig))
	namespaces := map[bool]string{true: "namespaces: [default], "}[namespace != ""]
	cluster.Create(t, fmt.Sprintf(`{apiVersion: %s/v1beta1, kind: %s, metadata: {name: default},
spec: {%scredentials: {source: Secret, secretRef: {namespace: default, name: aws, key: json}}}}`, root, configKind, namespaces))

	taken := 0
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		o := objects[name]
		o.Await("graft's word", func() bool { return verdict(o) != "" })
		if v := verdict(o); v != "ReconcileSuccess" {
			t.Logf("%s: %s", name, v)
		} else if taken++; o.Field("status.atProvider") == "" {
			t.Errorf("%s shows no resource", name)
		}
	}
	if taken < 80 {
		t.Error("too few objects were taken over")
	}
	t.Logf("%d of %d objects were taken over", taken, len(objects))
	for _, write := range cloud.Writes() {
		t.Errorf("taking over sent %s", write)
	}
	for name, keys := range map[string]string{
		"aws_db_instance":    "address attribute.password endpoint host password port username",
		"aws_rds_cluster":    "attribute.master_password endpoint master_username port reader_endpoint",
		"aws_iam_access_key": "attribute.secret attribute.ses_smtp_password_v4 password username",
		"aws_sqs_queue":      "url",
		"aws_s3_bucket":      "arn id region",
	} {
		secret := cluster.Secret(t, "default", objects[name].GetName()+"-connection")
		for key := range strings.FieldsSeq(keys) {
			if secret.Exists(); secret.Field("data["+key+"]") == "" {
				t.Errorf("the connection Secret of %s lacks %s", name, key)
			}
		}
	}
}

// verdict returns the reason and any message of graft's Synced condition, once it has one that is about the resource.
func verdict(o *testenv.Object) string {
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, c := range conditions {
		c := c.(map[string]any)
		message, _ := c["message"].(string)
		if c["type"] == "Synced" && c["observedGeneration"] != nil && !strings.Contains(message, "ProviderConfig") {
			return strings.TrimSpace(fmt.Sprint(c["reason"], " ", message))
		}
	}
	return ""
}
