package trust

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/record"
)

const secretType corev1.SecretType = "graft.dev/trust"

const dataKey = "trust.json"

// Store holds the statements on one provider's configurations. It is safe for concurrent use.
// Losing one costs a read, or at worst a question to a person.
type Store struct {
	cluster *cluster.Cluster

	mu sync.Mutex
	// unsaved are statements that are newer than the stored ones.
	unsaved map[record.Ref]statement
	// searched holds when a search last proved nothing.
	searched map[search]time.Time
	searches singleflight.Group
}

type search struct {
	config          record.Ref
	values, account string
}

// NewStore returns a store that reads and writes in graft's namespace.
func NewStore(shared *cluster.Cluster) *Store {
	return &Store{cluster: shared, unsaved: map[record.Ref]statement{}, searched: map[search]time.Time{}}
}

// SecretKey names the Secret of a configuration's statement.
func (t *Store) SecretKey(config record.Ref) types.NamespacedName {
	name := "graft-trust-" + record.Hash(config.Group, config.Kind, config.Namespace, config.Name)
	return types.NamespacedName{Namespace: t.cluster.Namespace, Name: name}
}

func (t *Store) statement(ctx context.Context, config record.Ref) (statement, error) {
	t.mu.Lock()
	s, unsaved := t.unsaved[config]
	t.mu.Unlock()
	if unsaved {
		return s, nil
	}
	secret, err := t.cluster.Secrets.GetOwn(ctx, t.SecretKey(config))
	if secret != nil && (json.Unmarshal(secret.Data[dataKey], &s) != nil || s.Format != format) {
		// What it said can be found out again.
		s = statement{}
	}
	return s, err
}

// Level says how far a configuration's values lead to the resources of an account.
func (t *Store) Level(ctx context.Context, config record.Ref, values, account string) (Level, error) {
	if account == values {
		return Proven, nil
	}
	s, err := t.statement(ctx, config)
	return s.level(values, account), err
}

// Prove notes that the values lead to the account. It writes nothing: see Save.
func (t *Store) Prove(ctx context.Context, config record.Ref, values, account string) error {
	if level, err := t.Level(ctx, config, values, account); err != nil || level == Proven {
		return err
	}
	return t.amend(ctx, config, func(s statement) statement { return s.withProof(values, account) })
}

// Accept takes the values for all of the configuration's resources, wherever they lead, and saves that.
func (t *Store) Accept(ctx context.Context, config record.Ref, values string) error {
	accounts, err := t.accountsOnRecord(ctx, config)
	if err != nil {
		return err
	}
	err = t.amend(ctx, config, func(s statement) statement {
		next := s.about(values)
		next.Accepted = slices.Sorted(maps.Keys(accounts))
		return next
	})
	if err != nil {
		return err
	}
	return t.Save(ctx, config)
}

func (t *Store) amend(ctx context.Context, config record.Ref, change func(statement) statement) error {
	s, err := t.statement(ctx, config)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if newer, unsaved := t.unsaved[config]; unsaved {
		s = newer
	}
	t.unsaved[config] = change(s)
	return nil
}

func (t *Store) accountsOnRecord(ctx context.Context, config record.Ref) (map[string]bool, error) {
	summaries, err := t.cluster.Records.Summaries(ctx)
	accounts := map[string]bool{}
	for _, s := range summaries {
		if s.Config == config && s.Holds {
			accounts[s.ConfigHash] = true
		}
	}
	return accounts, err
}

// Save stores what has been proven of a configuration, if that is anything new.
func (t *Store) Save(ctx context.Context, config record.Ref) error {
	key := t.SecretKey(config)
	for t.isUnsaved(config) {
		if _, err, _ := t.searches.Do(key.Name, func() (any, error) { return nil, t.save(ctx, config) }); err != nil {
			return fmt.Errorf("saving what is known of %s in Secret %s: %w", config, key, err)
		}
	}
	return nil
}

func (t *Store) isUnsaved(config record.Ref) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, unsaved := t.unsaved[config]
	return unsaved
}

func (t *Store) save(ctx context.Context, config record.Ref) error {
	t.mu.Lock()
	s, unsaved := t.unsaved[config]
	t.mu.Unlock()
	if !unsaved {
		return nil
	}
	accounts, err := t.accountsOnRecord(ctx, config)
	if err != nil {
		return err
	}
	lean := s
	unused := func(account string) bool { return !accounts[account] && account != "" }
	lean.Proven = slices.DeleteFunc(slices.Clone(s.Proven), unused)
	if err := t.write(ctx, t.SecretKey(config), lean); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if reflect.DeepEqual(t.unsaved[config], s) {
		delete(t.unsaved, config)
	}
	return nil
}

// write is not guarded by a resource version: a statement that another shard overwrites is found out again.
func (t *Store) write(ctx context.Context, key types.NamespacedName, s statement) error {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	secrets := t.cluster.Core.Secrets(key.Namespace)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: key.Name},
		Type:       secretType,
		Data:       map[string][]byte{dataKey: data},
	}
	written, err := secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: managed.FieldManager})
	if apierrors.IsNotFound(err) {
		written, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: managed.FieldManager})
	}
	if err == nil {
		t.cluster.Secrets.Put(written)
	}
	return err
}

// Forget drops the statement on a configuration that is gone.
func (t *Store) Forget(ctx context.Context, config record.Ref) error {
	t.mu.Lock()
	delete(t.unsaved, config)
	t.mu.Unlock()
	key := t.SecretKey(config)
	if t.cluster.Secrets.Version(key) == "" {
		return nil
	}
	err := t.cluster.Core.Secrets(key.Namespace).Delete(ctx, key.Name, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
