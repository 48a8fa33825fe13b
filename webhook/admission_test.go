package webhook

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type item struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

type widget struct {
	Spec  item   `json:"spec"`
	Items []item `json:"items,omitempty"`
}

type edit func(*widget)

func (e edit) Mutate(_ context.Context, r Request[widget]) (admission.Warnings, error) {
	e(r.New)
	return nil, nil
}

func TestPatchHoldsOnlyTheEdits(t *testing.T) {
	const items = `{"items":[{"name":"a","new":1},{"name":"b","new":2}]}`
	for _, tc := range []struct {
		name, in, want string
		edit           edit
	}{
		{"no edit", `{"new":1}`, `{"new":1}`, func(*widget) {}},
		{"missing parent", `{"new":1}`, `{"new":1,"spec":{"size":3}}`, func(w *widget) { w.Spec.Size = 3 }},
		{"edited item", items, `{"items":[{"name":"a","new":1},{"name":"b","size":3,"new":2}]}`, func(w *widget) { w.Items[1].Size = 3 }},
		{"replaced item", items, `{"items":[{"name":"a","new":1},{"name":"c","size":0}]}`, func(w *widget) { w.Items[1] = item{Name: "c"} }},
		{"each edited, and one inserted", items,
			`{"items":[{"name":"proxy","size":0},{"name":"a","size":1,"new":1},{"name":"b","size":1,"new":2}]}`,
			func(w *widget) { w.Items = []item{{"proxy", 0}, {"a", 1}, {"b", 1}} }},
		{"one removed, and one edited", items, `{"items":[{"name":"b","size":1,"new":2}]}`, func(w *widget) { w.Items = []item{{"b", 1}} }},
		{"reordered", items, `{"items":[{"name":"b","new":2},{"name":"a","new":1}]}`, func(w *widget) { slices.Reverse(w.Items) }},
		{"removed item", items, `{"items":[{"name":"b","new":2}]}`, func(w *widget) { w.Items = w.Items[1:] }},
		{"removed field", items, `{}`, func(w *widget) { w.Items = nil }},
	} {
		request := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Object: runtime.RawExtension{Raw: []byte(tc.in)}}}
		response := mutating[widget]{tc.edit}.Handle(t.Context(), request)
		got := must(must(jsonpatch.DecodePatch(must(json.Marshal(response.Patches)))).Apply([]byte(tc.in)))
		if !response.Allowed || !jsonpatch.Equal(got, []byte(tc.want)) {
			t.Errorf("%s: got %s (%v), want %s", tc.name, got, response.Result, tc.want)
		}
		if warned := len(response.Warnings) > 0; warned != (tc.name == "replaced item") {
			t.Errorf("%s: the warnings are %q", tc.name, response.Warnings)
		}
	}
}
