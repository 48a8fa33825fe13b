package record

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// index finds records by what they hold.
type index struct {
	mu sync.Mutex
	// claims has owners and released records, and setAside the set-aside states of each object.
	claims   lists[string]
	setAside lists[Ref]
	// names has the active records by their NameDigest.
	names lists[string]
	// users are the objects that need each configuration, and dependants those that need each object.
	users, dependants members[Ref]
	// successors are the objects that have had each name, and predecessors the names that each object has had.
	successors, predecessors members[Ref]
	// unreadable are the records of objects that cannot be read.
	unreadable lists[struct{}]
	// changing are the objects that have a Change.
	changing members[struct{}]
	// kinds are those, as a Ref with no name, that have live records of each Terraform type.
	kinds members[string]
}

// lists holds the few records of each key.
type lists[K comparable] map[K][]*packed

func (l *lists[K]) add(key K, e *Entry, n int) {
	if *l == nil {
		*l = lists[K]{}
	}
	if n > 0 {
		(*l)[key] = append((*l)[key], e.packed)
		return
	}
	(*l)[key] = slices.DeleteFunc((*l)[key], func(other *packed) bool { return other == e.packed })
	if len((*l)[key]) == 0 {
		delete(*l, key)
	}
}

// members counts the reasons why each object belongs to a key.
type members[K comparable] map[K]map[Ref]int

func (m *members[K]) add(key K, object Ref, n int) {
	if *m == nil {
		*m = members[K]{}
	}
	if (*m)[key] == nil {
		(*m)[key] = map[Ref]int{}
	}
	set := (*m)[key]
	set[object] += n
	if set[object] == 0 {
		delete(set, object)
	}
	if len(set) == 0 {
		delete(*m, key)
	}
}

func (x *index) update(before, after *Entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.count(after, +1)
	x.count(before, -1)
}

func (x *index) count(e *Entry, n int) {
	if e != nil && e.Err != nil && !e.packed.impostor && IsName(e.Name) {
		x.unreadable.add(struct{}{}, e, n)
	}
	if e == nil || e.Err != nil {
		return
	}
	r := &e.Record
	if claim := r.knownClaim(); claim != "" {
		x.claims.add(claim, e, n)
	}
	switch r.Standing {
	case SetAside:
		x.setAside.add(r.Object, e, n)
	case Live:
		if !r.Object.IsInstance() {
			x.kinds.add(r.TerraformName, Ref{Group: r.Object.Group, Kind: r.Object.Kind}, n)
		}
		for _, name := range r.FormerNames {
			x.successors.add(r.Object.Named(name), r.Object, n)
			x.predecessors.add(r.Object, r.Object.Named(name), n)
		}
	}
	if r.Active() {
		x.users.add(r.Config, r.Object, n)
	}
	if !r.Depends() {
		return
	}
	if r.NameDigest != "" && r.Active() {
		x.names.add(r.NameDigest, e, n)
	}
	if r.Change != nil {
		x.changing.add(struct{}{}, r.Object, n)
	}
	for _, referent := range r.DependsOn {
		x.dependants.add(referent, r.Object, n)
	}
}

// WithClaim returns the records of owners, and the released ones, that have a claim. The earliest claim is first.
func (s *Store) WithClaim(ctx context.Context, claim string) (entries []*Entry, err error) {
	if s.mirror.HasSynced() {
		entries = s.Claimants(claim)
	} else {
		entries, err = s.list(ctx, labelClaim+"="+claim)
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return CompareClaims(&a.Record, &b.Record) })
	return entries, err
}

// Claimants is WithClaim in no order, for OnChange. It has only what Run has seen.
func (s *Store) Claimants(claim string) []*Entry {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	return unpackAll(s.index.claims[claim])
}

// WithNameOf returns the other active records that have a saved one's NameDigest, in no order. All that were saved
// before it are among them. Run must have synced.
func (s *Store) WithNameOf(ctx context.Context, saved *Entry) ([]*Entry, error) {
	if err := s.CatchUp(ctx, saved); err != nil {
		return nil, fmt.Errorf("waiting for the other records: %w", err)
	}
	return slices.DeleteFunc(s.Named(saved.Record.NameDigest), func(e *Entry) bool { return e.Name == saved.Name }), nil
}

// Named returns the active records that have a NameDigest, in no order. Run must have synced.
func (s *Store) Named(digest string) []*Entry {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	return unpackAll(s.index.names[digest])
}

// CompareClaims orders records by when they claimed their resource.
func CompareClaims(a, b *Record) int {
	if order := a.Claimed.Compare(b.Claimed); order != 0 {
		return order
	}
	return strings.Compare(a.Object.String(), b.Object.String())
}

// SetAsideFor returns the set-aside states of an object that Run has seen.
func (s *Store) SetAsideFor(object Ref) []*Entry {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	return unpackAll(s.index.setAside[object])
}

// Dependants returns the objects whose records list this one, also by a former name, in no order.
// Run must have synced.
func (s *Store) Dependants(object Ref) []Ref {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	return slices.Collect(maps.Keys(s.index.dependantsOf(object)))
}

// CountDependants is the length of Dependants.
func (s *Store) CountDependants(object Ref) int {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	return len(s.index.dependantsOf(object))
}

func (x *index) dependantsOf(object Ref) map[Ref]int {
	all := x.dependants[object]
	for former := range x.predecessors[object] {
		if len(x.dependants[former]) > 0 {
			joined := maps.Clone(x.dependants[former])
			maps.Copy(joined, all)
			all = joined
		}
	}
	return all
}

// Changing returns those of the objects whose records have a Change. It decodes no record.
func (s *Store) Changing(objects []Ref) (changing []Ref) {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	for _, ref := range objects {
		if s.index.changing[struct{}{}][ref] > 0 {
			changing = append(changing, ref)
		}
	}
	return changing
}
