package importing

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// checkNamespaces learns the UID of the objects' namespace, and refuses to put records where graft does not look.
// Their objects would create each generated value anew.
func (im *importer) checkNamespaces(ctx context.Context) (err error) {
	if im.namespaceUID, err = im.Cluster.NamespaceUID(ctx, im.ObjectNamespace); err != nil {
		return err
	}
	if im.namespaceUID == "" {
		return fmt.Errorf("namespace %s does not exist; create it first, or name another with --object-namespace", im.ObjectNamespace)
	}
	for _, p := range im.Providers {
		other, err := im.otherNamespace(ctx, p)
		if err != nil {
			return fmt.Errorf("looking for graft's namespace: %w", err)
		}
		if other != "" {
			return fmt.Errorf("graft keeps the records of %s in namespace %s, not in %s; pass --namespace %[2]s",
				p.API.Group(), other, im.Namespace)
		}
	}
	return nil
}

// otherNamespace returns the namespace in which graft runs for a provider or has its records, unless that is the
// given one.
func (im *importer) otherNamespace(ctx context.Context, p *transfer.Provider) (string, error) {
	id := lease.ID{Namespace: im.Namespace, Provider: p.API.Name, Group: p.API.Group()}
	if other, err := lease.HeldElsewhere(ctx, im.Leases, id); other != "" || err != nil {
		return other, err
	}
	kinds := make([]schema.GroupKind, len(p.API.Kinds))
	for i, k := range p.API.Kinds {
		kinds[i] = schema.GroupKind{Group: k.Group, Kind: k.Kind}
	}
	others, atHome, err := record.Elsewhere(ctx, im.Cluster.Metadata, im.Cluster.Core, im.Namespace, p.API.Name, kinds)
	if err != nil || atHome || len(others) == 0 {
		return "", err
	}
	return others.Fullest(), nil
}
