package record

import (
	"context"
)

// Address names an object by its Terraform type, as a reference does. It says nothing of the API group.
type Address struct{ TerraformName, Namespace, Name string }

// Address returns that of the record's object.
func (r *Record) Address() Address {
	return Address{r.TerraformName, r.Object.Namespace, r.Object.Name}
}

func (a Address) label() string { return Hash(a.TerraformName, a.Namespace, a.Name) }

// At returns the live records at an address, of any provider. There are several only where one provider is served
// under several domains. Without Run, it does not find records of format 1.
func (s *Store) At(ctx context.Context, a Address) (entries []*Entry, err error) {
	if (Ref{Name: a.Name}).IsInstance() {
		// Of a module, others can read only the outputs.
		return nil, nil
	}
	if !s.mirror.HasSynced() {
		return s.list(ctx, labelAddress+"="+a.label())
	}
	for _, ref := range s.refsAt(a) {
		e, err := s.cachedOrError(ref.RecordName())
		if err != nil {
			return nil, err
		}
		if e != nil && e.Err == nil && e.Record.Standing == Live {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// refsAt returns the address's object in each kind that has live records of its type.
func (s *Store) refsAt(a Address) (refs []Ref) {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	for ref := range s.index.kinds[a.TerraformName] {
		ref.Namespace, ref.Name = a.Namespace, a.Name
		refs = append(refs, ref)
	}
	return refs
}
