package kind

import "github.com/graft-k8s/graft/conversion"

func (v *Version) terraformConversions() conversion.TerraformList {
	if !v.Embedded {
		return nil
	}
	if singletons := conversion.SingletonLists(singletonShape(v.Tree(), true), singletonShape(v.Tree(), false)); singletons != nil {
		return conversion.TerraformList{singletons}
	}
	return nil
}

// singletonShape describes where a tree's lists and objects are, in the spec and the status alike.
func singletonShape(t *Type, embedded bool) *conversion.Shape {
	switch {
	case t.Singleton && embedded:
		return singletonShape(t.Elem, embedded)
	case t.Base.IsSequence():
		return &conversion.Shape{Type: conversion.List, Elem: singletonShape(t.Elem, embedded)}
	case t.Base == Map:
		return &conversion.Shape{Type: conversion.Map, Elem: singletonShape(t.Elem, embedded)}
	}
	s := &conversion.Shape{Type: conversion.Object}
	for _, f := range t.Fields {
		if f.Type.Inner().Base == Object {
			s.Fields = append(s.Fields, conversion.Field{Name: f.Name, ID: f.TerraformName, Shape: singletonShape(f.Type, embedded)})
		}
	}
	return s
}
