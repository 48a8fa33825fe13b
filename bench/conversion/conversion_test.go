// Package conversion_test compares graft's conversion webhook with Upjet's, which runs in controller-runtime's handler.
package conversion_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/webhook"
)

const group = "s3.example.m.graft.dev"

// BenchmarkConversion sends both handlers the same reviews, half in each direction, and checks that they agree.
func BenchmarkConversion(b *testing.B) {
	log.SetLogger(logr.Discard())
	upjet, graft := upjetHandler(b), graftHandler(b)
	for _, size := range []int{1, 500} {
		b.Run(fmt.Sprintf("objects=%d", size), func(b *testing.B) {
			reviews := [][]byte{review(size, "v1beta1", "v1beta2"), review(size, "v1beta2", "v1beta1")}
			for _, r := range reviews {
				if d := cmp.Diff(converted(b, upjet, r, size), converted(b, graft, r, size)); d != "" {
					b.Fatalf("the handlers disagree (-Upjet +graft):\n%s", d)
				}
			}
			var upjetRate, graftRate float64
			for b.Loop() {
				upjetRate, graftRate = objectsPerCPUSecond(b, upjet, reviews, size), objectsPerCPUSecond(b, graft, reviews, size)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(reviews[0])/size), "bytes/object")
			b.ReportMetric(upjetRate, "upjet-objects/cpu-s")
			b.ReportMetric(graftRate, "graft-objects/cpu-s")
			b.ReportMetric(graftRate/upjetRate, "times-upjet")
		})
	}
}

func objectsPerCPUSecond(b *testing.B, handler http.Handler, reviews [][]byte, size int) float64 {
	runtime.GC()
	start, objects := cpuTime(b), 0
	for cpuTime(b)-start < 2*time.Second {
		for n := 0; n < 100; n += size * len(reviews) {
			for _, r := range reviews {
				send(handler, r)
				objects += size
			}
		}
	}
	return float64(objects) / (cpuTime(b) - start).Seconds()
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func send(handler http.Handler, review []byte) []byte {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/convert", bytes.NewReader(review)))
	return response.Body.Bytes()
}

type result struct {
	APIVersion string
	Spec       struct{ ForProvider any }
	Status     any
}

func converted(b *testing.B, handler http.Handler, review []byte, size int) []result {
	var answer struct {
		Response struct{ ConvertedObjects []result }
	}
	body := send(handler, review)
	if err := json.Unmarshal(body, &answer); err != nil || len(answer.Response.ConvertedObjects) != size {
		b.Fatalf("%v: %.500s", err, body)
	}
	return answer.Response.ConvertedObjects
}

func review(size int, from, to string) []byte {
	objects := make([]string, size)
	for i := range objects {
		objects[i] = object(i, from)
	}
	return fmt.Appendf(nil, `{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview","request":{"uid":"1","desiredAPIVersion":"%s/%s","objects":[%s]}}`,
		group, to, strings.Join(objects, ","))
}

func object(i int, version string) string {
	singleton := "%s"
	if version == "v1beta1" {
		singleton = "[%s]"
	}
	leaf := fmt.Sprintf(singleton, fmt.Sprintf(`{"days":%d,"enabled":true,"name":"logs/eu-west-1/"}`, i))
	block := fmt.Sprintf(singleton, fmt.Sprintf(`{"filter":%s,"id":"rule-%d","target":%[1]s}`, leaf, i))
	fields := fmt.Sprintf(`{"encryption":%[1]s,"lifecycle":%[1]s,"lock":%[1]s,"logging":%[2]s,"region":"eu-west-1","replication":%[1]s,`+
		`"tags":{"owner":"platform","stage":"production"},"versioning":%[2]s,"website":%[1]s}`, block, leaf)
	const condition = `{"lastTransitionTime":"2026-01-01T00:00:00Z","message":"","reason":"%s","status":"True","type":"%s"}`
	return fmt.Sprintf(`{"apiVersion":"%s/%s","kind":"Bucket","metadata":{"annotations":{"crossplane.io/external-name":"bucket-%d",`+
		`"crossplane.io/external-create-pending":"2026-01-01T00:00:00Z","crossplane.io/external-create-succeeded":"2026-01-01T00:00:01Z"},`+
		`"creationTimestamp":"2026-01-01T00:00:00Z","finalizers":["finalizer.managedresource.crossplane.io"],"generation":1,"name":"bucket-%[3]d",`+
		`"namespace":"default","resourceVersion":"1234","uid":"6f1c1f0e-8a3b-4d55-9f57-0d6f6f0b7a11"},`+
		`"spec":{"forProvider":%[4]s,"managementPolicies":["*"]},"status":{"atProvider":%[4]s,"conditions":[%s,%s]}}`,
		group, version, i, fields, fmt.Sprintf(condition, "Available", "Ready"), fmt.Sprintf(condition, "ReconcileSuccess", "Synced"))
}

func graftHandler(b *testing.B) http.Handler {
	version := func(name string, fields reflect.Type) conversion.Version {
		s := shapeOf(fields)
		return conversion.Version{Name: name, ForProvider: s, InitProvider: s, AtProvider: s}
	}
	converter, err := conversion.NewConverter(conversion.Kind{Group: group, Kind: "Bucket", Storage: "v1beta2", Versions: []conversion.Version{
		version("v1beta1", reflect.TypeFor[listFields]()), version("v1beta2", reflect.TypeFor[embeddedFields]()),
	}})
	handler := new(webhook.Conversion)
	if err == nil {
		err = handler.Add(schema.GroupKind{Group: group, Kind: "Bucket"}, converter)
	}
	if err != nil {
		b.Fatal(err)
	}
	return handler
}

func shapeOf(t reflect.Type) *conversion.Shape {
	types := map[reflect.Kind]conversion.Type{
		reflect.String: conversion.String, reflect.Bool: conversion.Bool, reflect.Float64: conversion.Number,
		reflect.Slice: conversion.List, reflect.Map: conversion.Map, reflect.Struct: conversion.Object,
	}
	s := &conversion.Shape{Type: types[t.Kind()]}
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.Slice, reflect.Map:
		s.Elem = shapeOf(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			s.Fields = append(s.Fields, conversion.Field{Name: name, ID: name, Shape: shapeOf(f.Type)})
		}
	}
	return s
}
