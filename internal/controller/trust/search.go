package trust

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
)

const (
	// MaxReads bounds the reads of one search. Each object also tries its own resource.
	MaxReads = 16
	// searchPause keeps a thousand objects from repeating a search that has just failed.
	searchPause = 5 * time.Second
)

// Search has proves look among the other resources of the asker's account for one that the values lead to.
// Those who ask the same at the same time share one search.
func (t *Store) Search(
	ctx context.Context, asker *record.Record, values string, proves func(others []*record.Entry) bool,
) (Level, error) {
	s := search{asker.Config, values, asker.ConfigHash}
	_, err, _ := t.searches.Do(fmt.Sprint(s), func() (any, error) {
		if t.searchedLately(s) {
			return nil, nil
		}
		others, err := t.othersInAccount(ctx, asker)
		if err != nil {
			return nil, err
		}
		if proves(others) {
			return nil, t.Prove(ctx, s.config, s.values, s.account)
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.searched[s] = time.Now()
		return nil, nil
	})
	if err != nil {
		return Doubted, err
	}
	return t.Level(ctx, s.config, s.values, s.account)
}

func (t *Store) searchedLately(s search) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.searched, func(_ search, at time.Time) bool { return time.Since(at) > searchPause })
	_, lately := t.searched[s]
	return lately
}

// othersInAccount returns the records of other owners in the asker's account: of each type, enough for one search.
func (t *Store) othersInAccount(ctx context.Context, asker *record.Record) ([]*record.Entry, error) {
	s, err := t.statement(ctx, asker.Config)
	if err != nil {
		return nil, err
	}
	accounts, selected := s.sameAs(asker.ConfigHash), map[string]int{}
	entries, err := t.cluster.Records.Select(ctx, func(r record.Summary) bool {
		if r.Config != asker.Config || !r.Owner || !r.Usable || !slices.Contains(accounts, r.ConfigHash) {
			return false
		}
		// One may be the asker's own.
		selected[r.TerraformName]++
		return selected[r.TerraformName] <= MaxReads+1
	})
	return slices.DeleteFunc(entries, func(e *record.Entry) bool { return e.Record.Object == asker.Object }), err
}
