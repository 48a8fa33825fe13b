package schema

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// checkFit reports a marker that the API server accepts, but that cannot mean what it says on this type.
func (b *Builder) checkFit(s *site, m *job.Marker) {
	switch t := s.jsonType(); {
	case t == "":
	case keyword(m) == "Enum":
		b.checkEnum(s, m)
	case keyword(m) == "Format" && t == "array":
		b.job.Warnf(m.At, "use +"+catalog.Items+"Format", "a format checks nothing on a list")
	case keyword(m) == "Format" && t == "object":
		b.job.Warnf(m.At, "put it on a string type", "a format checks nothing on an object or a map")
	}
}

func (b *Builder) checkEnum(s *site, m *job.Marker) {
	t := s.jsonType()
	misfits := slices.DeleteFunc(slices.Clone(s.Enum), func(value json.RawMessage) bool {
		var v any
		_ = json.Unmarshal(value, &v) // the marker's parser made it
		return typeOf(v) == t || typeOf(v) == "integer" && t == "number"
	})
	if len(misfits) == 0 {
		return
	}
	suggestion := map[string]string{"string": "put it in quotes", "array": "use +" + catalog.Items + "Enum"}[t]
	message := fmt.Sprintf("the enum value %s is not %s", misfits[0], describeType(t))
	if len(misfits) < len(s.Enum) || m.At.File.Package.ThirdParty() {
		b.job.Warnf(m.At, suggestion, "%s, so it can never be given", message)
	} else {
		b.errorf(m.At, suggestion, "%s, and no value can pass", message)
	}
}
