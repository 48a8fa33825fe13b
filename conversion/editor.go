package conversion

// editor changes an object or list by copying it, at the first change. The copy shares the members' values.
type editor struct {
	original *Value
	run      *run
	changed  bool
	members  []member
}

// spareMembers is the room that a copy has to grow.
const spareMembers = 2

// copyFirst starts the copy with so many of the original's members.
func (e *editor) copyFirst(n int) {
	if !e.changed {
		e.changed = true
		e.members = append(e.run.memory.newMembers(len(e.original.members)+spareMembers), e.original.members[:n]...)
	}
}

// keep is called for each member in order, with what takes its place. One without a value is dropped.
func (e *editor) keep(i int, m member) {
	if was := e.original.members[i]; !e.changed && m.value == was.value && string(m.key) == string(was.key) {
		return
	}
	if e.copyFirst(i); m.value != nil {
		e.members = append(e.members, m)
	}
}

func (e *editor) index(key []byte) int {
	for i, m := range e.current() {
		if string(m.key) == string(key) {
			return i
		}
	}
	return -1
}

func (e *editor) current() []member {
	if e.changed {
		return e.members
	}
	return e.original.members
}

// get and set take a key in canonical form.
func (e *editor) get(key []byte) *Value {
	if i := e.index(key); i >= 0 {
		return e.current()[i].value
	}
	return nil
}

func (e *editor) set(key []byte, value *Value) {
	e.copyFirst(len(e.original.members))
	if i := e.index(key); i >= 0 {
		e.members[i].value = value
	} else {
		e.members = append(e.members, member{key, value})
	}
}

// result is the original itself if nothing has changed.
func (e *editor) result() *Value {
	if !e.changed {
		return e.original
	}
	return e.run.memory.newValue(Value{typ: e.original.typ, implied: e.original.implied, members: e.members})
}

// arena hands out memory from blocks, as a conversion makes many small values that all end together.
type arena struct {
	values  []Value
	members []member
}

func (a *arena) newValue(v Value) *Value {
	if len(a.values) == cap(a.values) {
		a.values = make([]Value, 0, max(8, 2*cap(a.values)))
	}
	a.values = append(a.values, v)
	return &a.values[len(a.values)-1]
}

// newMembers returns an empty slice with room for n.
func (a *arena) newMembers(n int) []member {
	if len(a.members)+n > cap(a.members) {
		a.members = make([]member, 0, max(16, 2*cap(a.members), n))
	}
	start := len(a.members)
	a.members = a.members[:start+n]
	return a.members[start : start : start+n]
}

// reset ends the life of all that has been handed out.
func (a *arena) reset() { a.values, a.members = a.values[:0], a.members[:0] }
