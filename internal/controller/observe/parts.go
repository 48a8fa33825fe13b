package observe

import "github.com/graft-k8s/graft/internal/api/managed"

// Parts is how the resource instances of a module's object stand. All of it is safe to show.
type Parts struct {
	Revision  string
	Resources []managed.Resource
	// Changes are those that are held back or have yet to come, and Summary counts them.
	Changes   []managed.Change
	Truncated bool
	Summary   string
}
