package plugin

import (
	"context"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Leaser is what the controller needs of a Pool, whose methods say what each of these does. The simulation has
// one that runs no process.
type Leaser interface {
	Schema() *tfschema.Provider
	AcquireFor(ctx context.Context, c Config, user User) (*Lease, error)
	AcquireToValidate(ctx context.Context, configName string, user User) (*Lease, error)
	LastStart(c Config) StartResult
	LastNewFailure(c Config) time.Time
	OnStatusChange(changed func())
	Isolates(user User) bool
	MaxProcesses() int
	Stats() Stats
	Stop(ctx context.Context)
}

// Lease is the use of a configured provider until Release. It moves to another process when its own fails.
// Whoever holds one should not wait for another: a full pool gives way only after seconds.
type Lease struct {
	Provider Provider
	// AwaitApply waits until an apply can be sent at once: for the limit on calls, and for a process whose login
	// will last. The next Apply does not wait for either.
	AwaitApply func(context.Context) error
	// Release gives the process back. Calling it again does nothing.
	Release func()
}
