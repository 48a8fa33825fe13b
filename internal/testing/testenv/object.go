package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Object is a test's handle on one API object, as last read. Any error fails the test.
type Object struct {
	*unstructured.Unstructured
	t testing.TB
	c *Cluster
}

// Create creates the object of one YAML document, as soon as its kind is served.
func (c *Cluster) Create(t testing.TB, manifest string) *Object {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), u); err != nil {
		t.Fatalf("%v in:\n%s", err, manifest)
	}
	var err error
	Eventually(t, func() error {
		if err = c.Client.Create(context.Background(), u, client.FieldValidation(metav1.FieldValidationStrict)); meta.IsNoMatchError(err) || unserved(err) {
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, manifest)
	}
	return &Object{u, t, c}
}

// Get returns a handle on the object that a YAML document names, by default in the namespace default.
func (c *Cluster) Get(t testing.TB, manifest string) *Object {
	t.Helper()
	o := &Object{&unstructured.Unstructured{}, t, c}
	o.must(yaml.Unmarshal([]byte(manifest), o.Unstructured))
	if o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	return o
}

// unserved tells a kind that has gone since the client looked it up from a missing namespace.
func unserved(err error) bool {
	return apierrors.IsNotFound(err) && strings.Contains(err.Error(), "the requested resource")
}

// Secret returns a handle on a Secret, which need not exist yet.
func (c *Cluster) Secret(t testing.TB, namespace, name string) *Object {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	u.SetNamespace(namespace)
	u.SetName(name)
	return &Object{u, t, c}
}

func (o *Object) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatalf("%s %s: %v", o.GetKind(), o.GetName(), err)
	}
}

// Exists reads the object again, and says whether it is there.
func (o *Object) Exists() bool {
	o.t.Helper()
	err := o.c.Client.Get(context.Background(), client.ObjectKeyFromObject(o), o.Unstructured)
	o.must(client.IgnoreNotFound(err))
	return err == nil
}

// Patch applies a merge patch that is written as YAML.
func (o *Object) Patch(patch string) *Object {
	o.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	o.must(err)
	o.must(o.c.Client.Patch(context.Background(), o.Unstructured, client.RawPatch(types.MergePatchType, body), client.FieldValidation(metav1.FieldValidationStrict)))
	return o
}

// Annotate sets an annotation, or removes it if the value is empty.
func (o *Object) Annotate(name, value string) *Object {
	o.t.Helper()
	quoted := "null"
	if value != "" {
		quoted = strconv.Quote(value)
	}
	return o.Patch(fmt.Sprintf("metadata: {annotations: {%q: %s}}", name, quoted))
}

// Delete asks for the object's deletion.
func (o *Object) Delete() *Object {
	o.t.Helper()
	o.must(o.c.Client.Delete(context.Background(), o.Unstructured))
	return o
}

// Field returns the value at a path such as "status.atProvider.id": a string as it is, nothing as "", else JSON.
func (o *Object) Field(path string) string {
	o.t.Helper()
	v, err := fieldpath.Pave(o.Object).GetValue(path)
	if text, ok := v.(string); ok || fieldpath.IsNotFound(err) {
		return text
	}
	o.must(err)
	text, err := json.Marshal(v)
	o.must(err)
	return string(text)
}

// Data returns a Secret's value for a key, once it has one.
func (o *Object) Data(key string) (value string) {
	o.t.Helper()
	o.Await("to have the key "+key, func() bool {
		var data map[string][]byte
		_ = json.Unmarshal([]byte(o.Field("data")), &data) // a Secret with no data has no such field
		value = string(data[key])
		return value != ""
	})
	return value
}

// Condition returns the condition of a type, or the zero value. It checks the conventions that all must keep.
func (o *Object) Condition(conditionType string) metav1.Condition {
	o.t.Helper()
	var conditions []metav1.Condition
	if text := o.Field("status.conditions"); text != "" {
		o.must(json.Unmarshal([]byte(text), &conditions))
	}
	for _, c := range conditions {
		if c.Reason == "" || c.LastTransitionTime.IsZero() || c.Type == "Synced" && (c.ObservedGeneration == 0 || (c.Status == metav1.ConditionTrue) != (c.Message == "")) {
			o.t.Fatalf("%s %s: a condition breaks the conventions: %+v", o.GetKind(), o.GetName(), c)
		}
	}
	if c := meta.FindStatusCondition(conditions, conditionType); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// Await reads the object until holds says yes.
func (o *Object) Await(what string, holds func() bool) *Object {
	o.t.Helper()
	Eventually(o.t, func() error {
		if !o.Exists() || !holds() {
			return fmt.Errorf("waiting for %s %s %s; it has %s", o.GetKind(), o.GetName(), what, o.Field("status"))
		}
		return nil
	})
	return o
}

// Reason returns the reason of the Synced condition, or "" if that is not about the present spec. It is also ""
// during an apply, which any of them shows on a busy machine.
func (o *Object) Reason() string {
	o.t.Helper()
	if c := o.Condition("Synced"); c.ObservedGeneration == o.GetGeneration() && c.Reason != "Applying" {
		return c.Reason
	}
	return ""
}

// Ready says whether the present spec is Synced and Ready.
func (o *Object) Ready() bool {
	o.t.Helper()
	return o.Reason() == "ReconcileSuccess" && o.Condition("Ready").Status == metav1.ConditionTrue && o.Field("status.observedGeneration") == o.Field("metadata.generation")
}

// AwaitReady waits for Ready.
func (o *Object) AwaitReady() *Object {
	o.t.Helper()
	return o.Await("to be Ready and Synced", o.Ready)
}

// AwaitReason waits for the Synced condition to have a reason, and returns its message.
func (o *Object) AwaitReason(reason string) string {
	o.t.Helper()
	has := func() bool {
		c := o.Condition("Synced")
		return c.ObservedGeneration == o.GetGeneration() && c.Reason == reason
	}
	return o.Await("to have the reason "+reason, has).Condition("Synced").Message
}

// Reconcile asks for a reconcile, and waits until it has been made.
func (o *Object) Reconcile() *Object {
	o.t.Helper()
	request := time.Now().Format(time.RFC3339Nano)
	o.Annotate("crossplane.io/reconcile-requested-at", request)
	return o.Await("to be reconciled", func() bool { return o.Field("status.lastHandledReconcileAt") == request })
}

// AwaitGone waits until the object no longer exists.
func (o *Object) AwaitGone() {
	o.t.Helper()
	Eventually(o.t, func() error {
		if err := o.c.Client.Get(context.Background(), client.ObjectKeyFromObject(o), o.Unstructured); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s %s is still there, with %s", o.GetKind(), o.GetName(), o.Field("status")), err)
		}
		return nil
	})
}

// AwaitEvent waits for an event about the object with that reason, and returns its message.
func (o *Object) AwaitEvent(reason string) (message string) {
	o.t.Helper()
	Eventually(o.t, func() error {
		var events corev1.EventList
		o.must(o.c.Client.List(context.Background(), &events, client.MatchingFields{"involvedObject.uid": string(o.GetUID()), "reason": reason}))
		if len(events.Items) == 0 {
			return fmt.Errorf("%s %s has no event %s", o.GetKind(), o.GetName(), reason)
		}
		message = events.Items[len(events.Items)-1].Message
		return nil
	})
	return message
}
