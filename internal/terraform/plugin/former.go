package plugin

import "github.com/graft-k8s/graft/internal/terraform/ctypath"

// PathString is the former name of ctypath.String.
var PathString = ctypath.String
