package conversion_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/conversion"
)

type shape = conversion.Shape

var (
	text    = &shape{Type: conversion.String}
	number  = &shape{Type: conversion.Number}
	integer = &shape{Type: conversion.Integer}
	boolean = &shape{Type: conversion.Bool}
	free    = &shape{Type: conversion.Any}
	ref     = object(field("name", text))
)

func list(elem *shape) *shape  { return &shape{Type: conversion.List, Elem: elem} }
func mapOf(elem *shape) *shape { return &shape{Type: conversion.Map, Elem: elem} }
func object(fields ...conversion.Field) *shape {
	return &shape{Type: conversion.Object, Fields: fields}
}
func field(name string, s *shape) conversion.Field { return sibling(name, "", s) }
func sibling(id, role string, s *shape) conversion.Field {
	return conversion.Field{Name: id + role, ID: id, Role: role, Shape: s}
}
func move(from, to string) conversion.Move {
	return conversion.Move{From: strings.Split(from, "."), To: strings.Split(to, ".")}
}

func version(name string, s *shape, moves ...conversion.Move) conversion.Version {
	return conversion.Version{Name: name, ForProvider: s, InitProvider: s, AtProvider: s, Moves: moves}
}

// kindOf stores the last version.
func kindOf(versions ...conversion.Version) conversion.Kind {
	return conversion.Kind{Group: "g", Kind: "K", Versions: versions, Storage: versions[len(versions)-1].Name,
		OnFallback: func(error) {}}
}

func converter(t testing.TB, k conversion.Kind) *conversion.Converter {
	t.Helper()
	c, err := conversion.NewConverter(k)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parse(t testing.TB, data string) *conversion.Value {
	t.Helper()
	v, err := conversion.Parse([]byte(data))
	if err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return v
}

func objectAt(t testing.TB, version, spec string) *conversion.Value {
	t.Helper()
	return parse(t, `{"apiVersion":"g/`+version+`","kind":"K","metadata":{"name":"n"},"spec":`+spec+`}`)
}

func convert(t testing.TB, c *conversion.Converter, v *conversion.Value, version string) *conversion.Value {
	t.Helper()
	v = v.Clone()
	if err := c.Convert(v, "g/"+version); err != nil {
		t.Fatal(err)
	}
	return parse(t, v.String())
}

func annotation(v *conversion.Value) string {
	return v.Get("metadata").Get("annotations").Get(conversion.Annotation).Text()
}

func wantJSON(t testing.TB, got *conversion.Value, want string) {
	t.Helper()
	var g, w any
	if err := got.Decode(&g); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(want), &w); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(w, g) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
