package stablegzip

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"testing"
)

// sample returns data of any sort: noise, few letters, letters of very unequal frequency, and repeats from any distance.
// Many sizes are close to where the window slides.
func sample(seed uint64) (data []byte) {
	r := rand.NewPCG(seed, 0)
	below := func(n int) int { return int(r.Uint64() % uint64(n)) }
	size := []int{below(20), below(300), below(5000), below(200_000), (2+below(2))*window - 300 + below(600)}[seed%5]
	for longest := 1 << below(17); len(data) < size; {
		sort, letters, from := below(4), 1<<below(9), len(data)-1-below(min(len(data), 2*window)+1)
		for i := range 1 + below(longest) {
			switch {
			case sort == 0 && from >= 0:
				data = append(data, data[from+i])
			case sort == 1:
				data = append(data, byte(4*bits.TrailingZeros64(r.Uint64())+below(4)))
			default:
				data = append(data, byte(below(letters)))
			}
		}
	}
	return data[:size]
}

const samples = 150

func TestTheBytesNeverChange(t *testing.T) {
	all := sha256.New()
	for seed := range uint64(samples) {
		packed := Compress(sample(seed))
		all.Write(packed)
		r, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			t.Fatal(err)
		}
		if data, err := io.ReadAll(r); err != nil || !bytes.Equal(data, sample(seed)) {
			t.Errorf("sample %d does not come back: %v", seed, err)
		}
	}
	// This is the digest of what Go 1.26 gives.
	const want = "1e0a23c0087276b2bc9b9971df5dd8832ee5326c5ab3b99bc84159610338331c"
	if got := fmt.Sprintf("%x", all.Sum(nil)); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}
