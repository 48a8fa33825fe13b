// Package conversion converts Kubernetes objects between API versions. It needs only the standard library.
//
// A [Converter] runs on JSON and visits only what differs between two neighbouring versions. Whatever a step would
// lose is kept in the [Annotation] and put back on the way home, which also holds for the author's own functions.
//
// For Go types, graft-gen writes a [Set] of converters from [Rule] values. Otherwise each version is described by the
// [Shape] of its fields, from which the rules follow, and a custom [Func] does the rest.
//
// For a managed resource, a [TerraformList] also adapts the reconcile version to what the provider takes.
package conversion
