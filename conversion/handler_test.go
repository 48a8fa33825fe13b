package conversion_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/graft-k8s/graft/webhook"
)

// Whatever it is sent, the handler refuses it or answers in JSON. No panic guard stands in front of it here.
func FuzzHandler(f *testing.F) {
	log.SetLogger(logr.Discard())
	c, handler := rules(f), &webhook.Conversion{}
	if err := handler.Add(schema.GroupKind{Group: "g", Kind: "K"}, c); err != nil {
		f.Fatal(err)
	}
	v1 := objectAt(f, "v1", `{"forProvider":{"ttl":"1h","rule":[{"id":"a","note":"A"},{"id":"b"}]},"valuesFrom":[{"field":"rule[0].note"}]}`)
	const review = `{"apiVersion":"apiextensions.k8s.io/v1","request":{"uid":"u","desiredAPIVersion":"g/%s","objects":[%s]}}`
	f.Add(fmt.Sprintf(review, "v2", v1))
	f.Add(fmt.Sprintf(review, "v1", convert(f, c, v1, "v2")))
	f.Fuzz(func(t *testing.T, body string) {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/convert", strings.NewReader(body)))
		if answer.Code != http.StatusBadRequest && (answer.Code != http.StatusOK || !json.Valid(answer.Body.Bytes())) {
			t.Fatalf("%d: %s", answer.Code, answer.Body)
		}
	})
}
