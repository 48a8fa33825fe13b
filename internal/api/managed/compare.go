package managed

import (
	"bytes"
	"encoding/json"
	"hash/maphash"
	"reflect"

	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

var seed = maphash.MakeSeed()

// Digest sums up all that people can change of an object, for comparison within one process. Of the status, that is
// the approval and the answer. That of nil is zero.
func Digest(obj *Object) uint64 {
	if obj == nil {
		return 0
	}
	type entry struct{ field, key, value string }
	type identity struct {
		uid        types.UID
		generation int64
		deleted    bool
		approval   string
		answer     Answer
	}
	sum := maphash.Comparable(seed, identity{
		obj.UID, obj.Generation, obj.DeletionTimestamp != nil, obj.Status.Approval(), obj.Status.answer(),
	})
	for key, value := range obj.Annotations {
		sum += maphash.Comparable(seed, entry{"annotation", key, value})
	}
	for key, value := range obj.Labels {
		sum += maphash.Comparable(seed, entry{"label", key, value})
	}
	for _, finalizer := range obj.Finalizers {
		sum += maphash.Comparable(seed, entry{"finalizer", finalizer, ""})
	}
	return sum
}

// Equal says whether writing one status in place of the other would change nothing.
func (s *Status) Equal(other Status) bool {
	a, b := *s, other
	a.AtProvider, b.AtProvider, a.Answer, b.Answer = nil, nil, nil, nil
	return reflect.DeepEqual(a, b) && sameJSON(s.AtProvider, other.AtProvider)
}

// sameJSON allows for the API server's own spelling of strings and numbers.
func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return bytes.Equal(a, b) || kjson.Unmarshal(a, &x) == nil && kjson.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
