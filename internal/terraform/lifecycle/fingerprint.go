package lifecycle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// Fingerprint is the same for two plans that apply the same configuration and make the same changes. It covers
// secret and write-only values, and so is as secret as they are. The old value of what is merely known after apply
// does not count: no two plans of a resource with a counter or a timestamp would agree.
func (p *Plan) Fingerprint() string {
	sum := sha256.New()
	fmt.Fprintln(sum, p.Action)
	writeValue(sum, p.config)
	for _, c := range p.Changes {
		fmt.Fprintf(sum, "%#v %t\n", c.Path, c.ForcesReplace)
		writeValue(sum, c.After)
		if c.After.IsKnown() || c.ForcesReplace {
			writeValue(sum, c.Before)
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// ConfigFingerprint is the digest of the configuration alone. Unlike Fingerprint it stays the same under a provider that
// plans other values each time.
func (p *Plan) ConfigFingerprint() string {
	sum := sha256.New()
	writeValue(sum, p.config)
	return hex.EncodeToString(sum.Sum(nil))
}

func writeValue(w io.Writer, v cty.Value) {
	var encoded []byte
	if v != cty.NilVal && !v.IsNull() {
		encoded, _ = msgpack.Marshal(v, v.Type()) // any value without marks can be encoded
	}
	fmt.Fprintf(w, "%d %s\n", len(encoded), encoded)
}
