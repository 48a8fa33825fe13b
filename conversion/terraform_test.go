package conversion_test

import (
	"testing"

	"github.com/graft-k8s/graft/conversion"
)

// stamp notes each call, and the type that the field a had then.
type stamp string

func (s stamp) ToProvider(v *conversion.Value) error {
	v.Set("calls", conversion.NewString(v.Get("calls").Text()+string(s)+":"+v.Get("a").Type().String()+" "))
	return nil
}
func (s stamp) FromProvider(v *conversion.Value) error { return s.ToProvider(v) }

func TestTerraformListRunsBothWays(t *testing.T) {
	leaf := object(field("x", text))
	l := conversion.TerraformList{stamp("1"), conversion.SingletonLists(object(field("a", leaf)), object(field("a", list(leaf)))), stamp("2")}
	got, err := l.ToProvider([]byte(`{"a":{"x":"1"},"unknown":1.50}`))
	if want := `{"a":[{"x":"1"}],"unknown":1.50,"calls":"1:object 2:list "}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	got, err = l.FromProvider([]byte(`{"a":[{"x":"1"}]}`))
	if want := `{"a":{"x":"1"},"calls":"2:list 1:object "}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
