package record

import (
	"context"
	"sync"
	"time"
)

// labelEchoes marks the records that have Echoes, for a reader that does not watch them all.
const labelEchoes = "graft.dev/echoes"

// listedEchoesLast is how long such a reader goes by one listing.
const listedEchoesLast = 30 * time.Second

// echoes counts the records that have each digest, by configuration and by namespace. What one tenant calls a secret
// counts only where it could turn up: elsewhere it would let tenants hide, or guess, each other's values.
type echoes struct {
	mu      sync.Mutex
	byScope map[Ref]map[string]int
	// listed is the time of the listing that it was made from, if any.
	listed time.Time
}

func scopes(config Ref, namespace string) [2]Ref { return [...]Ref{config, {Namespace: namespace}} }

func (x *echoes) count(e *Entry, n int) {
	if e == nil || len(e.Record.Echoes) == 0 {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byScope == nil {
		x.byScope = map[Ref]map[string]int{}
	}
	for _, scope := range scopes(e.Record.Config, e.Record.Object.Namespace) {
		if x.byScope[scope] == nil {
			x.byScope[scope] = map[string]int{}
		}
		for _, digest := range e.Record.Echoes {
			if x.byScope[scope][digest] += n; x.byScope[scope][digest] == 0 {
				delete(x.byScope[scope], digest)
			}
		}
		if len(x.byScope[scope]) == 0 {
			delete(x.byScope, scope)
		}
	}
}

// have says whether the digests of either scope pass a test.
func (x *echoes) have(in [2]Ref, test func(digests map[string]int) bool) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return test(x.byScope[in[0]]) || test(x.byScope[in[1]])
}

// KnownEchoes are the Echoes of all records under a configuration or in a namespace. They follow the store, so they
// include those of an apply that has begun since. The zero value has none.
type KnownEchoes struct {
	echoes *echoes
	in     [2]Ref
}

// KnownEchoes returns those of a configuration and a namespace.
func (s *Store) KnownEchoes(ctx context.Context, config Ref, namespace string) (KnownEchoes, error) {
	x, err := s.currentEchoes(ctx)
	return KnownEchoes{x, scopes(config, namespace)}, err
}

// Any says whether there is one.
func (k KnownEchoes) Any() bool {
	return k.echoes != nil && k.echoes.have(k.in, func(digests map[string]int) bool { return len(digests) > 0 })
}

// Has says whether a digest is among them.
func (k KnownEchoes) Has(digest string) bool {
	return k.echoes != nil && k.echoes.have(k.in, func(digests map[string]int) bool { return digests[digest] > 0 })
}

func (s *Store) currentEchoes(ctx context.Context) (*echoes, error) {
	if s.mirror.HasSynced() {
		return &s.echoes, nil
	}
	if x := s.listedEchoes.Load(); x != nil && time.Since(x.listed) < listedEchoesLast {
		return x, nil
	}
	entries, err := s.list(ctx, labelEchoes)
	if err != nil {
		return nil, err
	}
	x := &echoes{listed: time.Now()}
	for _, e := range entries {
		x.count(e, +1)
	}
	s.listedEchoes.Store(x)
	return x, nil
}
