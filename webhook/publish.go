package webhook

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
)

// Registrations names the objects that tell the API server of a server's webhooks.
type Registrations struct {
	// CRDs that have no conversion webhook are passed over.
	CRDs []string
	// Validating and Mutating are webhook configurations, all of whose webhooks the server must serve.
	Validating, Mutating []string
}

// PublishTo returns a function that sets the CA bundle of each object, for AuthorityOptions.Publish or to call once.
// It needs get and update on them. While nothing changes, it reads only their metadata.
func PublishTo(cfg *rest.Config, to Registrations) func(ctx context.Context, caBundle []byte) error {
	objects, objectsErr := dynamic.NewForConfig(cfg)
	meta, metaErr := metadata.NewForConfig(cfg)
	if err := errors.Join(objectsErr, metaErr); err != nil {
		return func(context.Context, []byte) error { return err }
	}
	p := &publisher{objects: objects, metadata: meta}
	p.add("apiextensions.k8s.io", "customresourcedefinitions", to.CRDs)
	p.add("admissionregistration.k8s.io", "validatingwebhookconfigurations", to.Validating)
	p.add("admissionregistration.k8s.io", "mutatingwebhookconfigurations", to.Mutating)
	return p.publish
}

type publisher struct {
	objects  dynamic.Interface
	metadata metadata.Interface

	mu      sync.Mutex
	targets []*target
}

type target struct {
	resource schema.GroupVersionResource
	name     string
	// The object had this bundle at this resourceVersion.
	bundle, resourceVersion string
}

func (p *publisher) add(group, resource string, names []string) {
	for _, name := range names {
		p.targets = append(p.targets, &target{
			resource: schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}, name: name,
		})
	}
}

func (p *publisher) publish(ctx context.Context, caBundle []byte) (failures error) {
	if len(caBundle) == 0 {
		return errors.New("the CA bundle to publish is empty")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	bundle := base64.StdEncoding.EncodeToString(caBundle)
	for _, t := range p.targets {
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return p.update(ctx, t, bundle) })
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("publishing the CA bundle to %s: %w", t.name, err))
		}
	}
	return failures
}

func (p *publisher) update(ctx context.Context, t *target, bundle string) error {
	meta, err := p.metadata.Resource(t.resource).Get(ctx, t.name, metav1.GetOptions{})
	if err != nil || meta.ResourceVersion == t.resourceVersion && bundle == t.bundle {
		return err
	}
	client := p.objects.Resource(t.resource)
	object, err := client.Get(ctx, t.name, metav1.GetOptions{})
	if err == nil && setBundle(object, bundle) {
		object, err = client.Update(ctx, object, metav1.UpdateOptions{FieldManager: "graft-webhooks"})
	}
	if err == nil {
		t.bundle, t.resourceVersion = bundle, object.GetResourceVersion()
	}
	return err
}

// setBundle edits the webhooks of a CRD or a webhook configuration, and reports whether any has changed.
func setBundle(object *unstructured.Unstructured, bundle string) (changed bool) {
	hooks, _ := object.Object["webhooks"].([]any)
	conversion, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook")
	for _, hook := range append(hooks, conversion) {
		hook, _ := hook.(map[string]any)
		if client, ok := hook["clientConfig"].(map[string]any); ok && client["caBundle"] != bundle {
			client["caBundle"], changed = bundle, true
		}
	}
	return changed
}
