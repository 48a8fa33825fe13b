//go:build !go1.27

package stablegzip

import (
	"bytes"
	"compress/gzip"
	"errors"
	"testing"
)

func FuzzAgreesWithGo126(f *testing.F) {
	for seed := range uint64(samples) {
		f.Add(sample(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want bytes.Buffer
		w := gzip.NewWriter(&want)
		_, err := w.Write(data)
		if err := errors.Join(err, w.Flush(), w.Close()); err != nil {
			t.Fatal(err)
		}
		if got := Compress(data); !bytes.Equal(got, want.Bytes()) {
			t.Errorf("%d bytes give %d, which are not Go's %d", len(data), len(got), want.Len())
		}
	})
}
