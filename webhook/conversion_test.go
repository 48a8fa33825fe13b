package webhook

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

	"github.com/graft-k8s/graft/conversion"
)

// ruleVersion has a ttl of the given type, and a list of rules with the given fields.
func ruleVersion(name string, ttl conversion.Type, fields ...string) conversion.Version {
	rule := &conversion.Shape{Type: conversion.Object}
	for _, f := range fields {
		rule.Fields = append(rule.Fields, conversion.Field{Name: f, ID: f, Shape: &conversion.Shape{Type: conversion.String}})
	}
	return conversion.Version{Name: name, ForProvider: &conversion.Shape{Type: conversion.Object, Fields: []conversion.Field{
		{Name: "ttl", ID: "ttl", Shape: &conversion.Shape{Type: ttl}},
		{Name: "rule", ID: "rule", Shape: &conversion.Shape{Type: conversion.List, Elem: rule}},
	}}}
}

// Whatever it is sent, the handler refuses it or answers in JSON. No panic guard stands in front of it here.
func FuzzConversion(f *testing.F) {
	log.SetLogger(logr.Discard())
	c := must(conversion.NewConverter(conversion.Kind{
		Group: "g", Kind: "K", Storage: "v2", OnFallback: func(error) {},
		Versions: []conversion.Version{
			ruleVersion("v1", conversion.String, "id", "note"), ruleVersion("v2", conversion.Number, "id"),
		},
	}))
	handler := &Conversion{}
	if err := handler.Add(schema.GroupKind{Group: "g", Kind: "K"}, c); err != nil {
		f.Fatal(err)
	}
	object := must(conversion.Parse([]byte(`{"apiVersion":"g/v1","kind":"K","metadata":{"name":"n"},"spec":{
		"forProvider":{"ttl":"1h","rule":[{"id":"a","note":"A"},{"id":"b"}]},"valuesFrom":[{"field":"rule[0].note"}]}}`)))
	const review = `{"apiVersion":"apiextensions.k8s.io/v1","request":{"uid":"u","desiredAPIVersion":"g/%s","objects":[%s]}}`
	f.Add(fmt.Sprintf(review, "v2", object))
	if err := c.Convert(object, "g/v2"); err != nil {
		f.Fatal(err)
	}
	f.Add(fmt.Sprintf(review, "v1", object))
	f.Fuzz(func(t *testing.T, body string) {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/convert", strings.NewReader(body)))
		if answer.Code != http.StatusBadRequest && (answer.Code != http.StatusOK || !json.Valid(answer.Body.Bytes())) {
			t.Fatalf("%d: %s", answer.Code, answer.Body)
		}
	})
}
