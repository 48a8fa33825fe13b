package redact

import "github.com/graft-k8s/graft/internal/terraform/ctypath"

// Attribute is the former name of ctypath.Attribute.
var Attribute = ctypath.Attribute
