package main

import (
	"fmt"
	"log"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// check fills each object, copies it, and fails unless the copy is equal and shares no memory.
func check(objects ...runtime.Object) {
	for _, object := range objects {
		if empty := object.DeepCopyObject(); !reflect.DeepEqual(object, empty) {
			log.Fatalf("the copy of an empty %T differs", object)
		}
		fill(reflect.ValueOf(object).Elem(), 4)
		clone := object.DeepCopyObject()
		if !reflect.DeepEqual(object, clone) {
			log.Fatalf("the copy differs:\n%#v\n%#v", object, clone)
		}
		compare(reflect.TypeOf(object).Elem().PkgPath(), reflect.ValueOf(object), reflect.ValueOf(clone))
	}
	fmt.Println(len(objects), "deep copies")
}

func fill(v reflect.Value, depth int) {
	if !v.CanSet() || depth < 0 {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString("text")
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(7)
	case reflect.Interface:
		v.Set(reflect.ValueOf(&metav1.Status{Message: "text"}))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth-1)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), depth-1)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(value, depth-1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), depth)
		}
	}
}

func compare(path string, a, b reflect.Value) {
	switch a.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !a.IsNil() && a.Pointer() == b.Pointer() {
			log.Fatalf("%s is shared", path)
		}
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		compare(path, a.Elem(), b.Elem())
	case reflect.Slice, reflect.Array:
		for i := range a.Len() {
			compare(path+"[]", a.Index(i), b.Index(i))
		}
	case reflect.Map:
		for _, key := range a.MapKeys() {
			compare(path+"[]", a.MapIndex(key), b.MapIndex(key))
		}
	case reflect.Struct:
		for i := range a.NumField() {
			compare(path+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i))
		}
	}
}
