package lifecycle

import "github.com/graft-k8s/graft/internal/terraform/ctypath"

// Places is the former name of ctypath.Set.
type Places = ctypath.Set

// InitialPlaces is the former name of InitialPaths.
var InitialPlaces = InitialPaths
