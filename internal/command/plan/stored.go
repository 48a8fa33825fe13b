package plan

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/parallel"
)

// listFrom is how many objects of one type and namespace are worth listing it, whatever else it holds.
const listFrom = 10

// collection is the objects of one type in one namespace.
type collection struct {
	typ       *apiType
	namespace string
}

// storedObject is an object as the API server has it, but for its managed fields, which are half of a small one.
type storedObject struct {
	name string
	json []byte
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *storedObject) UnmarshalJSON(text []byte) (err error) {
	var object, metadata map[string]json.RawMessage
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	if err := json.Unmarshal(object["metadata"], &metadata); err != nil {
		return err
	}
	if err := json.Unmarshal(metadata["name"], &s.name); err != nil {
		return err
	}
	delete(metadata, "managedFields")
	if object["metadata"], err = json.Marshal(metadata); err == nil {
		s.json, err = json.Marshal(object)
	}
	return err
}

// readStored gives each entry the object of its name that the cluster has. A failed request is a fault of the entry.
func readStored(ctx context.Context, api rest.Interface, entries []*entry) error {
	members := map[collection][]*entry{}
	for _, e := range entries {
		c := collection{e.typ, e.ref.Namespace}
		members[c] = append(members[c], e)
	}
	var large []collection
	for c := range members {
		if len(members[c]) >= listFrom {
			large = append(large, c)
		}
	}
	listings, err := parallel.Map(ctx, large, func(c collection) (map[string]*storedObject, error) {
		return c.list(ctx, api)
	}, parallel.Workers(parallelism))
	if err != nil {
		return err
	}
	listed := map[collection]map[string]*storedObject{}
	for i, c := range large {
		listed[c] = listings[i]
	}
	return parallel.Each(ctx, entries, func(e *entry) (err error) {
		c := collection{e.typ, e.ref.Namespace}
		if listing := listed[c]; listing != nil {
			e.stored = listing[e.ref.Name]
			return nil
		}
		e.stored, err = c.get(ctx, api, e.ref.Name)
		// Most ConfigMaps among manifests are no input, and planning needs no right to those.
		if err != nil && (e.Kind != "ConfigMap" || !apierrors.IsForbidden(err)) {
			e.fault("", err.Error())
		}
		return nil
	}, parallel.Workers(parallelism))
}

// list returns the objects by name, or nil for one who may only get them.
func (c collection) list(ctx context.Context, api rest.Interface) (map[string]*storedObject, error) {
	items, err := c.items(ctx, api)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing %s: %w", c.typ.resource.GroupResource(), err)
	}
	byName := make(map[string]*storedObject, len(items))
	for _, item := range items {
		byName[item.name] = item
	}
	return byName, nil
}

func (c collection) items(ctx context.Context, api rest.Interface) (all []*storedObject, _ error) {
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []*storedObject `json:"items"`
		}
		if err := decode(c.request(api).Param("limit", "2000").Param("continue", next).Do(ctx), &page); err != nil {
			return nil, err
		}
		if all, next = append(all, page.Items...), page.Metadata.Continue; next == "" {
			return all, nil
		}
	}
}

// get returns nil for an object that does not exist.
func (c collection) get(ctx context.Context, api rest.Interface, name string) (stored *storedObject, err error) {
	err = decode(c.request(api).Name(name).Do(ctx), &stored)
	return stored, client.IgnoreNotFound(err)
}

func (c collection) request(api rest.Interface) *rest.Request {
	r, root := c.typ.resource, "apis"
	if r.Group == "" {
		root = "api"
	}
	return api.Get().SetHeader("Accept", runtime.ContentTypeJSON).AbsPath(root, r.Group, r.Version).
		NamespaceIfScoped(c.namespace, c.namespace != "").Resource(r.Resource)
}

func decode[T any](result rest.Result, into *T) error {
	body, err := result.Raw()
	if err != nil {
		// Only Error reads the Status in the body.
		return result.Error()
	}
	return json.Unmarshal(body, into)
}
