package redact

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestSnapshotMasksTheKeysOfAHiddenMap(t *testing.T) {
	mapWith := func(key string) cty.Value { return cty.MapVal(map[string]cty.Value{key: cty.StringVal("v")}) }
	s := NewScreen(func(cty.Value) []cty.Path { return nil }, []string{"keepers"})
	s.Learn(cty.ObjectVal(map[string]cty.Value{"keepers": mapWith("correct horse"), "tags": mapWith("environment")}))
	got := s.Snapshot()(`keepers["correct horse"] tags["environment"]`)
	if want := `keepers["(sensitive)"] tags["environment"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
