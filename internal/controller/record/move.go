package record

import (
	"context"
	"maps"
	"slices"
)

// Move gives the source's record to another subject, in place of prior, which may be nil. It offers the record, saves
// a copy, and then empties the original. That last write decides: it fails if the offer has been withdrawn.
// It returns the copy as soon as that is saved, also with an error. The caller ends the move with EndMove.
func (s *Store) Move(ctx context.Context, source, prior *Entry, moved Record) (copied *Entry, err error) {
	if source.Record.MovedTo != moved.Object {
		if source, err = s.Save(ctx, source.Provider, source.Name, source, Offer(source.Record, moved.Object)); err != nil {
			return nil, err
		}
	}
	if copied, err = s.Save(ctx, source.Provider, moved.Object.RecordName(), prior, moved); err != nil {
		return nil, err
	}
	_, err = s.Save(ctx, source.Provider, source.Name, source, HandOver(source.Record))
	return copied, err
}

// Successors returns the objects whose live records have the object among their former names, in no order.
// It has only what Run or Load has seen, and may be called from OnChange.
func (s *Store) Successors(object Ref) []Ref {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	if len(s.index.successors[object]) == 0 {
		return nil
	}
	return slices.Collect(maps.Keys(s.index.successors[object]))
}

// Present returns the object that has taken this one's record, or else this one.
func (s *Store) Present(object Ref) Ref {
	successors := s.Successors(object)
	if len(successors) == 0 {
		return object
	}
	if own := s.Cached(object.RecordName()); own != nil && own.Record.Phase != Finished {
		return object
	}
	return SortRefs(successors)[0]
}

// PresentName is Present for an address.
func (s *Store) PresentName(a Address) string {
	for _, ref := range s.refsAt(a) {
		if present := s.Present(ref); present != ref {
			return present.Name
		}
	}
	return a.Name
}
