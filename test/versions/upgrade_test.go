//go:build e2e

// Suite: versions

package versions

import (
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// upgradeChecked upgrades, and checks the new CRDs against the old and their versions against each other.
func (p project) upgradeChecked(provider string, answers ...string) (report string) {
	p.t.Helper()
	p.graft("generate", "--out", "old")
	report = p.graft(append([]string{"upgrade", "--to", tool.Provider(p.t, provider)}, answers...)...)
	p.graft("generate", "--out", "new")
	p.graft("check", "new/crds", "--against", "old/crds")
	p.t.Log(p.graft("roundtrip", "--objects", "100"))
	return report
}

func TestUpgradeHelm(t *testing.T) {
	p := newProject(t, "helm-2.17.0", "")
	p.refused("yes: --rename _provider:registry=registries", "upgrade", "--to", tool.Provider(t, "helm"))
	if entries, _ := os.ReadDir(p.dir); len(entries) != 1 {
		t.Errorf("an open question left %v", entries)
	}
	contains(t, p.upgradeChecked("helm", "--rename", "_provider:registry=registries"), "helm_release: v1alpha1 would break, so v1alpha2 is added")
	p.refused("keep the newer provider", "upgrade", "--to", tool.Provider(t, "helm-2.17.0"))
	p.refused("keep the newer provider", "generate", "--config", p.file(), "--provider", tool.Provider(t, "helm-2.17.0"), "--out", "back")
}

// fleet is live objects, each of which writes a connection Secret of its own name.
type fleet struct {
	t                 *testing.T
	cluster           *testenv.Cluster
	manifests         []string
	objects           []*testenv.Object
	namespace, domain string
}

func newFleet(t *testing.T, name string) *fleet {
	return &fleet{t: t, cluster: testenv.SharedCluster(t), namespace: "upgrade-" + name, domain: name + ".m.upgrade.test"}
}

func (f *fleet) add(group, kind, name, spec string) {
	manifest := fmt.Sprintf("{apiVersion: %s.%s/v1alpha1, kind: %s, metadata: {name: %s, namespace: %s}, spec: {writeConnectionSecretToRef: {name: %[4]s}, %[6]s}}",
		group, f.domain, kind, name, f.namespace, spec)
	f.manifests, f.objects = append(f.manifests, manifest), append(f.objects, f.cluster.Create(f.t, manifest).AwaitReady())
}

func (f *fleet) secrets(typ corev1.SecretType, leaveOut bool) map[string]string {
	var secrets corev1.SecretList
	if err := f.cluster.Client.List(f.t.Context(), &secrets, client.InNamespace(f.namespace)); err != nil {
		f.t.Fatal(err)
	}
	values := map[string]string{}
	for _, s := range secrets.Items {
		for key, value := range s.Data {
			if (s.Type == typ) != leaveOut && s.Type != "graft.dev/webhook-authority" {
				values[s.Name+" "+key] = string(value)
			}
		}
	}
	return values
}

func (f *fleet) records() map[string]string { return f.secrets("graft.dev/record", false) }

// values reconciles every object, and returns all that the objects show and publish.
func (f *fleet) values() map[string]string {
	values := map[string]string{}
	for _, o := range f.objects {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(o.Reconcile().AwaitReady().Field("status.atProvider")), &fields); err != nil {
			f.t.Fatal(err)
		}
		for name, value := range fields {
			values[o.GetName()+"."+name] = string(value)
		}
	}
	maps.Copy(values, f.secrets("graft.dev/record", true))
	return values
}

// readAll fails until the API server has seen where the conversion webhook is.
func (f *fleet) readAll() (err error) {
	for _, o := range f.objects {
		err = errors.Join(err, f.cluster.Client.Get(f.t.Context(), client.ObjectKeyFromObject(o), o.Unstructured))
	}
	return err
}

// upgrade moves the running project on, and returns the values that are different afterwards.
func (f *fleet) upgrade(p project, running server, webhooks, provider string) (server, map[string][2]string) {
	before := f.values()
	var specs []string
	for _, o := range f.objects {
		specs = append(specs, o.Field("spec"))
	}
	running.Stop()
	p.upgradeChecked(provider)
	running = p.serve(f.cluster, f.namespace, webhooks)
	testenv.Eventually(f.t, f.readAll)
	f.values()
	for i, o := range f.objects {
		if got := o.Field("spec"); got != specs[i] {
			f.t.Errorf("the spec of %s changed from %s to %s", o.GetName(), specs[i], got)
		}
	}
	apply(f.t, f.cluster, strings.Join(f.manifests, "\n---\n"))
	after, changed := f.values(), map[string][2]string{}
	for key, was := range before {
		if after[key] != was {
			changed[key] = [2]string{was, after[key]}
		}
	}
	return running, changed
}

func TestUpgradeRandomLive(t *testing.T) {
	f, webhooks := newFleet(t, "random"), testenv.FreeAddress(t)
	p := newProject(t, "random-3.1.0", "domain: upgrade.test\n")
	running := p.serve(f.cluster, f.namespace, webhooks)
	// Replacing is allowed, so that nothing but the provider's own plan keeps the values.
	for kind, fields := range map[string]string{
		"String": "length: 12, special: false, keepers: {a: b}", "Password": "length: 20, minNumeric: 2, number: true", "Pet": "prefix: p",
		"ID": "byteLength: 8", "Integer": "min: 1, max: 1000000", "Shuffle": "input: [a, b, c, d, e, f]", "UUID": "",
	} {
		f.add("random", kind, strings.ToLower(kind), "replacementPolicy: DestroyFirst, forProvider: {"+fields+"}")
	}
	running, changed := f.upgrade(p, running, webhooks, "random")
	if len(changed) > 0 {
		t.Errorf("values changed: %q", changed)
	}
	running.Stop()

	records, old := f.records(), newProject(t, "random-3.1.0", "domain: upgrade.test\n")
	old.refused("graft upgrade", "run", "--kubeconfig", f.cluster.Kubeconfig, "--namespace", f.namespace)
	f.cluster.StartGraft(t, "--config", old.file(), "--namespace", f.namespace, "--install-crds=false")
	for _, o := range f.objects {
		o.AwaitReason("ProviderDowngraded")
	}
	if d := cmp.Diff(records, f.records()); d != "" || len(records) == 0 {
		t.Errorf("going back changed the %d records", len(records))
	}
}

var emptyFields = regexp.MustCompile(`,"\w+":""`)

func unquoted(text string) string {
	_ = json.Unmarshal([]byte(text), &text) // a Secret's value is no JSON, and stays
	return text
}

func TestUpgradeTLSLive(t *testing.T) {
	f, webhooks := newFleet(t, "tls"), testenv.FreeAddress(t)
	p := newProject(t, "tls-3.1.0", "domain: upgrade.test\n")
	running := p.serve(f.cluster, f.namespace, webhooks)
	f.cluster.Create(t, "{apiVersion: tls.m.upgrade.test/v1beta1, kind: ClusterProviderConfig, metadata: {name: default}, spec: {namespaces: [upgrade-tls]}}")
	const (
		key     = "{name: key, key: attribute.private_key_pem}"
		subject = "keyAlgorithm: ECDSA, privateKeyPemSecretRef: " + key + ", subject: [{commonName: example.org}]"
		terms   = "validityPeriodHours: 24, allowedUses: [cert_signing]"
	)
	f.add("private", "Key", "key", "forProvider: {algorithm: ECDSA, ecdsaCurve: P256}")
	f.add("self", "SignedCert", "ca", "forProvider: {isCaCertificate: true, "+subject+", "+terms+"}")
	f.add("cert", "Request", "request", "forProvider: {"+subject+"}")
	f.add("locally", "SignedCert", "leaf", "forProvider: {caKeyAlgorithm: ECDSA, caPrivateKeyPemSecretRef: "+key+", "+terms+"}, valuesFrom: ["+
		"{field: caCertPem, terraformName: tls_self_signed_cert, name: ca, attribute: cert_pem}, "+
		"{field: certRequestPem, terraformName: tls_cert_request, name: request, attribute: cert_request_pem}]")
	running, changed := f.upgrade(p, running, webhooks, "tls")
	for key, values := range changed {
		// The old provider reported its PEM inputs by their SHA-1, and the unset parts of a subject as "".
		was, is := values[0], values[1]
		if hash := sha1.Sum([]byte(strings.TrimSpace(unquoted(is)))); unquoted(was) != hex.EncodeToString(hash[:]) && emptyFields.ReplaceAllString(was, "") != is {
			t.Errorf("%s changed from %s to %s", key, was, is)
		}
	}
	running.Stop()

	records := f.records()
	newProject(t, "tls-3.1.0", "domain: upgrade.test\n").refused("objects may be stored as v1alpha2", "run", "--kubeconfig", f.cluster.Kubeconfig, "--namespace", f.namespace)
	if d := cmp.Diff(records, f.records()); d != "" || len(records) == 0 {
		t.Errorf("going back changed the %d records", len(records))
	}
}
