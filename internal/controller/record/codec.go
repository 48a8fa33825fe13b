package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/graft-k8s/graft/internal/intern"
)

const (
	// MaxSize is the most that a compressed record may take: what a Secret holds.
	MaxSize = 1 << 20
	// maxPlain bounds a record before compression.
	maxPlain = 64 << 20
)

// ErrTooLarge is returned for a record that does not fit a Secret.
var ErrTooLarge = errors.New("the state does not fit a Secret: the limit is 1 MiB compressed and 64 MiB plain")

// A compressor takes a megabyte to set up.
var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// A decompressor takes 40 KiB, and every poll needs one.
var decompressors = sync.Pool{New: func() any { return new(gzip.Reader) }}

func encode(r *Record) ([]byte, error) {
	plain, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	if len(plain) > maxPlain {
		return nil, ErrTooLarge
	}
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	if _, err := w.Write(plain); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	if packed.Len() > MaxSize {
		return nil, ErrTooLarge
	}
	return packed.Bytes(), nil
}

func decode(packed []byte) (Record, error) {
	unpacker := decompressors.Get().(*gzip.Reader)
	defer decompressors.Put(unpacker)
	if err := unpacker.Reset(bytes.NewReader(packed)); err != nil {
		return Record{}, fmt.Errorf("it is damaged: %w", err)
	}
	var r Record
	plain, err := io.ReadAll(io.LimitReader(unpacker, maxPlain))
	if err == nil {
		err = json.Unmarshal(plain, &r)
	}
	switch {
	case r.Format > Format:
		return Record{}, fmt.Errorf("it has format %d, and this graft reads up to %d: run the newer graft again",
			r.Format, Format)
	case r.Module != nil && r.Module.Format > ModuleFormat:
		return Record{}, errors.New("a newer graft has listed the module's resources: run that again")
	case err != nil || r.Format < 1:
		// The JSON error is left out, as it may quote the state.
		return Record{}, errors.New("it is damaged: its content is not a record")
	}
	r = migrate(r)
	intern.Each(&r.Object.Group, &r.Object.Kind, &r.Object.Namespace, &r.TerraformName, &r.Shape.Type, &r.ConfigHash,
		&r.Config.Group, &r.Config.Kind, &r.Config.Name, &r.Provider.Fingerprint, &r.Provider.Version)
	intern.Slice(r.Shape.Sensitive)
	return r, nil
}

// Same says whether saving one record in place of the other would change nothing. It allows for what decoding
// changes, such as an empty list to none.
func (r *Record) Same(other *Record) bool {
	if reflect.DeepEqual(r, other) {
		return true
	}
	a, errA := json.Marshal(r)
	b, errB := json.Marshal(other)
	return errA == nil && errB == nil && bytes.Equal(a, b) && len(r.Displaced)+len(other.Displaced) == 0
}

// Fits returns ErrTooLarge if the record could not be saved.
func (r *Record) Fits() error {
	_, err := encode(r)
	return err
}

// Shrink nulls the largest attributes of State until the record fits. It is the last resort for a
// resource that exists already: what remains still identifies it, so it can be read and destroyed.
func (r *Record) Shrink() error {
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(r.State.Attributes, &attributes); err != nil {
		return err
	}
	bySize := func(a, b string) int { return len(attributes[b]) - len(attributes[a]) }
	for _, name := range slices.SortedFunc(maps.Keys(attributes), bySize) {
		attributes[name] = json.RawMessage("null")
		smaller := *r.State
		var err error
		if smaller.Attributes, err = json.Marshal(attributes); err != nil {
			return err
		}
		if r.State = &smaller; r.Fits() == nil {
			return nil
		}
	}
	return ErrTooLarge
}
