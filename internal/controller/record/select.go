package record

import (
	"context"
	"slices"

	"github.com/graft-k8s/graft/internal/api/mirror"
)

// Summary is what the store knows of a record without decoding it. Many records share one.
type Summary struct {
	Config                    Ref
	ConfigHash, TerraformName string
	Format                    int
	Standing                  Standing
	// Holds, Usable, Unprotected and OnlyProposes are as the methods of those names say.
	Holds, Usable, Unprotected, OnlyProposes bool
	Owner, Finished, Vanished, NeedsPutBack  bool
}

func (e *Entry) summary() Summary {
	r := &e.Record
	return Summary{
		Config: r.Config, ConfigHash: r.ConfigHash, TerraformName: r.TerraformName, Format: r.Format, Standing: r.Standing,
		Holds: r.Holds(), Usable: r.Usable(), Unprotected: e.Unprotected(), Owner: r.Owner, Finished: r.Phase == Finished,
		Vanished: r.Vanished != nil, NeedsPutBack: e.NeedsPutBack(), OnlyProposes: r.OnlyProposes(),
	}
}

// Select returns the wanted records, in no order: of those that Run has seen, or without Run of the API server's.
func (s *Store) Select(ctx context.Context, wanted func(Summary) bool) ([]*Entry, error) {
	if s.mirror.HasSynced() {
		return s.SelectCached(wanted), nil
	}
	entries, err := s.List(ctx)
	return slices.DeleteFunc(entries, func(e *Entry) bool { return !wanted(e.summary()) }), err
}

// Summaries returns the summary of each record that Select could return.
func (s *Store) Summaries(ctx context.Context) (all []Summary, err error) {
	_, err = s.Select(ctx, func(summary Summary) bool {
		all = append(all, summary)
		return false
	})
	return all, err
}

// SelectCached is Select among the records that Run has seen.
func (s *Store) SelectCached(wanted func(Summary) bool) []*Entry {
	unwanted := func(p *packed) bool { return !wanted(p.summarised()) }
	return unpackAll(mirror.Sorted(slices.DeleteFunc(s.mirror.All(), unwanted)))
}

// Summary returns that of the record which Cached would return, or the zero value.
func (s *Store) Summary(name string) Summary {
	if held := s.held(name); held != nil {
		return held.summarised()
	}
	return Summary{}
}
