package managed

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/mirror"
)

// RequestTimeout bounds each request to the API server that is not a watch.
const RequestTimeout = 30 * time.Second

// NewREST returns the connection that all Clients share.
func NewREST(cfg *rest.Config, httpClient *http.Client) (rest.Interface, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.ContentConfig = rest.ContentConfig{
		ContentType:          runtime.ContentTypeJSON,
		GroupVersion:         &schema.GroupVersion{Version: "v1"},
		NegotiatedSerializer: scheme.Codecs.WithoutConversion(),
	}
	return rest.RESTClientForConfigAndClient(cfg, httpClient)
}

// Client reads and writes the objects of one kind. While Run runs, reads cost no request.
type Client[S any] struct {
	// OnChange, if set before Run, is told of each change, as a mirror's is.
	OnChange func(before, after *Of[S])
	// Foreign, if set before Run, picks the objects of which the client keeps only a part: no status, of the spec
	// only movedFrom, and of the metadata what references and selectors go by. Fetch still returns all of such an object.
	Foreign func(*Of[S]) bool

	mirror   mirror.Mirror[cachedObject]
	rest     rest.Interface
	resource schema.GroupVersionResource

	successors successors
}

// NewClient returns a client for one kind at one version.
func NewClient[S any](connection rest.Interface, resource schema.GroupVersionResource) *Client[S] {
	c := &Client[S]{rest: connection, resource: resource}
	c.mirror.OnChange = func(before, after cachedObject) {
		c.successors.update(before, after)
		if c.OnChange != nil {
			c.OnChange(objectOf[S](before), objectOf[S](after))
		}
	}
	return c
}

// Run keeps the mirror current until ctx ends.
func (c *Client[S]) Run(ctx context.Context) { c.RunIn(ctx, "") }

// RunIn is Run for one namespace. The client then knows of no other.
func (c *Client[S]) RunIn(ctx context.Context, namespace string) {
	all := func(ctx context.Context, o metav1.ListOptions) (*list[S], error) { return c.list(ctx, namespace, o) }
	changes := func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
		return c.watch(ctx, namespace, o)
	}
	source := mirror.Source(all, changes, func(*metav1.ListOptions) {})
	mirror.Run(ctx, &c.mirror, c.resource.GroupResource().String(), source, &Of[S]{}, c.keep)
}

// Get returns the object, or nil if there is none.
func (c *Client[S]) Get(ctx context.Context, key types.NamespacedName) (*Of[S], error) {
	if c.mirror.HasSynced() {
		return c.Cached(key), nil
	}
	return c.Fetch(ctx, key)
}

// Fetch is Get from the API server itself.
func (c *Client[S]) Fetch(ctx context.Context, key types.NamespacedName) (*Of[S], error) {
	cachedObject := c.mirror.Get(key)
	obj, err := c.one(ctx, c.request(c.rest.Get(), key.Namespace).Name(key.Name))
	if !apierrors.IsNotFound(err) {
		return obj, err
	}
	if cachedObject != nil {
		c.mirror.Remove(cachedObject)
	}
	return nil, nil
}

// List returns the objects of one namespace, in no order; "" is where cluster-scoped objects are.
func (c *Client[S]) List(ctx context.Context, namespace string) ([]*Of[S], error) {
	if c.mirror.HasSynced() {
		var objects []*Of[S]
		for _, h := range c.mirror.In(namespace) {
			objects = append(objects, objectOf[S](h))
		}
		return objects, nil
	}
	l, err := c.list(ctx, namespace, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return l.Items, err
}

// Edit is a change of metadata. An annotation with an empty value is removed.
type Edit struct {
	Annotations map[string]string
	// Finalizers, if not nil, replace the object's.
	Finalizers []string
}

// Edit applies e to exactly this version of the object, and fails with a conflict on any other.
func (c *Client[S]) Edit(ctx context.Context, obj *Of[S], e Edit) (*Of[S], error) {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
			Finalizers      []string           `json:"finalizers,omitzero"`
		} `json:"metadata"`
	}
	m := &patch.Metadata
	m.ResourceVersion, m.Finalizers, m.Annotations = obj.ResourceVersion, e.Finalizers, map[string]*string{}
	for name, value := range e.Annotations {
		m.Annotations[name] = nil
		if value != "" {
			m.Annotations[name] = &value
		}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return c.one(ctx, c.patch(types.MergePatchType, obj, body))
}

func (c *Client[S]) patch(t types.PatchType, obj *Of[S], body []byte) *rest.Request {
	return c.request(c.rest.Patch(t), obj.Namespace).Name(obj.Name).
		Param("fieldManager", FieldManager).Param("fieldValidation", metav1.FieldValidationIgnore).Body(body)
}

func (c *Client[S]) request(r *rest.Request, namespace string) *rest.Request {
	return r.AbsPath("apis", c.resource.Group, c.resource.Version).
		NamespaceIfScoped(namespace, namespace != "").
		Resource(c.resource.Resource)
}

func (c *Client[S]) one(ctx context.Context, r *rest.Request) (*Of[S], error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	obj := &Of[S]{}
	if err := decode(r.Do(ctx), obj.UnmarshalJSON); err != nil {
		return nil, err
	}
	c.mirror.Put(c.keep(obj))
	return obj, nil
}

func (c *Client[S]) list(ctx context.Context, namespace string, o metav1.ListOptions) (*list[S], error) {
	l := &list[S]{}
	result := c.request(c.rest.Get(), namespace).VersionedParams(&o, scheme.ParameterCodec).Do(ctx)
	err := decode(result, func(body []byte) error { return json.Unmarshal(body, l) })
	return l, err
}

func decode(result rest.Result, unmarshal func([]byte) error) error {
	body, err := result.Raw()
	if err != nil {
		// Only Error reads the Status in the body.
		return result.Error()
	}
	return unmarshal(body)
}

func (c *Client[S]) watch(ctx context.Context, namespace string, o metav1.ListOptions) (watch.Interface, error) {
	o.Watch = true
	body, err := c.request(c.rest.Get(), namespace).VersionedParams(&o, scheme.ParameterCodec).Stream(ctx)
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(events[S]{body, json.NewDecoder(body)}, reporter), nil
}

// events decodes a watch stream straight into objects; client-go's decoder needs a Go type per kind.
type events[S any] struct {
	body    io.Closer
	decoder *json.Decoder
}

func (e events[S]) Close() { _ = e.body.Close() }

func (e events[S]) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := e.decoder.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	obj := &Of[S]{}
	err := obj.UnmarshalJSON(event.Object)
	return event.Type, obj, err
}
