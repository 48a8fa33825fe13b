// Package migrate tests graft migrate against a real API server, and looks at what etcd holds.
package migrate

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/graft-k8s/graft/internal/testing/testenv"
)

// fields names the one field of each version's spec.
var fields = map[string]string{"v1": "before", "v2": "after"}

// convert is a conversion webhook that renames the field.
func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	from, to := `"before":`, `"after":`
	if strings.HasSuffix(review.Request.DesiredAPIVersion, "v1") {
		from, to = to, from
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(bytes.Replace(raw.Raw, []byte(from), []byte(to), 1))
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	_ = json.NewEncoder(w).Encode(review)
}

type fixture struct {
	*testing.T
	cluster    *testenv.Cluster
	group      string
	conversion string
}

func (f *fixture) kubectl(stdin string, args ...string) string {
	f.Helper()
	out, err := f.cluster.Kubectl(f, stdin, args...)
	if err != nil {
		f.Fatal(out)
	}
	return out
}

// define applies the CRD with those versions, the last of which is stored.
func (f *fixture) define(versions ...string) {
	text := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
metadata: {name: widgets.%s, annotations: {graft.dev/terraform-resource: widget}},
spec: {group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets}, conversion: %s, versions: [`, f.group, f.conversion)
	for i, v := range versions {
		text += fmt.Sprintf(`{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s: {type: string}}}}}}},`,
			v, i == len(versions)-1, fields[v])
	}
	f.kubectl("---\n"+text+"]}}", "apply", "-f", "-")
	f.kubectl("", "wait", "--for", "condition=Established", "crd/widgets."+f.group)
}

func (f *fixture) apply(version string, i int, value string) error {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": f.group + "/" + version, "kind": "Widget", "spec": map[string]any{fields[version]: value}}}
	object.SetName(fmt.Sprint("w", i))
	widgets := dynamic.NewForConfigOrDie(f.cluster.Config).Resource(schema.GroupVersionResource{Group: f.group, Version: version, Resource: "widgets"})
	_, err := widgets.Namespace([]string{"default", "kube-public"}[i%2]).Apply(f.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "user-" + version, Force: true})
	return err
}

// fill stores objects as v1, and then makes v2 the storage version.
func (f *fixture) fill(count int) {
	f.define("v1")
	testenv.Eventually(f, func() error { return f.apply("v1", 0, "w0") })
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return f.apply("v1", i, fmt.Sprint("w", i)) })
	}
	if err := group.Wait(); err != nil {
		f.Fatal(err)
	}
	f.define("v1", "v2")
}

// stored counts the objects in etcd by version, and checks that each still holds its own name.
func (f *fixture) stored() map[string]int {
	query, _ := json.Marshal(map[string][]byte{"key": []byte("/registry/" + f.group + "/"), "range_end": []byte("/registry/" + f.group + "0")})
	response, err := http.Post(f.cluster.Env.ControlPlane.Etcd.URL.String()+"/v3/kv/range", "application/json", bytes.NewReader(query))
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct{ Kvs []struct{ Value []byte } }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		f.Fatal(err)
	}
	counts := map[string]int{}
	for _, kv := range answer.Kvs {
		object := &unstructured.Unstructured{}
		err := object.UnmarshalJSON(kv.Value)
		version := object.GroupVersionKind().Version
		if value, _, _ := unstructured.NestedString(object.Object, "spec", fields[version]); err != nil || value != object.GetName() || object.GetGeneration() != 1 {
			f.Fatalf("etcd holds %s (%v)", kv.Value, err)
		}
		counts[version]++
	}
	return counts
}

func (f *fixture) expect(storedVersions string, v1, v2 int) {
	f.Helper()
	got := f.kubectl("", "get", "crd", "widgets."+f.group, "-o", "jsonpath={.status.storedVersions[*]}")
	if counts := f.stored(); got != storedVersions || counts["v1"] != v1 || counts["v2"] != v2 {
		f.Fatalf("storedVersions is %s and etcd holds %v; want %s, %d and %d", got, counts, storedVersions, v1, v2)
	}
}

func (f *fixture) checkpoint() string {
	return f.kubectl("", "get", "crd", "widgets."+f.group, "-o", `jsonpath={.metadata.annotations.graft\.dev/migration}`)
}

func (f *fixture) migrate(succeeds bool, want string, args ...string) {
	f.Helper()
	if out, err := f.cluster.RunGraft(f, append([]string{"migrate"}, args...)...); (err == nil) != succeeds || !strings.Contains(out, want) {
		f.Fatalf("want %q, got %v:\n%s", want, err, out)
	}
}

func TestMigrate(t *testing.T) { testMigrate(t, 200) }

func testMigrate(t *testing.T, objects int) {
	// Quick compaction makes a checkpoint's token expire, as it does in five minutes elsewhere.
	cluster := testenv.StartCluster(t, "etcd-compaction-interval=1s", "watch-cache=false")
	webhook := httptest.NewTLSServer(http.HandlerFunc(convert))
	t.Cleanup(webhook.Close)
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}))
	conversion := fmt.Sprintf("{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s}}}", webhook.URL, bundle)
	for name, test := range map[string]func(*fixture){
		"killed": func(f *fixture) { testKilled(f, objects) }, "refused": testRefusedObject, "unconverted": testNoWebhook,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&fixture{T: t, cluster: cluster, group: name + ".org", conversion: conversion})
		})
	}
}

func testKilled(f *fixture, objects int) {
	f.fill(objects)
	name, page := "widgets."+f.group, fmt.Sprint("--page-size=", objects/10)
	f.migrate(true, fmt.Sprintf("would rewrite %d objects as v2", objects), name, "--dry-run")
	f.expect("v1 v2", objects, 0)

	// The proxy lets the first 45% through and holds the rest, so that the kill comes in the middle of a page.
	proxy, passed, release := f.cluster.StartProxy(f), atomic.Int64{}, make(chan struct{})
	proxy.Meddle(func(r testenv.Request, forward func()) bool {
		if r.Method == http.MethodPatch && strings.Contains(r.Path, "/widgets/") && int(passed.Add(1)) > objects*45/100 {
			<-release
			return false
		}
		forward()
		return true
	})
	first := testenv.Start(f, testenv.Graft(f, "migrate", name, page, "--parallel=4", "--kubeconfig", proxy.Kubeconfig))
	testenv.Eventually(f, func() error {
		if int(passed.Load()) < objects*45/100+4 {
			return fmt.Errorf("%d writes so far: %s", passed.Load(), first.Output())
		}
		return nil
	})
	first.Kill()
	close(release)
	f.expect("v1 v2", objects*55/100, objects*45/100)
	var checkpoint struct{ Continue string }
	if err := json.Unmarshal([]byte(f.checkpoint()), &checkpoint); err != nil {
		f.Fatal(err)
	}
	testenv.Eventually(f, func() error {
		if out, _ := f.cluster.Kubectl(f, "", "get", "--raw", "/apis/"+f.group+"/v2/widgets?limit=1&continue="+checkpoint.Continue); !strings.Contains(out, "Expired") {
			return fmt.Errorf("the token has not expired: %.200s", out)
		}
		return nil
	})

	f.migrate(true, fmt.Sprintf("rewrote %d objects as v2 (%d in an earlier run); v1 can now be removed", objects, objects*4/10), "*."+f.group, page)
	f.expect("v2", 0, objects)
	f.migrate(true, "1 of 1 CRDs needed no migration", name)
	if left := f.checkpoint(); left != "" {
		f.Errorf("the checkpoint is still there: %s", left)
	}

	// This object's manager is still on the old version when that goes.
	if err := f.apply("v1", 2, "late"); err != nil {
		f.Fatal(err)
	}
	f.define("v2")
	testenv.Eventually(f, func() error {
		if _, err := f.cluster.Kubectl(f, "", "get", "--raw", "/apis/"+f.group+"/v1/widgets?limit=1"); err == nil {
			return errors.New("v1 is still served")
		}
		return nil
	})
	if err := f.apply("v2", 1, "edited"); err != nil {
		f.Errorf("server-side apply after v1 was removed: %v", err)
	}
	f.migrate(true, "rewrote 1 objects whose managed fields", name)
	if err := f.apply("v2", 2, "edited"); err != nil {
		f.Errorf("server-side apply after the repair: %v", err)
	}
}

func testRefusedObject(f *fixture) {
	f.fill(20)
	f.kubectl(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: frozen}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [`+f.group+`], apiVersions: [v2], operations: [UPDATE], resources: [widgets], resourceNames: [w2]}]},
  validations: [{expression: "false", message: w2 is frozen}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: frozen}, spec: {policyName: frozen, validationActions: [Deny]}}
`, "apply", "-f", "-")
	name := "widgets." + f.group
	awaitPolicy := func(denies bool) {
		testenv.Eventually(f, func() error {
			if out, err := f.cluster.RunGraft(f, "migrate", name, "--dry-run"); (err != nil) != denies {
				return errors.New(out)
			}
			return nil
		})
	}
	awaitPolicy(true)
	f.migrate(false, "default/w2: ", name, "--page-size=3")
	f.expect("v1 v2", 1, 19)
	f.kubectl("", "delete", "validatingadmissionpolicybinding", "frozen")
	awaitPolicy(false)
	f.migrate(true, "rewrote 20 objects", name)
	f.expect("v2", 0, 20)
	f.migrate(false, `did you mean "`+name, "widget."+f.group)
}

func testNoWebhook(f *fixture) {
	f.conversion = "{strategy: None}"
	f.fill(2)
	f.migrate(false, "nothing was rewritten, as default/w0 would lose spec.before of v1", "widgets."+f.group)
	f.expect("v1 v2", 2, 0)
}
