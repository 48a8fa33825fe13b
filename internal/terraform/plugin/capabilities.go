package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
)

// serverCapabilities is what a binary says that it can do. It is a cache entry.
type serverCapabilities struct {
	// SchemaOptional is set if a process works without first being asked for its schema, which
	// costs a large provider seconds and hundreds of megabytes.
	SchemaOptional bool
	PlansDestroy   bool
}

func (p *Pool) loadCapabilities(ctx context.Context, l launch) (serverCapabilities, error) {
	if known := p.capabilities.Load(); known != nil {
		return *known, nil
	}
	fingerprint, err := Fingerprint(p.binary)
	if err != nil {
		return serverCapabilities{}, err
	}
	t, err := cached("traits", fingerprint, func() (serverCapabilities, error) {
		return fetchCapabilities(ctx, l, p.schema.ResourceNames())
	})
	if err == nil {
		p.capabilities.Store(&t)
	}
	return t, err
}

// fetchCapabilities uses a process for nothing else. After GetMetadata, a muxed provider takes each of
// its types for a duplicate and fails every call.
func fetchCapabilities(ctx context.Context, l launch, resources []string) (serverCapabilities, error) {
	c, err := l.start(ctx)
	if err != nil {
		return serverCapabilities{}, err
	}
	defer c.close()
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	var metadata tfplugin.GetMetadata_Response
	err = c.call(ctx, getMetadata, "", &tfplugin.GetMetadata_Request{}, &metadata)
	if _, refused := errors.AsType[Diagnostics](err); refused || errors.Is(err, errUnimplemented) {
		return serverCapabilities{}, nil
	} else if err != nil {
		return serverCapabilities{}, fmt.Errorf("starting provider %s: %w", l.binary, err)
	}
	// Framework 1.4.0 makes the claim, and yet misnames its types until it is asked for the schema.
	misnamed := slices.ContainsFunc(metadata.Resources, func(r *tfplugin.GetMetadata_ResourceMetadata) bool {
		_, found := slices.BinarySearch(resources, r.TypeName)
		return !found
	})
	offered := metadata.ServerCapabilities
	return serverCapabilities{offered.GetGetProviderSchemaOptional() && !misnamed, offered.GetPlanDestroy()}, nil
}

// prepare readies a new process for calls.
func (p *Pool) prepare(ctx context.Context, c *connection, t serverCapabilities) error {
	if t.SchemaOptional {
		p.plansDestroy.Store(t.PlansDestroy)
		return nil
	}
	var schema tfplugin.GetProviderSchema_Response
	err := c.call(ctx, getSchema, "", &tfplugin.GetProviderSchema_Request{}, &schema)
	if err == nil {
		p.plansDestroy.Store(schema.ServerCapabilities.GetPlanDestroy())
	}
	return err
}
