package record

import (
	"bytes"
	"errors"
	"sync"
	"unique"
	"weak"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/intern"
)

// packed is an Entry as the store holds it: compressed, as in its Secret. Most records are read once in a poll
// interval, and a decoded one takes several times the memory.
type packed struct {
	mirror.Stub
	provider string
	data     []byte
	deleted  bool
	// impostor is set for a Secret of another type.
	impostor bool
	origin   origin
	uid      types.UID
	// reads is the Secret's namespacesRead.
	reads string

	mu sync.Mutex
	// entry spares decoding again while anyone holds the result, and until the next collection.
	entry weak.Pointer[Entry]
	// summary is set along with the first entry.
	summary unique.Handle[Summary]
}

func packedOf(secret *corev1.Secret) *packed {
	return &packed{
		Stub: *mirror.StubOf(secret), provider: intern.String(secret.Labels[LabelProvider]),
		data: bytes.Clone(secret.Data[dataKey]), deleted: secret.DeletionTimestamp != nil, impostor: secret.Type != SecretType,
		origin: originOf(secret), uid: secret.UID, reads: namespacesRead(secret),
	}
}

// unpack returns nil for nil.
func (p *packed) unpack() *Entry {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.entry.Value(); e != nil {
		return e
	}
	if p.impostor {
		return p.decoded(Record{}, errors.New("a Secret with its name exists, but is not a record"))
	}
	return p.decoded(decode(p.data))
}

// decoded takes what data decodes to. The caller holds the lock, or has not shared p yet.
func (p *packed) decoded(r Record, err error) *Entry {
	e := &Entry{Stub: p.Stub, Provider: p.provider, Deleted: p.deleted, Record: r, Err: err, packed: p}
	p.entry, p.summary = weak.Make(e), unique.Make(e.summary())
	return e
}

// summarised is for a record that has been unpacked before, as all in the mirror have.
func (p *packed) summarised() Summary {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.summary.Value()
}

func unpackAll(all []*packed) []*Entry {
	entries := make([]*Entry, len(all))
	for i, p := range all {
		entries[i] = p.unpack()
	}
	return entries
}
