// Package rescue is what people use on stopped objects and on records that have lost their objects.
package rescue

import (
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Client works on the objects and records of any provider. It needs no provider binary.
type Client struct {
	cluster *rest.Config
	core    typedcorev1.CoreV1Interface
	leases  coordinationv1.LeasesGetter
	// metadata reaches objects of any kind.
	metadata metadata.Interface
	// catalog asks the cluster for its kinds when it is first called.
	catalog func() (*served.Catalog, error)
	// listers is what findLister has read of them, or nil.
	listers map[string]*record.Entry
}

// New returns a client for a cluster.
func New(cfg *rest.Config) (*Client, error) {
	core, coreErr := typedcorev1.NewForConfig(cfg)
	leases, leasesErr := coordinationv1.NewForConfig(cfg)
	names, namesErr := metadata.NewForConfig(cfg)
	if err := errors.Join(coreErr, leasesErr, namesErr); err != nil {
		return nil, err
	}
	catalog := sync.OnceValues(func() (*served.Catalog, error) { return served.Discover(cfg) })
	return &Client{cluster: cfg, core: core, leases: leases, metadata: names, catalog: catalog}, nil
}

// kindOf returns the kind of a record's object, or nil if the cluster does not serve it.
func (c *Client) kindOf(gk schema.GroupKind) (*served.Kind, error) {
	catalog, err := c.catalog()
	if err != nil {
		return nil, err
	}
	return catalog.Get(gk)
}
