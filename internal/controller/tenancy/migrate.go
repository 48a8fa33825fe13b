package tenancy

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/loop"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Migration keeps the stored Inheritance of one kind of configuration. It also takes in the records of an earlier
// release that turn up later, as from a backup.
type Migration struct {
	*loop.Loop
	cluster *cluster.Cluster
	kind    *kind.ConfigKind

	mu   sync.Mutex
	uses map[Use]bool
	// ended are the configurations that were seen to have spec.namespaces, or to go with no user left.
	ended map[string]bool
}

// NewMigration returns the migration of a shared kind.
func NewMigration(c *cluster.Cluster, k *kind.ConfigKind, log logr.Logger) *Migration {
	m := &Migration{cluster: c, kind: k, uses: map[Use]bool{}, ended: map[string]bool{}}
	m.Loop = loop.New(m.store, 100*time.Millisecond, log.WithName("inherited-namespaces"))
	return m
}

// Begin stores what the watched records prove, and follows them until ctx ends. Call it before any reconcile.
// After an error, Run tries again.
func (m *Migration) Begin(ctx context.Context) error {
	m.cluster.RecordChanges.Add(ctx, func(change cluster.RecordChange) { m.note(change.After) })
	for _, e := range m.cluster.Records.SelectCached(func(s record.Summary) bool { return s.Format == 1 }) {
		m.note(e)
	}
	return m.store(ctx)
}

func (m *Migration) note(e *record.Entry) {
	use, proven := EarlierUse(e)
	if !proven || use.Config.Group != m.kind.Group {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.uses[use] = true
	m.Request()
}

// ConfigChanged takes a change of a configuration of the migration's kind. It never blocks.
func (m *Migration) ConfigChanged(ref record.Ref, after *managed.Config) {
	if after != nil && after.Spec.Namespaces == nil || after == nil && m.cluster.Records.Users(ref) > 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.ended[ref.Name] {
		m.ended[ref.Name] = true
		m.Request()
	}
}

func (m *Migration) store(ctx context.Context) error {
	m.mu.Lock()
	uses, ended := maps.Clone(m.uses), maps.Clone(m.ended)
	m.mu.Unlock()
	key := SecretKey(m.cluster.Namespace, m.kind.Group)
	stored, err := m.cluster.Secrets.GetOwn(ctx, key)
	if err != nil {
		return err
	}
	inheritance, err := Read(stored)
	if err != nil {
		return err
	}
	changed := false
	for use := range uses {
		changed = inheritance.Add(use) || changed
	}
	for name := range ended {
		changed = inheritance.End(name) || changed
	}
	if !changed {
		return nil
	}
	next := inheritance.Secret(key)
	if stored != nil {
		next.ResourceVersion = stored.ResourceVersion
	}
	if _, err := m.cluster.Secrets.Save(ctx, next); err != nil {
		return fmt.Errorf("storing the namespaces that provider configurations inherit, in Secret %s: %w", key, err)
	}
	return nil
}
