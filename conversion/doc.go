// Package conversion converts managed resources between API versions, and between the API and Terraform.
//
// Each version of a kind is described by the [Shape] of its fields. A [Converter] compiles the differences
// between neighbouring versions into a plan that runs on JSON and visits only what differs. Whatever a
// step would lose of the spec is kept in the [Annotation] and put back on the way home, which also holds
// for a custom [Func].
//
// On the Terraform side, a [TerraformList] adapts the reconcile version to what the provider takes.
package conversion
