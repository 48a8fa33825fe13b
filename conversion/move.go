package conversion

import "slices"

// splitMoves parts the moves that stay within one field, by that field, from those that start here.
func splitMoves(moves []Move) (below map[string][]Move, here []Move) {
	for _, m := range moves {
		if len(m.From) == 1 || len(m.To) == 1 || m.From[0] != m.To[0] {
			here = append(here, m)
			continue
		}
		if below == nil {
			below = map[string][]Move{}
		}
		below[m.From[0]] = append(below[m.From[0]], Move{m.From[1:], m.To[1:]})
	}
	return below, here
}

// movesOnto reports whether another field takes this ID, so that its old holder must make way.
func movesOnto(moves []Move, id string) bool {
	return slices.ContainsFunc(moves, func(m Move) bool { return len(m.To) == 1 && m.To[0] == id })
}

func reverseMoves(moves []Move) []Move {
	reversed := make([]Move, len(moves))
	for i, m := range moves {
		reversed[i] = Move{From: m.To, To: m.From}
	}
	return reversed
}

// route is the way from an object to one key inside it.
type route []*Field

// routes returns the way to each key that the last ID stands for.
func (s *Shape) routes(ids []string) []route {
	var way route
	for _, id := range ids[:len(ids)-1] {
		f := s.field(id, "")
		if f == nil {
			return nil
		}
		way, s = append(way, f), f.Shape.inner()
	}
	var routes []route
	for i, f := range s.Fields {
		if f.id() == ids[len(ids)-1] {
			routes = append(routes, append(slices.Clone(way), &s.Fields[i]))
		}
	}
	return routes
}

func (w route) last() *Field { return w[len(w)-1] }

// remove takes out the value at the end of the route, and the containers that this empties.
func (w route) remove(v *Value) *Value {
	if len(w) == 1 {
		return v.Delete(w[0].Name)
	}
	holder := v.Get(w[0].Name)
	inner := holder
	if holder.Type() == List && len(holder.members) > 0 {
		inner = holder.members[0].value
	}
	taken := w[1:].remove(inner)
	if taken != nil && len(inner.members) == 0 && len(holder.members) <= 1 {
		v.Delete(w[0].Name)
	}
	return taken
}

// put sets the value at the end of the route, making the containers that are missing.
func (w route) put(v, value *Value) {
	for _, f := range w[:len(w)-1] {
		inner := v.Get(f.Name)
		if inner.Type() == List && len(inner.members) > 0 {
			inner = inner.members[0].value
		}
		if inner.Type() != Object {
			inner = &Value{typ: Object, implied: true}
			v.Set(f.Name, inner)
			if f.Shape.Type == List {
				v.Set(f.Name, wrapped(inner))
			}
		}
		v = inner
	}
	v.Set(w.last().Name, value)
}

// transfer carries one key of a moved field. It has no destination if that key has no counterpart.
type transfer struct {
	from, to route
	rule     rule
}

// withMoves takes the moved fields out before rest converts the others, and then puts them in.
func (c compiler) withMoves(from, to *Shape, moves []Move, rest rule) rule {
	if len(moves) == 0 {
		return rest
	}
	transfers := c.transfers(from, to, moves)
	return func(v *Value, r *run) *Value {
		if v.typ != Object {
			return v
		}
		r.inexact = true
		taken := make([]*Value, len(transfers))
		for i, t := range transfers {
			taken[i] = t.from.remove(v)
		}
		v = rest(v, r)
		for i, t := range slices.Backward(transfers) {
			if value := t.rule.apply(taken[i], r); value != nil && t.to != nil {
				t.to.put(v, value)
			}
		}
		return v
	}
}

// transfers come deepest source first, so that a field leaves a block before the block moves.
func (c compiler) transfers(from, to *Shape, moves []Move) []transfer {
	var transfers []transfer
	for _, m := range moves {
		if slices.ContainsFunc(moves, m.within) {
			continue
		}
		targets := to.routes(m.To)
		for _, source := range from.routes(m.From) {
			t := transfer{from: source}
			sameRole := func(w route) bool { return w.last().Role == source.last().Role }
			if i := slices.IndexFunc(targets, sameRole); i >= 0 {
				t.to, t.rule = targets[i], c.compile(source.last().Shape, targets[i].last().Shape, m.carried(moves))
			}
			transfers = append(transfers, t)
		}
	}
	slices.SortStableFunc(transfers, func(a, b transfer) int { return len(b.from) - len(a.from) })
	return transfers
}

// within reports whether m happens inside the block that outer moves.
func (m Move) within(outer Move) bool {
	return len(m.From) > len(outer.From) && len(m.To) > len(outer.To) && hasPrefix(m.From, outer.From) &&
		hasPrefix(m.To, outer.To)
}

// carried returns the moves inside the block that m moves, with paths from that block.
func (m Move) carried(moves []Move) []Move {
	var inner []Move
	for _, other := range moves {
		if other.within(m) {
			inner = append(inner, Move{other.From[len(m.From):], other.To[len(m.To):]})
		}
	}
	return inner
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// Anchor returns how many IDs of each path lead to the object within which the field moves: the part that
// both share, counting a block that another of all the moves carries along as shared.
func (m Move) Anchor(all []Move) (from, to int) {
	for _, outer := range all {
		if m.within(outer) && len(outer.From) > from {
			from, to = len(outer.From), len(outer.To)
		}
	}
	for from < len(m.From)-1 && to < len(m.To)-1 && m.From[from] == m.To[to] {
		from, to = from+1, to+1
	}
	return from, to
}
