package instance

import (
	"context"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// Renames is what a rename needs of an instance's declarer, and of the others of its kind and namespace.
type Renames interface {
	// Exists asks the API server whether there is a declarer of that name.
	Exists(ctx context.Context, name string) (bool, error)
	// Successors returns the sorted names of those that ask for the instance's record.
	Successors() []string
	// CatchUp returns once Successors has all that had asked before the declarer's last change.
	CatchUp(ctx context.Context) error
	// TakeSecrets makes the declarer the owner of the Secrets that it uses and that would go with the former one.
	TakeSecrets(ctx context.Context, former record.Ref) error
}
