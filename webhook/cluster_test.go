package webhook

import (
	"encoding/base64"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func TestWithACluster(t *testing.T) {
	cfg := startCluster(t)
	t.Run("authority", func(t *testing.T) { testAuthority(t, cfg) })
	t.Run("manager", func(t *testing.T) { testManagerStartsTheServer(t, cfg) })
	t.Run("publish", func(t *testing.T) { testPublish(t, cfg) })
}

// The manual shows both ways.
func testManagerStartsTheServer(t *testing.T, cfg *rest.Config) {
	options := manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}}
	added, asked := newTestServer(t, Options{}), newTestServer(t, Options{})
	first := must(manager.New(cfg, options))
	if err := first.Add(added.Server); err != nil {
		t.Fatal(err)
	}
	options.WebhookServer = asked.Server
	second := must(manager.New(cfg, options))
	second.GetWebhookServer()
	background(t, first.Start)
	background(t, second.Start)
	for _, s := range []*testServer{added, asked} {
		eventually(t, func() error { return s.StartedChecker()(nil) })
	}
}

func testPublish(t *testing.T, cfg *rest.Config) {
	const (
		clientConfig = `"clientConfig":{"url":"https://127.0.0.1:1/"}`
		crd          = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",
			"metadata":{"name":"NAMEs.example.org"},"spec":{"group":"example.org","scope":"Cluster",
			"names":{"kind":"NAME","plural":"NAMEs"},CONVERSION
			"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`
		conversion = `"conversion":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],` + clientConfig + `}},`
		admission  = `{"apiVersion":"admissionregistration.k8s.io/v1","kind":"KINDWebhookConfiguration","metadata":{"name":"a"},
			"webhooks":[{"name":"a.example.org","sideEffects":"None","admissionReviewVersions":["v1"],` + clientConfig + `}]}`
	)
	c := must(client.New(cfg, client.Options{}))
	create := func(template string, replacements ...string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON([]byte(strings.NewReplacer(replacements...).Replace(template))); err != nil {
			t.Fatal(err)
		}
		if err := c.Create(t.Context(), object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	create(crd, "NAME", "plain", "CONVERSION", "")
	objects := []*unstructured.Unstructured{
		create(crd, "NAME", "pump", "CONVERSION", conversion),
		create(admission, "KIND", "Validating"), create(admission, "KIND", "Mutating"),
	}
	publish := PublishTo(cfg, Registrations{
		CRDs:       []string{"absent.example.org", "plains.example.org", "pumps.example.org"},
		Validating: []string{"a"}, Mutating: []string{"a"},
	})
	first, second := writeCertificate(t, t.TempDir()), writeCertificate(t, t.TempDir())
	for _, step := range []struct {
		bundle     []byte
		generation int64
	}{{first, 2}, {first, 2}, {second, 3}} {
		err := publish(t.Context(), step.bundle)
		if err == nil || strings.Count(err.Error(), "publishing") != 1 || !strings.Contains(err.Error(), "absent") {
			t.Fatalf("got %v, want an error for the absent CRD alone", err)
		}
		for _, object := range objects {
			if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
				t.Fatal(err)
			}
			text := string(must(object.MarshalJSON()))
			if !strings.Contains(text, base64.StdEncoding.EncodeToString(step.bundle)) ||
				object.GetGeneration() != step.generation {
				t.Errorf("want generation %d with the bundle, got %s", step.generation, text)
			}
		}
	}
}
